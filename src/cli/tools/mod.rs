//! The commands that serve a script's tools to an agent.

use std::path::PathBuf;

use super::exit::Exit;
use crate::error::Result;
use crate::mcp;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Internal: the MCP server that an agent starts
    #[command(name = mcp::BRIDGE_COMMAND, hide = true)]
    Bridge { socket: PathBuf },
}

pub fn run(Command::Bridge { socket }: Command) -> Result<Exit> {
    mcp::bridge(&socket).map(|()| Exit::Done)
}
