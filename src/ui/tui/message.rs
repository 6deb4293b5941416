//! A message for the run's agents while it is being typed, as `wf tell` would send it.

use ratatui::crossterm::event::KeyEvent;

use super::answer::{Draft, Reaction};
use super::app::App;
use super::keys::refusal;
use super::watched::Standing;
use crate::error::Result;
use crate::store::{Message, Question, Status};

pub struct Letter {
    pub draft: Draft,
    /// The one task that it is for.
    task: Option<String>,
}

impl App {
    pub(super) fn write_to_all(&mut self) -> Result<()> {
        self.begin_letter("To the agents at work, and all later ones".to_owned(), None)
    }

    pub(super) fn write_to_selected(&mut self) -> Result<()> {
        let item = self.selected_item().filter(|item| item.part.is_some());
        let task = item.ok_or_else(|| refusal("no task is selected").hint("m writes to all the agents"))?.task;
        if task.is_complete() {
            return Err(refusal(format!("{} is finished, so no agent would get the message", task.name())));
        }
        self.begin_letter(format!("To the agent of {}", task.name()), Some(task.id.clone()))
    }

    fn begin_letter(&mut self, heading: String, task: Option<String>) -> Result<()> {
        self.require_addressee()?;
        let blank = Question { key: String::new(), question: heading, choices: Vec::new(), free_text: true };
        self.letter = Some(Letter { draft: Draft::new(blank), task });
        Ok(())
    }

    fn require_addressee(&self) -> Result<()> {
        if !self.run.is_recorded() {
            return Err(refusal("this workflow records no run, so it takes no messages"));
        }
        let runs = self.project.runs();
        let is_closed = runs.iter().any(|run| run.id == self.run.dir.id() && !run.is_open(&runs));
        if is_closed || self.run.standing == Standing::Ended(Status::Done) {
            return Err(refusal("the run is over, so no agent would get the message"));
        }
        Ok(())
    }

    /// Returns whether the message took the key. One that cannot be sent stays, to be mended.
    pub(super) fn offer_to_letter(&mut self, key: &KeyEvent) -> Result<bool> {
        let Some(letter) = &mut self.letter else { return Ok(false) };
        match letter.draft.handle(key) {
            Reaction::Ignored => return Ok(false),
            Reaction::Taken if letter.draft.is_typing => {}
            Reaction::Taken => self.letter = None,
            Reaction::Send(typed) => {
                let message = Message::new(&typed, letter.task.clone())?;
                self.require_addressee()?;
                self.run.dir.mailbox().send_message(&message)?;
                self.letter = None;
                self.remark = Some("The run has your message.".to_owned());
            }
        }
        Ok(true)
    }

    /// What the keyboard is writing or choosing. A message stays in front of a question that comes meanwhile.
    pub(super) fn front_draft(&self) -> Option<&Draft> {
        self.letter.as_ref().map(|letter| &letter.draft).or(self.draft.as_ref())
    }
}
