//! Shows a live run from a thread of its own, and takes answers from the terminal.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Plain;
use crate::event::{Event, Reader};
use crate::store::{Mailbox, Question, Request};
use crate::text::printable;

const POLL: Duration = Duration::from_millis(30);

pub struct Follower {
    thread: JoinHandle<()>,
    finished: Arc<AtomicBool>,
}

impl Follower {
    /// `on_closed` is called if nobody reads the output any more.
    pub fn start(events: Reader, plain: Plain, mailbox: Mailbox, on_closed: impl FnOnce() + Send + 'static) -> Self {
        let finished = Arc::new(AtomicBool::new(false));
        let attendance = (io::stdin().is_terminal() && plain.stream.is_terminal()).then(|| mailbox.attend()).flatten();
        let mut display = Display { plain, mailbox, attendance, question: None, typed: None };
        let flag = Arc::clone(&finished);
        let thread = thread::spawn(move || {
            if display.follow(events, &flag).is_err() {
                on_closed();
            }
        });
        Self { thread, finished }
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
    /// Held for as long as someone can answer here.
    attendance: Option<File>,
    question: Option<Question>,
    /// The line that is being read, or `None` for the end of input.
    typed: Option<mpsc::Receiver<Option<String>>>,
}

impl Display {
    fn follow(&mut self, mut events: Reader, finished: &AtomicBool) -> io::Result<()> {
        loop {
            let is_last_pass = finished.load(Ordering::Acquire);
            events.by_ref().try_for_each(|event| self.show(&event))?;
            if is_last_pass {
                return if self.question.is_some() { self.plain.stream.write("\n") } else { self.plain.clear() };
            }
            self.take_answer()?;
            thread::park_timeout(POLL);
        }
    }

    fn show(&mut self, event: &Event) -> io::Result<()> {
        match event.kind.as_str() {
            "question" if self.attendance.is_some() => {
                self.question = event.data.get("question").and_then(|json| serde_json::from_value(json.clone()).ok());
                self.plain.clear()?;
                let asked = self.question.as_ref().map(|q| format!("\n{}\n({})", q.question, q.how_to_answer()));
                self.prompt(&asked.unwrap_or_default())
            }
            "answer" => {
                self.question = None;
                self.plain.show(event)
            }
            _ => self.plain.show(event),
        }
    }

    fn prompt(&mut self, text: &str) -> io::Result<()> {
        self.typed.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::channel();
            thread::spawn(move || sender.send(io::stdin().lines().next().and_then(Result::ok)));
            receiver
        });
        self.plain.stream.write(&format!("{}\n> ", printable(text)))
    }

    fn take_answer(&mut self) -> io::Result<()> {
        let Some(line) = self.typed.as_ref().and_then(|typed| typed.try_recv().ok()) else { return Ok(()) };
        self.typed = None;
        let Some(question) = &self.question else { return Ok(()) };
        let sent = match line {
            Some(line) => question.accept(&line).and_then(|answer| self.mailbox.send_answer(&question.key, &answer)),
            None => self.mailbox.send(Request::Pause),
        };
        match sent {
            Ok(()) => Ok(()),
            Err(error) => self.prompt(&format!("{error}; {}", error.hint.as_deref().unwrap_or("try again"))),
        }
    }
}
