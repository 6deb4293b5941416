//! What a part of a run leaves for a person to read or to decide.

use std::collections::VecDeque;

use super::fields::Fields;

const MOST: usize = 100;

#[derive(Default)]
pub struct ForPerson {
    pub messages: VecDeque<Message>,
    /// How the plan says that the whole is to be judged.
    pub criteria: Vec<Criterion>,
    /// Those that the plan itself lists as open.
    pub questions: Vec<String>,
}

/// What an agent wrote in `<for-you>`.
#[derive(Clone, PartialEq)]
pub struct Message {
    pub task: Option<String>,
    pub text: String,
}

pub struct Criterion {
    pub text: String,
    /// Its box is ticked in the plan.
    pub done: bool,
}

impl ForPerson {
    /// Takes a `for_you` event. A resume or another attempt may repeat one.
    pub(super) fn add_message(&mut self, fields: Fields<'_>) {
        let Some(text) = fields.text("text").filter(|text| !text.trim().is_empty()) else { return };
        let message = Message { task: fields.label("task"), text };
        if !self.messages.contains(&message) {
            fields.extent.push(&mut self.messages, message, MOST);
        }
    }

    /// Takes a `tasks` event.
    pub(super) fn restate(&mut self, fields: Fields<'_>) {
        let criterion = |fields: Fields<'_>| Some(Criterion { text: fields.text("text")?, done: fields.flag("done") });
        self.criteria = fields.tables("criteria").filter_map(criterion).take(fields.extent.limit(MOST)).collect();
        self.questions = fields.labels("questions").unwrap_or_default();
    }
}
