//! Tools written in Lua, served to an agent over MCP.
//!
//! Agents start MCP servers as programs and talk to them on standard streams, but the tools live in the process that
//! started the agent. So that process listens on a private socket, and the agent starts a bridge to it.

mod bridge;
mod server;

pub use bridge::{BRIDGE_COMMAND, bridge};
pub use server::{Call, Server};
