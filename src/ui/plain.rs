//! The default display: one line per event, and no escapes unless it is a terminal.

use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::fit::fit;
use crate::clock;
use crate::error::kind;
use crate::event::{Event, Level};
use crate::store::{Finish, Status};
use crate::text::printable;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub fn is_terminal(self) -> bool {
        match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stderr => io::stderr().is_terminal(),
        }
    }

    pub fn takes_escapes(self) -> bool {
        self.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
    }

    pub fn takes_colour(self) -> bool {
        self.takes_escapes() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    }

    pub fn write(self, text: &str) -> io::Result<()> {
        match self {
            Self::Stdout => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
            Self::Stderr => io::stderr().write_all(text.as_bytes()),
        }
    }

    /// Whether its reader has gone, which otherwise shows only at the next write.
    pub fn is_closed(self) -> bool {
        let (stdout, stderr) = (io::stdout(), io::stderr());
        let stream = if self == Self::Stdout { stdout.as_fd() } else { stderr.as_fd() };
        let mut source = [PollFd::new(&stream, PollFlags::empty())];
        poll(&mut source, Some(&Timespec::default())).is_ok()
            && source[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    }

    /// Writes a line of which a reader that has gone away can do without.
    pub fn say(self, line: impl AsRef<str>) {
        let _ = self.write(&format!("{}\n", printable(line.as_ref())));
    }

    pub(super) fn width(self) -> usize {
        let size = match self {
            Self::Stdout => rustix::termios::tcgetwinsize(io::stdout()),
            Self::Stderr => rustix::termios::tcgetwinsize(io::stderr()),
        };
        size.ok().map(|size| usize::from(size.ws_col)).filter(|width| *width > 0).unwrap_or(80)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}

#[derive(Clone)]
pub struct Plain {
    pub stream: Stream,
    least: Level,
    /// Whether progress overwrites itself.
    overwrites: bool,
    colour: bool,
    line_is_open: bool,
}

impl Plain {
    pub fn new(stream: Stream, verbosity: Verbosity) -> Self {
        let least = match verbosity {
            Verbosity::Quiet => Level::Warn,
            Verbosity::Normal => Level::Progress,
            Verbosity::Verbose => Level::Detail,
        };
        let overwrites = stream.takes_colour() && verbosity == Verbosity::Normal;
        Self { stream, least, overwrites, colour: stream.takes_colour(), line_is_open: false }
    }

    /// For repeating what must outlast a full-screen display.
    pub fn quiet(self) -> Self {
        Self { least: Level::Warn, ..self }
    }

    /// For a display that cannot come back to a line.
    pub fn without_overwriting(self) -> Self {
        Self { overwrites: false, ..self }
    }

    pub fn show(&mut self, event: &Event) -> io::Result<()> {
        let Some(message) = event.message.as_deref().filter(|_| event.level >= self.least) else { return Ok(()) };
        let message = printable(message);
        self.clear()?;
        if event.level == Level::Progress && self.overwrites {
            self.line_is_open = true;
            let line = fit(message.lines().next().unwrap_or_default(), self.stream.width() - 1);
            // With wrapping off, a character that is wider than we think cannot push the line onto a second row.
            return self.stream.write(&format!("\x1b[?7l\x1b[2m{line}\x1b[0m\x1b[?7h"));
        }
        self.stream.write(&match (event.level, self.colour) {
            (Level::Warn, true) => format!("\x1b[1;33mwarning\x1b[0m: {message}\n"),
            (Level::Warn, false) => format!("warning: {message}\n"),
            _ => format!("{message}\n"),
        })
    }

    /// Removes a line of progress.
    pub fn clear(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.line_is_open) { self.stream.write("\r\x1b[K") } else { Ok(()) }
    }
}

/// Says in a sentence how a run ended, and on a second line what to type next.
pub fn ending(run_id: &str, finish: &Finish, seconds: Option<f64>) -> String {
    let took = seconds.map(|seconds| format!(" after {}", clock::format_duration(seconds))).unwrap_or_default();
    let resume = format!("wf resume {run_id}");
    let (message, hint) = finish.error.as_ref().map_or(("", None), |error| (&error.message, error.hint.as_deref()));
    let headline = message.lines().next().unwrap_or(&finish.reason);
    match finish.status {
        Status::Done => {
            let next = finish.next.clone().unwrap_or_else(|| format!("wf report {run_id}"));
            format!("Run {run_id} is done{took}.\nNext: {next}")
        }
        Status::Interrupted if finish.error.as_ref().is_none_or(|error| error.kind == kind::CANCELLED) => {
            format!("Run {run_id} was interrupted{took}.\nNext: {resume}")
        }
        Status::Interrupted => format!("Run {run_id} was interrupted{took}: {headline}\nNext: {resume}"),
        Status::Paused => format!("Run {run_id} is paused{took}: {message}\nNext: {}", hint.unwrap_or(&resume)),
        Status::Failed | Status::Running => format!("Run {run_id} failed{took}: {headline}\nNext: {resume}"),
    }
}

/// Words for the events that have none of their own, because the terminal that ran them had a dialogue instead.
pub fn recount(run_id: &str, event: &Event) -> Option<Event> {
    let (level, message) = match event.kind.as_str() {
        "question" => {
            let question = event.question()?;
            (Level::Info, format!("Question: {}\n({})", question.question, question.how_to_answer()))
        }
        "answer" => (Level::Info, format!("Answer: {}", event.field::<String>("text")?)),
        _ => {
            let finish = event.finish()?;
            let failure = finish.error.as_ref().filter(|_| finish.status == Status::Failed);
            let failure = failure.map(|error| super::render_error(error, false) + "\n").unwrap_or_default();
            // A run that is not recorded has no id, and nothing to type next.
            let ending = if run_id.is_empty() { String::new() } else { ending(run_id, &finish, None) };
            (Level::Output, failure + &ending)
        }
    };
    Some(Event { time: event.time, ..Event::log(level, message) })
}
