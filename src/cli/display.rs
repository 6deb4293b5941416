//! Connects a session to the terminal: its progress, and how it ended.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::exit::Exit;
use super::live::{self, Hooks};
use super::options::Options;
use super::output::{print_error, print_json, say_last_words};
use super::runtime::block_on;
use crate::control::Control;
use crate::error::{Error, Result, kind};
use crate::runner::{Context, Outcome, Session};
use crate::store::{Project, RunDir, Status};
use crate::ui::{self, Occasion, tui};

/// What a command asks to have done, once it has loaded what it needs.
pub enum Prepared {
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
    control.watch(move |error| abort(error, &known, reporter))?;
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
pub fn drive(options: &Options, prepare: impl AsyncFnOnce(&mut Context) -> Result<Prepared>) -> Result<Exit> {
    let hooks = Arc::new(Hooks::default());
    let outcome = block_on(async {
        if options.tui {
            tui::require_terminal(options.plain().stream, "--tui", "leave it out, and use `wf watch` in a terminal")?;
        }
        let mut context = watched_context(Project::current()?, options, Arc::clone(&hooks))?;
        match prepare(&mut context).await? {
            Prepared::Run(session) => live::present(*session, &context, options, &hooks).await.map(Some),
            Prepared::Report(outcome) => Ok(Some(outcome)),
            Prepared::Nothing => Ok(None),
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
