//! The commands that attend to a run while it goes, and what attends to one in its own process.

mod notify;
mod present;
mod process;
mod takeover;
mod watch;

pub use present::{Hooks, present};

use super::exit::Exit;
use crate::error::Result;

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
