//! `wf run WORKFLOW [ARGS]`, and `wf NAME [ARGS]`.

use std::path::Path;

use clap::{Arg, ArgAction, ArgMatches};

use super::Exit;
use super::display::{self, Options, Task};
use crate::error::{Error, IoContext, Result, kind};
use crate::runner::{Context, Launch, Session, Workflow};
use crate::{scripts, text};

#[derive(clap::Args)]
pub struct Args {
    /// The workflow, then its own arguments; `wf run WORKFLOW --help` lists those
    #[arg(value_name = "WORKFLOW", required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    pub words: Vec<String>,
}

pub fn run(words: &[String]) -> Result<Exit> {
    let options = Options::pick(words);
    display::drive(&options, async |context| prepare(context, &words[0], &words[1..], &options).await)
}

pub async fn prepare(context: &Context, typed: &str, words: &[String], options: &Options) -> Result<Task> {
    let reference = scripts::reference(&context.project, typed)?;
    let workflow = Workflow::load(context.host(Some(&reference))?, &reference, &options.set).await?;
    let restart = Arg::new("restart").long("restart").action(ArgAction::SetTrue).hide(!workflow.declaration.continues);
    let command = workflow
        .declaration
        .command(workflow.name())
        .arg(restart.help("Start anew instead of continuing an unfinished run"));
    let Some(matches) = parse(command, words)? else { return Ok(Task::Nothing) };
    let launch = Launch {
        args: workflow.declaration.given(&matches, &context.project, &working_directory()?)?,
        sets: options.set.clone(),
        typed: text::shell_words(words.iter().map(String::as_str)),
        restart: matches.get_flag("restart"),
        redo: Vec::new(),
    };
    Ok(Task::Run(Box::new(Session::start(workflow, launch).await?)))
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
