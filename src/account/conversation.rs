//! A conversation with an agent that a person can take over.

use std::path::PathBuf;

use super::fields::Fields;
use crate::event::Event;

#[derive(Clone, Debug, PartialEq)]
pub struct Conversation {
    pub agent: String,
    pub task: Option<String>,
    /// Relative to the project, or absolute.
    pub directory: PathBuf,
    /// Opens the conversation; empty if the agent cannot.
    pub command: Vec<String>,
}

impl Conversation {
    pub(super) fn of(event: &Event, fields: Fields<'_>) -> Self {
        Self {
            agent: fields.label("agent").unwrap_or_else(|| "the agent".to_owned()),
            task: fields.label("task"),
            directory: event.field("cwd").unwrap_or_default(),
            command: event.field("takeover").unwrap_or_default(),
        }
    }

    pub fn name(&self) -> String {
        match &self.task {
            Some(task) => format!("the conversation with {} about task {task}", self.agent),
            None => format!("the conversation with {}", self.agent),
        }
    }
}
