//! The commands that help to tune and write workflows.

mod check;
mod completions;
mod config;
mod doctor;
mod editor;
mod scaffold;

use std::rc::Rc;

use clap::CommandFactory;

use super::display;
use super::exit::Exit;
use super::grammar::Cli;
use super::options::Options;
use crate::error::Result;
use crate::runner::Context;
use crate::store::Project;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write .wf/config.lua, and set up the editor's completion and type checks
    Init,
    /// Print each setting, its value and where that came from
    Config(config::Args),
    /// Write a new workflow and its test
    New(scaffold::NewArgs),
    /// Copy a bundled workflow or library into .wf/, to edit it
    Eject(scaffold::EjectArgs),
    /// Find mistakes in scripts and settings, without running anything
    Check(check::Args),
    /// Check git, the agent CLIs, the settings and the state directory
    Doctor(doctor::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Init => scaffold::init(),
        Command::Config(args) => config::run(&args),
        Command::New(args) => scaffold::new(&args),
        Command::Eject(args) => scaffold::eject(&args),
        Command::Check(args) => check::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Completions(args) => completions::run(&args),
    }
}

/// For loading scripts in order to look at them. What they print on the way is no part of the answer.
pub fn silent_context() -> Result<Context> {
    Ok(Context { sink: Rc::new(|_| ()), ..display::context(Project::current()?, &Options::default())? })
}

/// These give way to a user's workflow of the same name.
pub const COMMANDS_SINCE_V1: [&str; 1] = ["tell"];

/// Whether `wf NAME` is a command of `wf` itself, and so cannot be a workflow.
pub fn is_command(name: &str) -> bool {
    name == "help" || Cli::command().find_subcommand(name).is_some()
}
