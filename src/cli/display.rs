//! Connects a session to the terminal: the options that every run takes, its progress, and its last words.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, CommandFactory, FromArgMatches, Parser};

use super::live::{self, Hooks};
use super::{Exit, block_on, print_error, print_json};
use crate::control::Control;
use crate::error::{Error, IoContext, Result, kind};
use crate::runner::{Context, Outcome, Session};
use crate::store::{Project, RunDir, Status};
use crate::ui::{self, Occasion, Plain, Stream, Verbosity, tui};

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

/// What a command asks to have done, once it has loaded what it needs.
pub enum Task {
    Run(Box<Session>),
    /// There is nothing to run; report this.
    Report(Outcome),
    /// All has been said.
    Nothing,
}

/// A context whose scripts print directly and whose limits are enforced. For commands that start no run.
pub fn context(project: Project, options: &Options) -> Result<Context> {
    watched_context(project, options, Arc::default())
}

fn watched_context(project: Project, options: &Options, hooks: Arc<Hooks>) -> Result<Context> {
    let control = Control::new();
    let (reporter, known) = (options.clone(), Arc::clone(&hooks));
    control.watch(move |error| abort(error, &known, reporter)).during("watch signals in", &project.root)?;
    let plain = RefCell::new(options.plain().without_overwriting());
    let cancel = control.cancel.clone();
    let sink = Rc::new(move |event: &_| {
        let shown = match hooks.detour.get() {
            Some(stream) => stream.write(event).is_ok(),
            None => plain.borrow_mut().show(event).is_ok(),
        };
        if !shown {
            cancel.cancel();
        }
    });
    Ok(Context { project, control, sink })
}

/// Does what `prepare` asks for, and reports how it ended in the form that `options` choose.
pub fn drive(options: &Options, prepare: impl AsyncFnOnce(&Context) -> Result<Task>) -> Result<Exit> {
    let hooks = Arc::new(Hooks::default());
    let outcome = block_on(async {
        if options.tui {
            tui::require_terminal(options.plain().stream, "--tui", "leave it out, and use `wf watch` in a terminal")?;
        }
        let context = watched_context(Project::current()?, options, Arc::clone(&hooks))?;
        match prepare(&context).await? {
            Task::Run(session) => live::present(*session, &context, options, &hooks).await.map(Some),
            Task::Report(outcome) => Ok(Some(outcome)),
            Task::Nothing => Ok(None),
        }
    });
    Ok(outcome
        .unwrap_or_else(|error| Some(Outcome::refusal(error)))
        .map_or(Exit::Done, |outcome| report(&outcome, options)))
}

fn report(outcome: &Outcome, options: &Options) -> Exit {
    let finish = &outcome.finish;
    let recorded = outcome.run_id.as_ref().filter(|_| !outcome.refused);
    if let Some(error) = finish.error.as_ref().filter(|_| finish.status == Status::Failed || recorded.is_none()) {
        print_error(error);
    }
    if let Some(run_id) = recorded {
        options.plain().stream.say(ui::ending(run_id, finish, None));
    }
    if options.json {
        print_json(&outcome.document());
    }
    outcome.into()
}

/// Ends the process from the watchdog's thread, when Lua is stuck where no hook reaches. The children are gone by now.
fn abort(error: Error, hooks: &Hooks, options: Options) {
    let run = hooks.run.get();
    let exit = if error.kind == kind::CANCELLED { Exit::Interrupted } else { Exit::Failed };
    let outcome = Outcome {
        run_id: run.map(RunDir::id),
        result: run.and_then(|run| run.history().ok()).map(|history| history.result).unwrap_or_default(),
        refused: false,
        ..Outcome::refusal(error)
    };
    let occasion = Occasion::of_finish(&outcome.finish);
    say_last_words(move || _ = report(&outcome, &options));
    if let Some((notifier, occasion)) = hooks.notifier.get().zip(occasion) {
        // Nothing is left to report a failure with.
        let _ = notifier.tell(&occasion);
    }
    std::process::exit(exit as i32);
}

/// Restores the terminal and calls `say`. The output may be what is stuck, so they get only so long.
pub fn say_last_words(say: impl FnOnce() + Send + 'static) {
    let (done, wait) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        tui::restore_terminal();
        say();
        done.send(())
    });
    let _ = wait.recv_timeout(Duration::from_millis(500));
}
