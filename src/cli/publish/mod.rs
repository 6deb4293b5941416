//! The commands that write documents.

mod man;
mod report;

use super::exit::Exit;
use crate::error::{IoContext, Result};
use crate::ui::Stream;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say what a run did and how far to trust it, as Markdown or as a web page
    Report(report::Args),
    /// Print the manual page, for `wf man | man -l -` or to install as wf.1
    Man,
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Report(args) => report::run(&args),
        Command::Man => man::run(),
    }
}

/// A document that did not reach its file is an error; one whose reader has seen enough is not.
fn print(document: &str) -> Result<Exit> {
    match Stream::Stdout.write(document) {
        Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => Ok(Exit::Done),
        written => written.during("write", "standard output".as_ref()).map(|()| Exit::Done),
    }
}
