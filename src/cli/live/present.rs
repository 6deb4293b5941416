//! Runs a session with its display and its notifications, and stands by while it is taken over.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::notify::Notifier;
use super::process::become_resume;
use super::watch;
use crate::cli::options::Options;
use crate::cli::output::print_error;
use crate::control::Control;
use crate::error::{IoContext, Result};
use crate::event::{Event, Level, Reader, Writer};
use crate::runner::{Context, Outcome, Session};
use crate::store::{Mailbox, Request, RunDir, Status};
use crate::threads;
use crate::ui::tui::{App, Watched};
use crate::ui::{Follower, Occasion, Plain, Stream};

const POLL: Duration = Duration::from_millis(30);

/// What the watchdog and the scripts' output, which exist before the session does, later learn of it.
#[derive(Default)]
pub struct Hooks {
    pub run: OnceLock<RunDir>,
    pub notifier: OnceLock<Notifier>,
    /// Where the events of a run that is not recorded go instead of the terminal.
    pub detour: OnceLock<Writer>,
}

pub async fn present(session: Session, context: &Context, options: &Options, hooks: &Hooks) -> Result<Outcome> {
    let Some(dir) = session.dir.clone() else {
        return if options.tui {
            present_unrecorded(session, context, options, hooks).await
        } else {
            Ok(session.run().await)
        };
    };
    let (control, mailbox) = (&context.control, dir.mailbox());
    let news = || Reader::open(&hooks.run.get_or_init(|| dir.clone()).events_path()).map(Reader::skip_to_end);
    let listener = match Notifier::of(&session, &context.project, &dir).await? {
        Some(notifier) => Some(hooks.notifier.get_or_init(|| notifier).clone().listen(news()?, mailbox.clone())?),
        None => None,
    };
    let standby = mailbox.stand_by();
    let (follower, screen) = if options.tui {
        (None, Some(FullScreen::open(Watched::stored(&dir.summary(&context.project)?)?, news()?, context, options)?))
    } else {
        (Some(follow(news()?, options.plain(), mailbox.clone(), control)?), None)
    };

    let outcome = session.run().await;

    let is_taken_over = control.was_taken_over() && outcome.finish.status == Status::Interrupted;
    let standby = standby.filter(|_| is_taken_over);
    follower.into_iter().for_each(Follower::finish);
    screen.iter().for_each(FullScreen::stop_hosting);
    control.retire();
    let occasion = Occasion::of_finish(&outcome.finish).filter(|_| !outcome.refused);
    let failure = listener.and_then(|listener| listener.finish(occasion));
    if is_taken_over && screen.is_none() {
        options.plain().stream.say(format!("Run {} is taken over; it goes on here afterwards.", dir.id()));
    }
    let has_left = || screen.as_ref().is_some_and(|screen| screen.thread.is_finished());
    let goes_on = is_taken_over && wait_for_return(&mailbox, control, has_left);
    drop(standby);
    let wished = screen.and_then(|screen| screen.close(control, goes_on || outcome.refused));
    failure.inspect(|failure| Stream::Stderr.say(format!("warning: notify.command failed: {failure}")));
    match wished.or(goes_on.then(|| dir.id())) {
        Some(run_id) => Err(become_resume(&run_id, &options.display_words())),
        None => Ok(outcome),
    }
}

/// The display needs a stream and a mailbox, so a run that has no directory borrows a temporary one.
async fn present_unrecorded(session: Session, context: &Context, options: &Options, hooks: &Hooks) -> Result<Outcome> {
    let temporary = tempfile::tempdir().during("write to", &std::env::temp_dir())?;
    let dir = RunDir::at(temporary.path().to_owned());
    let stream = Writer::open(&dir.events_path())?;
    let stream = hooks.detour.get_or_init(|| stream);
    context.control.listen(dir.mailbox());
    let news = Reader::open(&dir.events_path())?;
    let typed = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let title = typed.filter(|word| word != "--tui").collect::<Vec<_>>().join(" ");
    stream.write(&Event::new("started", Level::Detail, None))?;
    let screen = FullScreen::open(Watched::open(dir, title)?, news, context, options)?;

    let outcome = session.run().await;

    let finish = &outcome.finish;
    let finished = Event::new("finished", Level::Info, None).with("status", finish.status).with("error", &finish.error);
    // Without it the display calls the run interrupted; the report that follows is still right.
    let _ = stream.write(&finished.with("reason", &finish.reason));
    screen.stop_hosting();
    context.control.retire();
    let wished = screen.close(&context.control, outcome.refused);
    // Nothing is dropped once this process has become another.
    drop(temporary);
    match wished {
        Some(run_id) => Err(become_resume(&run_id, &options.display_words())),
        None => Ok(outcome),
    }
}

fn follow(events: Reader, plain: Plain, mailbox: Mailbox, control: &Control) -> Result<Follower> {
    let cancel = control.cancel.clone();
    Follower::start(events, plain, mailbox, move || cancel.cancel())
}

/// Waits for the end of a take-over, and says whether this process is to resume the run.
fn wait_for_return(mailbox: &Mailbox, control: &Control, has_left: impl Fn() -> bool) -> bool {
    while mailbox.is_taken_over() && !control.was_signalled() && !has_left() {
        thread::sleep(POLL);
    }
    if control.was_signalled() {
        // Or the other side would resume what has just been told to end.
        let _ = mailbox.send(Request::Stop);
    }
    !mailbox.is_taken_over() && !mailbox.has_any_request() && !control.was_signalled()
}

/// The TUI of a run in this process. It stays until a person leaves it, so that the morning finds the result.
struct FullScreen {
    /// Returns the run that the person wants resumed.
    thread: JoinHandle<Option<String>>,
    hosting: Arc<AtomicBool>,
    dismissed: Arc<AtomicBool>,
}

impl FullScreen {
    fn open(run: Watched, news: Reader, context: &Context, options: &Options) -> Result<Self> {
        let (hosting, dismissed) = (Arc::new(AtomicBool::new(true)), Arc::new(AtomicBool::new(false)));
        let (control, plain, mailbox) = (Arc::clone(&context.control), options.plain(), run.dir.mailbox());
        let app = App::new(context.project.clone(), run, Arc::clone(&hosting));
        let (is_hosting, is_dismissed) = (Arc::clone(&hosting), Arc::clone(&dismissed));
        let thread = threads::spawn("show the run", move || {
            let attend = || watch::attend(app, plain.stream, &control, || is_dismissed.load(Ordering::Acquire));
            if let Ok(Ok(wish)) = catch_unwind(AssertUnwindSafe(attend)) {
                // Warnings and results would otherwise vanish with the screen.
                let (mut plain, mut news) = (plain.quiet(), news);
                let _ = news.try_for_each(|event| plain.show(&event));
                return wish;
            }
            // A display that has broken must not cost the night's work.
            let follower = follow(news, plain, mailbox, &control);
            while is_hosting.load(Ordering::Acquire) {
                thread::sleep(POLL);
            }
            match follower {
                Ok(follower) => follower.finish(),
                Err(error) => print_error(&error),
            }
            None
        })?;
        Ok(Self { thread, hosting, dismissed })
    }

    fn stop_hosting(&self) {
        self.hosting.store(false, Ordering::Release);
    }

    fn close(self, control: &Control, at_once: bool) -> Option<String> {
        while !at_once && !control.was_signalled() && !self.thread.is_finished() {
            thread::sleep(POLL);
        }
        self.dismissed.store(true, Ordering::Release);
        self.thread.join().ok().flatten()
    }
}
