//! The command line: one file per command, and the one place where errors become exit codes.

mod addressee;
mod answer;
mod authoring;
mod display;
mod exit;
mod gc;
mod grammar;
mod help;
mod leftovers;
mod list;
mod live;
mod logs;
mod options;
mod output;
mod publish;
mod request;
mod resume;
mod run;
mod runs;
mod runtime;
mod status;
mod tell;
mod testing;
mod tools;
mod trust;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::exit::Exit;
use self::output::print_error;
use crate::error::Result;
use crate::process::{self, link};
use crate::scripts::Scripts;
use crate::store::{Project, Request};

/// Carries a Markdown plan to verified commits by driving coding agents.
///
/// Every workflow is a command too: `wf build plan.md` is short for `wf run build plan.md`. `wf list` shows them.
#[derive(Parser)]
#[command(name = "wf", version, arg_required_else_help = true)]
#[command(after_help = "Start with `wf demo`, then `wf build PLAN`. `wf help NAME` has the options of any of these, \
    and `wf list` shows your own workflows too.")]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a workflow, given its name or the path of its script
    Run(run::Args),
    /// Continue a run that stopped
    Resume(resume::Args),
    /// Say how a run stands and what to type next
    Status(status::Args),
    /// List this project's runs
    Runs(runs::Args),
    /// Print what a run reported
    Logs(logs::Args),
    /// Ask the live run to stop once its current step is done
    Pause(request::Args),
    /// Stop the live run now
    Stop(request::Args),
    /// Answer a run's question, and continue it
    Answer(answer::Args),
    /// Give a run's agents a message, now or when it is resumed
    Tell(tell::Args),
    /// Remove finished runs
    Gc(gc::Args),
    /// List the workflows
    List(list::Args),
    /// Allow this project's .wf scripts, and confirm scripts that changed during a run
    Trust,
    #[command(flatten)]
    Live(live::Command),
    #[command(flatten)]
    Publish(publish::Command),
    #[command(flatten)]
    Authoring(authoring::Command),
    #[command(flatten)]
    Testing(testing::Command),
    #[command(flatten)]
    Tools(tools::Command),
    #[command(external_subcommand)]
    Workflow(Vec<String>),
}

/// Runs `wf` with the arguments of this process.
pub fn main() -> ExitCode {
    match std::env::args_os().nth(1).unwrap_or_default().to_str() {
        Some(process::GUARD_COMMAND) => return process::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
        Some(link::NEAR_COMMAND) => return link::serve_near(),
        Some(link::FAR_COMMAND) => return link::serve_far(),
        _ => {}
    }
    crate::testing::install();
    grammar::define(CommandLine::command);
    let exit = dispatch(parse()).unwrap_or_else(|error| {
        print_error(&error);
        if error.is_refusal() { Exit::Refused } else { Exit::Failed }
    });
    ExitCode::from(exit as u8)
}

/// Exits if it prints help or a mistake instead.
fn parse() -> Command {
    let words = Vec::from_iter(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
    match (CommandLine::try_parse(), &words[..]) {
        (_, [name, ..]) if is_displaced(name) => Command::Workflow(words),
        (Ok(line), _) => line.command,
        (Err(_), [help, name]) if help == "help" && !authoring::is_command(name) => {
            Command::Workflow(vec![name.clone(), "--help".to_owned()])
        }
        // Only now is the list of workflows worth making.
        (Err(refusal), _) => {
            help::with_workflows(CommandLine::command()).try_get_matches().err().unwrap_or(refusal).exit()
        }
    }
}

/// Whether the user has a workflow of a name that wf 0.1 had no command of. It keeps that name.
fn is_displaced(name: &str) -> bool {
    let has_workflow = |project| Scripts::read(&project, None).is_ok_and(|scripts| scripts.workflow(name).is_ok());
    authoring::COMMANDS_SINCE_V1.contains(&name) && Project::current().is_ok_and(has_workflow)
}

fn dispatch(command: Command) -> Result<Exit> {
    match command {
        Command::Run(args) => run::run(&args.words),
        Command::Workflow(words) => run::run(&words),
        Command::Resume(args) => resume::run(&args.words),
        Command::Status(args) => status::run(&args),
        Command::Runs(args) => runs::run(&args),
        Command::Logs(args) => logs::run(&args),
        Command::Pause(args) => request::run(&args, Request::Pause),
        Command::Stop(args) => request::run(&args, Request::Stop),
        Command::Answer(args) => answer::run(args),
        Command::Tell(args) => tell::run(args),
        Command::Gc(args) => gc::run(&args),
        Command::List(args) => list::run(&args),
        Command::Trust => trust::run(),
        Command::Live(command) => live::run(command),
        Command::Publish(command) => publish::run(command),
        Command::Authoring(command) => authoring::run(command),
        Command::Testing(command) => testing::run(command),
        Command::Tools(command) => tools::run(command),
    }
}
