//! The options that every run takes.

use clap::{Args, CommandFactory, FromArgMatches, Parser};

use crate::ui::{Plain, Stream, Verbosity};

#[derive(Clone, Default, Parser)]
#[command(next_help_heading = "Options of every run")]
pub struct Options {
    /// Print one JSON document on standard output; progress goes to standard error
    #[arg(long)]
    pub json: bool,
    /// Change a setting for this run (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Show only warnings, results and how the run ended
    #[arg(long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also show every step and what agents say
    #[arg(long)]
    pub verbose: bool,
    /// Show the run on the whole screen; `?` lists the keys
    #[arg(long, conflicts_with_all = ["quiet", "verbose"])]
    pub tui: bool,
}

impl Options {
    /// Picks these options out of `words`. They are needed before the workflow can be loaded to parse the rest.
    pub fn pick(words: &[String]) -> Self {
        let command = Self::command().no_binary_name(true).args_override_self(true);
        let mut picked = Vec::new();
        let mut words = words.iter().take_while(|word| *word != "--");
        while let Some(word) = words.next() {
            let name = word.strip_prefix("--").and_then(|name| name.split('=').next());
            if let Some(arg) = command.get_arguments().find(|arg| name.is_some() && arg.get_long() == name) {
                picked.push(word);
                picked.extend((arg.get_action().takes_values() && !word.contains('=')).then(|| words.next()).flatten());
            }
        }
        // A mistake here is reported by the full parse.
        command.try_get_matches_from(picked).and_then(|matches| Self::from_arg_matches(&matches)).unwrap_or_default()
    }

    pub fn add_to(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }

    /// The options that choose a display, as they would be typed.
    pub fn display_words(&self) -> Vec<&'static str> {
        let flags = [("--json", self.json), ("--quiet", self.quiet), ("--verbose", self.verbose), ("--tui", self.tui)];
        flags.into_iter().filter_map(|(word, given)| given.then_some(word)).collect()
    }

    pub fn plain(&self) -> Plain {
        let verbosity = match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        };
        Plain::new(if self.json { Stream::Stderr } else { Stream::Stdout }, verbosity)
    }
}
