//! `wf man`: one manual page, made from the definitions that `--help` uses.

use std::rc::Rc;

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::print;
use crate::cli::display;
use crate::cli::exit::Exit;
use crate::cli::grammar::Cli;
use crate::cli::options::Options;
use crate::cli::runtime::block_on;
use crate::error::Result;
use crate::runner::Workflow;
use crate::scripts::Scripts;
use crate::store::Project;

const EXIT_STATUS: &[(&str, &str)] = &[
    ("0", "Done, or halted as --on-threshold halt asked."),
    ("1", "Failed: stuck, at the iteration limit, or an error."),
    ("2", "Refused before any work: a mistake in the usage, settings, script or plan, or another run is live."),
    ("3", "Paused and resumable: it needs a person, its budget is spent, or wf pause was typed."),
    ("130", "Interrupted by a signal, by wf stop, or by choosing to abort."),
];

const ENVIRONMENT: &[(&str, &str)] = &[
    ("WF_HOME", "Where runs are kept. By default $XDG_STATE_HOME/wf, or ~/.local/state/wf."),
    ("WF_TRUST", "When 1, a project's .wf scripts run without wf trust. For CI."),
    ("NO_COLOR", "When not empty, output has no colour."),
    ("WF_RUN, WF_PLAN, WF_PHASE, WF_ATTEMPT, WF_ROLE", "Set by wf for the agents and checks that it starts."),
];

const FILES: &[(&str, &str)] = &[
    ("~/.config/wf/", "Your own config.lua, workflows/ and lib/, which take the place of the bundled ones."),
    (".wf/", "The same for one project; it takes the place of both."),
];

pub fn run() -> Result<Exit> {
    let wf = Cli::command().disable_help_subcommand(true).subcommand_value_name("COMMAND");
    let source = format!("wf {}", wf.get_version().unwrap_or_default());
    let man = Man::new(wf.clone()).title("WF").date(" ").source(source).manual("User Commands");
    let mut page = roff(|out| {
        man.render_title(out)?;
        // An option that is hyphenated at the end of a line cannot be searched for.
        out.extend(b".nh\n.ad l\n");
        man.render_name_section(out)?;
        man.render_synopsis_section(out)?;
        man.render_description_section(out)?;
        man.render_options_section(out)
    });
    page += ".SH WORKFLOWS\n";
    page.extend(workflows()?.into_iter().map(subsection));
    let options = Man::new(Options::command().disable_help_flag(true));
    page += &roff(|out| options.render_options_section(out));
    page += ".SH COMMANDS\n";
    page.extend(wf.get_subcommands().filter(|command| !command.is_hide_set()).cloned().map(subsection));
    for (heading, terms) in [("EXIT STATUS", EXIT_STATUS), ("ENVIRONMENT", ENVIRONMENT), ("FILES", FILES)] {
        let mut section = Roff::new();
        section.control("SH", [heading]);
        for (term, meaning) in terms {
            section.control("TP", []).text([bold(*term)]).text([roman(*meaning)]);
        }
        page += &section.to_roff();
    }
    print(&page)
}

/// The bundled workflows, whatever scripts and settings this user and project have.
fn workflows() -> Result<Vec<Command>> {
    let host = display::context(Project::current()?, &Options::default())?.host_of(Scripts::bundled());
    block_on(async {
        let mut commands = Vec::new();
        for name in host.scripts.names("workflows") {
            commands.push(Workflow::load(Rc::clone(&host), &name, &[]).await?.declaration.command(&name));
        }
        Ok(commands)
    })
}

/// What would be the command's own page, without its headings.
fn subsection(command: Command) -> String {
    let name = format!("wf {}", command.get_name());
    let mut command = command.bin_name(&name).disable_help_flag(true);
    // Left to itself, the synopsis would list every option without its value.
    let usage = command.render_usage().to_string().replace("Usage: ", "");
    let man = Man::new(command.override_usage(usage));
    let body = roff(|out| {
        man.render_synopsis_section(out)?;
        man.render_description_section(out)?;
        man.render_options_section(out)
    });
    let lines = body.lines().map(|line| if line.starts_with(".SH") { ".PP" } else { line });
    format!(".SS {name}\n{}\n", lines.collect::<Vec<_>>().join("\n"))
}

fn roff(render: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut out = Vec::new();
    render(&mut out).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&out).into_owned()
}
