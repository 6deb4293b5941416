//! The command line: one file per command, and the one place where errors become exit codes.

mod answer;
mod authoring;
mod display;
mod gc;
mod list;
mod live;
mod logs;
mod publish;
mod request;
mod resume;
mod run;
mod runs;
mod status;
mod testing;
mod tools;
mod trust;

use std::process::ExitCode;

use anyhow::Context as _;
use clap::{Parser, Subcommand};

use crate::error::{Error, Result, kind};
use crate::runner::Outcome;
use crate::store::{Request, Status};
use crate::ui::{self, Stream};

/// Carries a Markdown plan to verified commits by driving coding agents.
///
/// Every workflow is a command too: `wf build plan.md` is short for `wf run build plan.md`. `wf list` shows them.
#[derive(Parser)]
#[command(name = "wf", version, arg_required_else_help = true)]
#[command(after_help = "Start with `wf demo`, then `wf build PLAN`. `wf list` shows every workflow.")]
struct Cli {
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

/// The exit codes, which are a contract.
#[derive(Clone, Copy)]
enum Exit {
    Done = 0,
    Failed = 1,
    Refused = 2,
    Paused = 3,
    Interrupted = 130,
}

impl From<&Outcome> for Exit {
    fn from(outcome: &Outcome) -> Self {
        match outcome.finish.status {
            _ if outcome.refused => Self::Refused,
            Status::Done => Self::Done,
            Status::Paused if outcome.finish.error.as_ref().is_some_and(|error| error.expected) => Self::Done,
            Status::Paused => Self::Paused,
            Status::Interrupted => Self::Interrupted,
            Status::Failed | Status::Running => Self::Failed,
        }
    }
}

/// Runs `wf` with the arguments of this process.
pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|word| word == "__guard") {
        return crate::process::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    crate::testing::install();
    let exit = dispatch(Cli::parse().command).unwrap_or_else(|error| {
        print_error(&error);
        if error.is_refusal() { Exit::Refused } else { Exit::Failed }
    });
    ExitCode::from(exit as u8)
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

/// Runs `future` on this thread, which is the one that Lua lives on.
fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start");
    runtime.map_err(|cause| Error::new(kind::STATE, format!("{cause:#}")))?.block_on(future)
}

fn print_error(error: &Error) {
    // With standard error closed there is nobody left to tell.
    let _ = Stream::Stderr.write(&format!("{}\n", ui::render_error(error, Stream::Stderr.takes_colour())));
}

fn print_json(document: &serde_json::Value) {
    let _ = Stream::Stdout.write(&format!("{document}\n"));
}

/// Prints rows with their columns aligned.
fn print_table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; COLUMNS] = std::array::from_fn(width);
    let line = |row: &[String; COLUMNS]| {
        row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>().trim_end().to_owned()
    };
    Stream::Stdout.say(rows.iter().map(line).collect::<Vec<_>>().join("\n"));
}
