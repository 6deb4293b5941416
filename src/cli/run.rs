//! `wf run WORKFLOW [ARGS]`, and `wf NAME [ARGS]`.

use std::path::Path;

use clap::{Arg, ArgAction, ArgMatches, CommandFactory};

use super::display::{self, Prepared};
use super::exit::Exit;
use super::grammar::Cli;
use super::options::Options;
use crate::error::{Error, IoContext, Result, kind};
use crate::runner::{Context, Launch, Session, Workflow};
use crate::scripts::{self, Scripts};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// The workflow, then its own arguments; `wf run WORKFLOW --help` lists those
    #[arg(value_name = "WORKFLOW", required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    pub words: Vec<String>,
}

pub fn run(words: &[String]) -> Result<Exit> {
    let options = Options::pick(words);
    let mut words = words.to_vec();
    // The options of every run may stand before the workflow too.
    let is_name = |at: &usize| !words[*at].starts_with('-') && words[..*at].last().is_none_or(|word| word != "--set");
    let name = words.remove((0..words.len()).find(is_name).unwrap_or(0));
    display::drive(&options, async |context| prepare(context, &name, &words, &options).await)
}

pub async fn prepare(context: &Context, typed: &str, words: &[String], options: &Options) -> Result<Prepared> {
    let reference = scripts::reference(&context.project, typed)?;
    let host = context.host(Some(&reference))?;
    host.scripts.workflow(&reference).map_err(|error| suggest_command(error, typed, &host.scripts))?;
    let workflow = Workflow::load(host, &reference, &options.set).await?;
    let Some(matches) = parse(command(&workflow), words)? else { return Ok(Prepared::Nothing) };
    let launch = Launch {
        args: workflow.declaration.given(&matches, &context.project, &working_directory()?)?,
        sets: options.set.clone(),
        typed: text::shell_words(words.iter().map(String::as_str)),
        restart: matches.get_flag("restart"),
        redo: Vec::new(),
    };
    Ok(Prepared::Run(Box::new(Session::start(workflow, launch).await?)))
}

/// A word that names no workflow may be a misspelt command.
fn suggest_command(error: Error, typed: &str, scripts: &Scripts) -> Error {
    let (cli, workflows) = (Cli::command(), scripts.names("workflows"));
    let names = cli.get_subcommands().map(clap::Command::get_name).chain(workflows.iter().map(String::as_str));
    match text::nearest(typed, names) {
        Some(guess) => error.hint(format!("did you mean `wf {guess}`?")),
        None => error,
    }
}

/// The workflow's own arguments, and `--restart`.
pub fn command(workflow: &Workflow) -> clap::Command {
    let restart = Arg::new("restart").long("restart").action(ArgAction::SetTrue).hide(!workflow.declaration.continues);
    workflow
        .declaration
        .command(workflow.name())
        .bin_name(scripts::command(&workflow.reference))
        .arg(restart.help("Start anew instead of continuing an unfinished run"))
}

/// `None` if help was asked for, and printed.
pub fn parse(command: clap::Command, words: &[String]) -> Result<Option<ArgMatches>> {
    let (about, name) = (command.get_about().cloned(), command.get_bin_name().unwrap_or("wf").to_owned());
    match Options::add_to(command).about(about.unwrap_or_default()).try_get_matches_from(words) {
        Ok(matches) => Ok(Some(matches)),
        Err(help) if !help.use_stderr() => Ok(help.print().ok().and(None)),
        Err(mistake) => {
            let text = mistake.to_string();
            let mut paragraphs = text.trim_start_matches("error: ").split("\n\n");
            let error = Error::new(kind::USAGE, paragraphs.next().unwrap_or_default().trim_end());
            let tip = paragraphs.find_map(|paragraph| paragraph.trim().strip_prefix("tip: ")?.lines().next());
            let tip = tip.map(|tip| format!("{tip}; ")).unwrap_or_default();
            Err(error.hint(format!("{tip}`{name} --help` lists the arguments")))
        }
    }
}

pub fn working_directory() -> Result<std::path::PathBuf> {
    std::env::current_dir().during("find", Path::new("the working directory"))
}
