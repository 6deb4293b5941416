//! What a journal adds up to.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::record::{Entry, Finish, Question, Record, Session, Start};

#[derive(Clone, Default)]
pub struct Step {
    /// Its place among the steps, by first start.
    pub position: usize,
    /// `None` until the step has once returned.
    pub value: Option<Value>,
}

#[derive(Clone, Default)]
pub struct History {
    pub start: Start,
    /// When the run was recorded.
    pub started: f64,
    pub session: Session,
    pub sessions: usize,
    pub steps: HashMap<String, Step>,
    pub values: Map<String, Value>,
    pub result: Value,
    pub answers: HashMap<String, String>,
    /// The question that the latest session asked and that has no answer.
    pub question: Option<Question>,
    pub finish: Option<Finish>,
    /// Time spent running, over all sessions, up to `last_time`.
    pub seconds: f64,
    pub last_time: f64,
}

impl History {
    pub(super) fn apply(&mut self, Record { time, entry }: Record) {
        if !matches!(entry, Entry::Start(_) | Entry::Session(_)) {
            self.seconds += (time - self.last_time).max(0.0);
        }
        self.last_time = time;
        match entry {
            Entry::Start(start) => (self.start, self.started) = (start, time),
            Entry::Session(session) => {
                (self.session, self.finish, self.question) = (session, None, None);
                self.sessions += 1;
            }
            Entry::StepBegun { key } => drop(self.step(key)),
            Entry::StepDone { key, value } => self.step(key).value = Some(value),
            Entry::StepForgotten { key } => drop(self.steps.remove(&key)),
            Entry::Values { values } => {
                for (key, value) in values {
                    match value {
                        Value::Null => self.values.remove(&key),
                        value => self.values.insert(key, value),
                    };
                }
            }
            Entry::Result { path, value } => *path.iter().fold(&mut self.result, place) = value,
            Entry::Question(question) => self.question = Some(question),
            Entry::Answer { key, text } => {
                self.question.take_if(|question| question.key == key);
                self.answers.insert(key, text);
            }
            Entry::Finish(finish) => self.finish = Some(finish),
        }
    }

    /// Names the latest session.
    pub fn session_name(&self) -> String {
        format!("{}/{}", self.start.run_id, self.sessions)
    }

    fn step(&mut self, key: String) -> &mut Step {
        let position = self.steps.len();
        self.steps.entry(key).or_insert(Step { position, value: None })
    }

    /// The keys of the steps that have, or have not, returned, in the order of their starts.
    pub fn step_keys(&self, done: bool) -> Vec<&str> {
        let mut steps: Vec<_> = self.steps.iter().filter(|(_, step)| step.value.is_some() == done).collect();
        steps.sort_by_key(|(key, step)| (step.position, *key));
        steps.into_iter().map(|(key, _)| key.as_str()).collect()
    }
}

/// The member `key` of `parent`, made if it is not there. A position past an array's end appends.
fn place<'a>(parent: &'a mut Value, key: &Value) -> &'a mut Value {
    let Some(position) = key.as_u64() else {
        if !parent.is_object() {
            *parent = Value::Object(Map::new());
        }
        return &mut parent[key.as_str().unwrap_or_default()];
    };
    if !parent.is_array() {
        *parent = Value::Array(Vec::new());
    }
    let items = parent.as_array_mut().expect("made an array above");
    let index = (position.saturating_sub(1) as usize).min(items.len());
    if index == items.len() {
        items.push(Value::Null);
    }
    &mut items[index]
}
