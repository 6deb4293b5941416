//! `wf completions SHELL`.
//!
//! The script that it prints asks `wf` at every Tab, so it knows a workflow as soon as the file exists. (The stable part
//! of clap_complete writes fixed lists.) Where `wf` offers nothing, the shell completes file names in its own way.

use clap::{Arg, Command, CommandFactory};

use super::config::Setting;
use super::silent_context;
use crate::cli::exit::Exit;
use crate::cli::grammar::Cli;
use crate::cli::run;
use crate::cli::runtime::block_on;
use crate::error::Result;
use crate::runner::{Context, Workflow};
use crate::scripts::{self, Scripts};
use crate::ui::Stream;

#[derive(clap::Args)]
#[command(after_help = "bash:  echo 'eval \"$(wf completions bash)\"' >> ~/.bashrc\n\
                        zsh:   echo 'eval \"$(wf completions zsh)\"' >> ~/.zshrc    (after compinit)\n\
                        fish:  wf completions fish > ~/.config/fish/completions/wf.fish")]
pub struct Args {
    shell: Shell,
    /// The words after `wf`, of which the last is to be completed. Saved scripts rely on this and on the answer's form.
    #[arg(last = true, hide = true)]
    words: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

/// A word and its description.
type Candidate = (String, String);

pub fn run(args: &Args) -> Result<Exit> {
    let words = rejoin(&args.words);
    let Some((current, before)) = words.split_last() else {
        let script = match args.shell {
            Shell::Bash => include_str!("templates/completions.bash"),
            Shell::Zsh => include_str!("templates/completions.zsh"),
            Shell::Fish => include_str!("templates/completions.fish"),
        };
        Stream::Stdout.say(script.trim_end());
        return Ok(Exit::Done);
    };
    let context = silent_context()?;
    let before: Vec<_> = before.iter().map(String::as_str).collect();
    // Of a word that it has split, bash replaces only the last piece.
    let piece = args.words.last().filter(|piece| !is_break(piece)).map_or(0, String::len);
    for (word, description) in block_on(candidates(&context, &before, current))? {
        // A file's name or a script's choice must not become part of a command.
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || "-_.=/+,@".contains(c));
        if is_plain && word.starts_with(current) {
            Stream::Stdout.say(format!(
                "{}\t{}",
                &word[current.len() - piece..],
                description.lines().next().unwrap_or_default()
            ));
        }
    }
    Ok(Exit::Done)
}

/// bash gives `--agent=cl` as three words.
fn rejoin(pieces: &[String]) -> Vec<String> {
    pieces.chunk_by(|left, right| is_break(left) || is_break(right)).map(<[String]>::concat).collect()
}

fn is_break(piece: &str) -> bool {
    piece == "=" || piece == ":"
}

async fn candidates(context: &Context, before: &[&str], current: &str) -> Result<Vec<Candidate>> {
    let mut cli = Cli::command();
    let (command, words) = match before {
        [] if !current.starts_with('-') => {
            let commands = cli.get_subcommands().filter(|command| !command.is_hide_set());
            let commands = commands.map(|command| (command.get_name().to_owned(), show(command.get_about())));
            return Ok(commands.chain(workflows(context, current).await).collect());
        }
        [] => (&mut cli, before),
        ["run", name, words @ ..] => (&mut workflow_command(context, name).await?, words),
        [name, words @ ..] => match cli.find_subcommand_mut(name) {
            Some(command) => (command, words),
            None => (&mut workflow_command(context, name).await?, words),
        },
    };
    command.build();
    let option = |word: &str| {
        let takes = |arg: &&Arg| {
            arg.get_action().takes_values() && arg.get_long().is_some_and(|long| word == format!("--{long}"))
        };
        command.get_arguments().find(takes)
    };
    if let Some(arg) = words.last().and_then(|word| option(word)) {
        return Ok(values(context, arg, current).await);
    }
    if let Some((name, arg)) = current.split_once('=').and_then(|(name, _)| Some((name, option(name)?))) {
        let values = values(context, arg, "").await;
        return Ok(values.into_iter().map(|(value, description)| (format!("{name}={value}"), description)).collect());
    }
    if current.starts_with('-') {
        let options = command.get_arguments().filter(|arg| !arg.is_hide_set());
        return Ok(options.filter_map(|arg| Some((format!("--{}", arg.get_long()?), show(arg.get_help())))).collect());
    }
    let is_positional =
        |at: &usize| !words[*at].starts_with('-') && words[..*at].last().is_none_or(|word| option(word).is_none());
    match command.get_positionals().nth((0..words.len()).filter(is_positional).count()) {
        Some(arg) => Ok(values(context, arg, current).await),
        None => Ok(Vec::new()),
    }
}

/// What can stand for an argument: its choices, or whatever its placeholder names.
async fn values(context: &Context, arg: &Arg, current: &str) -> Vec<Candidate> {
    let bare = |word: String| (word, String::new());
    let placeholder = arg.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
    match placeholder {
        "WORKFLOW" | "SCRIPT" => workflows(context, current).await,
        "BUNDLED" => ["workflows", "lib"].iter().flat_map(|place| Scripts::bundled().names(place)).map(bare).collect(),
        "RUN" | "RUN|CHECKPOINT" => {
            context.project.runs().into_iter().map(|run| (run.id, run.status.name().to_owned())).collect()
        }
        "KEY=VALUE" => settings(context, "=").await,
        "SETTING" => settings(context, "").await,
        _ => arg
            .get_possible_values()
            .iter()
            .map(|value| (value.get_name().to_owned(), show(value.get_help())))
            .collect(),
    }
}

/// Scripts that are not trusted are not run, not even for their descriptions.
fn approved(context: &Context, reference: Option<&str>) -> Scripts {
    context.host(reference).map_or_else(|_| Scripts::bundled(), |host| host.scripts.clone())
}

async fn workflows(context: &Context, current: &str) -> Vec<Candidate> {
    let scripts = approved(context, None);
    let mut found = Vec::new();
    for name in scripts.names("workflows").into_iter().filter(|name| name.starts_with(current)) {
        let workflow = Workflow::load_alone(context.host_of(scripts.clone()), &name, &[]).await;
        found.push((name, workflow.map(|workflow| workflow.declaration.description).unwrap_or_default()));
    }
    found
}

async fn workflow_command(context: &Context, typed: &str) -> Result<Command> {
    let reference = scripts::reference(&context.project, typed)?;
    let host = context.host_of(approved(context, Some(&reference)));
    let workflow = Workflow::load_alone(host, &reference, &[]).await?;
    Ok(crate::cli::options::Options::add_to(run::command(&workflow)))
}

async fn settings(context: &Context, suffix: &str) -> Vec<Candidate> {
    let settings = Setting::all(&context.host_of(approved(context, None)), &[]).await.unwrap_or_default();
    settings.iter().map(|setting| (format!("{}{suffix}", setting.name), setting.brief())).collect()
}

fn show(text: Option<&clap::builder::StyledStr>) -> String {
    text.map(ToString::to_string).unwrap_or_default()
}
