//! `wf --help`, which leads with the bundled workflows, since running one is what wf is for.

use clap::Command;

use crate::scripts::Scripts;

/// These come first, and the rest by name.
const MAIN_WORKFLOWS: [&str; 6] = ["build", "plan", "queue", "redo", "review", "pr"];

pub fn with_workflows(wf: Command) -> Command {
    let heading = *wf.get_styles().get_header();
    let listing = Command::new("wf").subcommands(workflows()).disable_help_subcommand(true);
    let listing = listing.help_template("{subcommands}").render_help();
    wf.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{heading}Workflows:{heading:#}\n{}\n{{all-args}}{{after-help}}",
        listing.ansi()
    ))
}

fn workflows() -> Vec<Command> {
    let scripts = Scripts::bundled();
    let mut workflows = Vec::from_iter(scripts.within("workflows"));
    workflows.sort_by_key(|(name, _)| MAIN_WORKFLOWS.iter().position(|main| main == name).unwrap_or(usize::MAX));
    workflows.into_iter().map(|(name, script)| Command::new(name).about(description(&script.text))).collect()
}

/// It is read from the text, since loading every workflow would make help slow. A test holds it to `wf list`.
fn description(script: &str) -> String {
    let field = script.lines().rev().find_map(|line| line.strip_prefix("  description = "));
    field.unwrap_or_default().trim_end_matches(',').trim_matches(['"', '\'']).to_owned()
}
