//! The whole command line, for the commands that describe it. It is made of those commands, so `main` hands it down.

use std::sync::OnceLock;

use clap::{Command, CommandFactory};

static DEFINITION: OnceLock<fn() -> Command> = OnceLock::new();

pub struct Cli;

pub fn define(definition: fn() -> Command) {
    DEFINITION.get_or_init(|| definition);
}

impl CommandFactory for Cli {
    fn command() -> Command {
        DEFINITION.get().expect("`main` defines the command line first")()
    }

    fn command_for_update() -> Command {
        Self::command()
    }
}
