//! The kernel of `wf`: processes, files, journals and a sandboxed Lua VM.
//!
//! The product's interfaces are the command line and the Lua API. The only public Rust item is [`main`].

mod account;
mod args;
mod cli;
mod clock;
mod control;
mod crash;
mod error;
mod event;
mod files;
mod lua;
mod markdown;
mod mcp;
mod process;
mod recorder;
mod report;
mod runner;
mod schema;
mod scripts;
mod store;
mod testing;
mod text;
mod threads;
mod ui;
mod yaml;

pub use cli::main;
