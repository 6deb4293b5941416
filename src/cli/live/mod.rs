//! The commands that attend to a run while it goes, and what attends to one in its own process.

mod notify;
mod present;
mod takeover;
mod watch;

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::sync::Arc;

pub use present::{Hooks, present};

use super::{Exit, display};
use crate::control::Control;
use crate::error::{Error, IoContext, Result};
use crate::store::Project;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show a live or finished run on the whole screen; leaving it leaves the run alone
    Watch(watch::Args),
    /// Stop the run, talk to its agent yourself, and let it go on
    Takeover(takeover::Args),
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Watch(args) => watch::run(&args),
        Command::Takeover(args) => takeover::run(&args),
    }
}

/// Takes note of signals, for a command that runs no script but must tidy up before it ends.
fn catch_signals(project: &Project) -> Result<Arc<Control>> {
    let control = Control::new();
    control.retire();
    let abort = |_| {
        display::say_last_words(|| ());
        std::process::exit(Exit::Interrupted as i32);
    };
    control.watch(abort).during("watch signals in", &project.root).map(|()| control)
}

/// Turns this process into `wf resume`, so that whoever waits for it goes on waiting. Returns only if that fails.
fn become_resume(run_id: &str, options: &[&str]) -> Error {
    let program = std::env::current_exe().unwrap_or_else(|_| "wf".into());
    let cause = std::process::Command::new(&program).args(["resume", run_id]).args(options).exec();
    Error::io("start", Path::new(&program), &cause).hint(format!("run `wf resume {run_id}`"))
}
