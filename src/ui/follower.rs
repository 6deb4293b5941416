//! Shows a live run from a thread of its own, and takes answers from the terminal.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{QueueSelector, tcflush, tcgetpgrp};

use super::fit::wrap;
use super::plain::recount;
use super::{Bell, Plain};
use crate::error::Result;
use crate::event::{Event, Reader};
use crate::store::{Mailbox, Question, Request};
use crate::text::printable;
use crate::threads;

const POLL: Duration = Duration::from_millis(30);

pub struct Follower {
    thread: JoinHandle<()>,
    finished: Arc<AtomicBool>,
}

impl Follower {
    /// `on_closed` is called if nobody reads the output any more.
    pub fn start(
        events: Reader,
        plain: Plain,
        mailbox: Mailbox,
        on_closed: impl FnOnce() + Send + 'static,
    ) -> Result<Self> {
        let finished = Arc::new(AtomicBool::new(false));
        let mut display =
            Display { plain, mailbox, bell: Bell::default(), attendance: None, open: VecDeque::new(), prompt: None };
        display.attend();
        let flag = Arc::clone(&finished);
        let thread = threads::spawn("show the run", move || {
            if display.follow(events, &flag).is_err() {
                on_closed();
            }
        })?;
        Ok(Self { thread, finished })
    }

    /// Returns when every event has been shown.
    pub fn finish(self) {
        self.finished.store(true, Ordering::Release);
        self.thread.thread().unpark();
        // A panic there has been printed already, and must not hide how the run ended.
        let _ = self.thread.join();
    }
}

struct Display {
    plain: Plain,
    mailbox: Mailbox,
    bell: Bell,
    /// Held for as long as someone can answer here.
    attendance: Option<File>,
    /// Questions that have yet to be put.
    open: VecDeque<Question>,
    /// The question that is on the screen.
    prompt: Option<Question>,
}

impl Display {
    fn follow(&mut self, mut events: Reader, finished: &AtomicBool) -> io::Result<()> {
        loop {
            let is_last_pass = finished.load(Ordering::Acquire);
            self.attend();
            self.take_answer()?;
            if self.prompt.as_ref().is_some_and(|question| is_last_pass || !self.can_answer(question)) {
                self.prompt = None;
                self.plain.stream.write("\n")?;
            }
            // What other branches say waits until the person has finished typing.
            if self.prompt.is_none() {
                events.by_ref().try_for_each(|event| self.show(&event))?;
                if is_last_pass {
                    return self.plain.clear();
                }
                self.ask()?;
            }
            if self.plain.stream.is_closed() {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            thread::park_timeout(POLL);
        }
    }

    /// A job in the background must not read the terminal, which would suspend it.
    fn attend(&mut self) {
        let in_foreground = tcgetpgrp(io::stdin()).is_ok_and(|group| group == rustix::process::getpgrp());
        if !in_foreground || !self.plain.stream.is_terminal() {
            self.attendance = None;
        } else if self.attendance.is_none() {
            self.attendance = self.mailbox.attend();
        }
    }

    fn show(&mut self, event: &Event) -> io::Result<()> {
        if self.bell.rings_for(event, &self.mailbox) && self.plain.stream.takes_escapes() {
            self.plain.stream.write(Bell::SOUND)?;
        }
        let is_for_a_watcher = || self.attendance.is_none() && self.mailbox.is_attended();
        match event.kind.as_str() {
            "question" | "answer" if is_for_a_watcher() => {
                self.plain.show(recount("", event).as_ref().unwrap_or(event))
            }
            "question" => {
                self.open.extend(event.question());
                Ok(())
            }
            _ => self.plain.show(event),
        }
    }

    fn can_answer(&self, question: &Question) -> bool {
        self.attendance.is_some() && self.mailbox.answer(&question.key).is_none() && !self.mailbox.has_any_request()
    }

    fn ask(&mut self) -> io::Result<()> {
        let Some(question) = self.open.pop_front().filter(|question| self.can_answer(question)) else { return Ok(()) };
        // Whatever was typed before the question appeared is no answer to it.
        let _ = tcflush(io::stdin(), QueueSelector::IFlush);
        self.plain.clear()?;
        let text = format!("\n{}\n({}; Ctrl-D pauses)", question.question.trim_end(), question.how_to_answer());
        self.prompt = Some(question);
        self.plain.stream.write(&format!("{}\n> ", wrap(&text, self.plain.stream.width()).join("\n")))
    }

    fn take_answer(&mut self) -> io::Result<()> {
        let Some(question) = self.prompt.as_ref().filter(|_| self.attendance.is_some()) else { return Ok(()) };
        let Some(typed) = typed_lines() else { return Ok(()) };
        if typed.is_empty() {
            return self.mailbox.send(Request::Pause).map_err(io::Error::other);
        }
        match question.accept(&typed).and_then(|answer| self.mailbox.send_answer(&question.key, &answer)) {
            Ok(()) => self.prompt = None,
            Err(error) => {
                let hint = error.hint.as_deref().unwrap_or("try again");
                self.plain.stream.write(&printable(&format!("{error}; {hint}\n> ")))?;
            }
        }
        Ok(())
    }
}

/// The lines that are waiting at the terminal: several after a paste, and none at the end of input.
fn typed_lines() -> Option<String> {
    let stdin = io::stdin();
    let is_ready = || poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&Timespec::default())) == Ok(1);
    let (mut typed, mut line) = (Vec::new(), [0; 4096]);
    if !is_ready() {
        return None;
    }
    while let Ok(length @ 1..) = rustix::io::read(&stdin, &mut line) {
        typed.extend(&line[..length]);
        if !is_ready() {
            break;
        }
    }
    Some(String::from_utf8_lossy(&typed).into_owned())
}
