//! The commands that test workflows.

mod report;
mod test;

use std::path::PathBuf;
use std::rc::Rc;

use super::exit::Exit;
use super::output::print_json;
use super::runtime::block_on;
use crate::error::{Error, Result, kind};
use crate::event::Event;
use crate::testing::{stand_in, worker};
use crate::ui::Stream;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Test workflows in scratch repositories, with scripted agents and a virtual clock
    Test(test::Args),
    #[command(name = "__test", hide = true, subcommand)]
    Internal(Internal),
}

/// The processes that `wf test` starts.
#[derive(clap::Subcommand)]
pub enum Internal {
    Worker,
    StandIn { socket: PathBuf, argv: Vec<String> },
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Test(args) => test::run(args),
        Command::Internal(Internal::Worker) => work(),
        Command::Internal(Internal::StandIn { socket, argv }) => match stand_in::act(&socket, argv)? {},
    }
}

fn work() -> Result<Exit> {
    let order =
        serde_json::from_reader(std::io::stdin()).map_err(|cause| Error::new(kind::USAGE, cause.to_string()))?;
    let sink = Rc::new(|event: &Event| event.message.iter().for_each(|message| Stream::Stderr.say(message)));
    print_json(&serde_json::json!(block_on(worker::obey(&order, sink))));
    Ok(Exit::Done)
}
