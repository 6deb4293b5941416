//! The moments at which a person who is not looking wants to be told.

use crate::event::Event;
use crate::store::{Finish, Mailbox};

pub struct Occasion {
    /// `done`, `failed`, `paused` or `question`.
    pub name: &'static str,
    pub reason: String,
    pub message: String,
}

impl Occasion {
    /// `None` if a person stopped the run, who therefore knows.
    pub fn of_finish(finish: &Finish) -> Option<Self> {
        let message = finish.error.as_ref().map_or("the run is done", |error| &error.message).to_owned();
        (finish.reason != "user_abort").then(|| Self {
            name: finish.status.name(),
            reason: finish.reason.clone(),
            message,
        })
    }

    /// `None` if nobody can answer, since the run then pauses, which is the occasion.
    pub fn of_question(event: &Event, mailbox: &Mailbox) -> Option<Self> {
        let question = event.question().filter(|_| mailbox.is_attended())?;
        Some(Self { name: "question", reason: "needs_input".to_owned(), message: question.question })
    }
}

/// Knows from the stream whether the user wants the bell.
#[derive(Default)]
pub struct Bell {
    muted: bool,
}

impl Bell {
    pub const SOUND: &str = "\x07";

    /// Takes every event, in order.
    pub fn rings_for(&mut self, event: &Event, mailbox: &Mailbox) -> bool {
        if event.kind == "started" {
            self.muted = event.field("bell") != Some(true);
        }
        let ended = || Occasion::of_finish(&event.finish()?);
        !self.muted && Occasion::of_question(event, mailbox).or_else(ended).is_some()
    }
}
