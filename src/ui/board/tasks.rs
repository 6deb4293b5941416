//! A list of things to do, and how each stands.

use std::collections::{HashMap, VecDeque};

use serde_json::{Map, Value};

use super::{label, prose, push};

pub(super) const MOST: usize = 10_000;
const NAMES_KEPT: usize = 50;
const CHECKS_KEPT: usize = 5;

pub struct Check {
    pub command: String,
    pub ok: bool,
    /// Kept only of a check that failed.
    pub output: String,
}

#[derive(Default)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub status: String,
    pub note: Option<String>,
    pub depends_on: Vec<String>,
    pub attempt: Option<u64>,
    pub cost: Option<f64>,
    pub tokens: Option<f64>,
    pub commit: Option<String>,
    pub files: Vec<String>,
    pub checks: VecDeque<Check>,
}

impl Task {
    pub fn is_running(&self) -> bool {
        self.status == "running"
    }

    pub fn is_complete(&self) -> bool {
        matches!(self.status.as_str(), "done" | "approved" | "verified" | "unverified" | "unchanged")
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.id, self.title).trim_end().to_owned()
    }

    /// Changes what `fields` mention, and leaves the rest.
    fn update(&mut self, fields: &Map<String, Value>) {
        let names = |key: &str| {
            let items = fields.get(key)?.as_array()?;
            Some(items.iter().take(NAMES_KEPT).filter_map(|item| label(Some(item))).collect::<Vec<_>>())
        };
        let number = |key: &str| fields.get(key).and_then(Value::as_f64);
        self.title = label(fields.get("title")).unwrap_or_else(|| self.title.clone());
        self.status = label(fields.get("status")).unwrap_or_else(|| self.status.clone());
        self.note = prose(fields.get("note")).or(self.note.take());
        self.depends_on = names("depends_on").unwrap_or_else(|| self.depends_on.clone());
        self.attempt = number("attempt").map(|attempt| attempt as u64).or(self.attempt);
        self.cost = number("cost").or(self.cost);
        self.tokens = number("tokens").or(self.tokens);
        self.commit = label(fields.get("commit")).or(self.commit.take());
        self.files = names("files").unwrap_or_else(|| self.files.clone());
    }
}

#[derive(Default)]
pub struct Tasks {
    order: VecDeque<String>,
    by_id: HashMap<String, Task>,
    running: Vec<String>,
}

impl Tasks {
    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    pub fn get(&self, id: &str) -> Option<&Task> {
        self.by_id.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Task> {
        self.order.iter().filter_map(|id| self.get(id))
    }

    pub(super) fn running(&self) -> impl Iterator<Item = &String> {
        self.running.iter()
    }

    /// Changes or adds the task that `fields[key]` names.
    pub(super) fn update(&mut self, key: &str, fields: &Map<String, Value>) {
        let Some(id) = label(fields.get(key)) else { return };
        if !self.by_id.contains_key(&id) {
            self.add(Task { id: id.clone(), status: "pending".to_owned(), ..Task::default() });
        }
        let Some(task) = self.by_id.get_mut(&id) else { return };
        task.update(fields);
        self.running.retain(|running| *running != id);
        self.running.extend(task.is_running().then_some(id));
    }

    fn add(&mut self, task: Task) {
        if let Some(oldest) = (self.len() >= MOST).then(|| self.order.pop_front()).flatten() {
            self.by_id.remove(&oldest);
            self.running.retain(|running| *running != oldest);
        }
        self.order.push_back(task.id.clone());
        self.by_id.insert(task.id.clone(), task);
    }

    /// A task that is running stays so, since a list speaks of outcomes.
    pub(super) fn replace(&mut self, list: &[Value]) {
        let mut known = std::mem::take(self).by_id;
        for fields in list.iter().filter_map(Value::as_object) {
            let mut fields = fields.clone();
            if let Some(task) = label(fields.get("id")).and_then(|id| known.remove(&id)) {
                if task.is_running() && fields.get("status").is_some_and(|status| status == "pending") {
                    fields.remove("status");
                }
                self.add(task);
            }
            self.update("id", &fields);
        }
    }

    pub(super) fn note_check(&mut self, fields: &Map<String, Value>) {
        let Some(task) = label(fields.get("task")).and_then(|id| self.by_id.get_mut(&id)) else { return };
        let command = label(fields.get("command")).unwrap_or_default();
        let ok = fields.get("ok") == Some(&Value::Bool(true));
        let output = prose(fields.get("output").filter(|_| !ok)).unwrap_or_default();
        task.checks.retain(|check| check.command != command);
        push(&mut task.checks, Check { command, ok, output }, CHECKS_KEPT);
    }

    pub(super) fn interrupt(&mut self) {
        for id in self.running.drain(..) {
            self.by_id.entry(id).and_modify(|task| task.status = "stopped".to_owned());
        }
    }
}
