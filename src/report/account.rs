//! What a run's events add up to, over all its sessions.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::context::Sample;
use super::fields::Fields;
use super::fit::Formula;
use super::task::{Check, INTERRUPTED, PENDING, RUNNING, Task};
use crate::event::{Event, Level};
use crate::store::Status;

#[derive(Default, Serialize)]
pub struct Account {
    /// What the workflow calls a task.
    pub noun: String,
    pub tasks: Vec<Task>,
    /// Tasks under an earlier noun, such as the reviews before a build. They count only towards time and cost.
    #[serde(skip)]
    pub earlier_tasks: Vec<Task>,
    /// The last result of each check that belongs to no task.
    pub checks: Vec<Check>,
    pub steps: Vec<Stretch>,
    pub waits: Vec<Stretch>,
    pub notices: Vec<String>,
    pub answers: Vec<Answer>,
    pub documents: Vec<Document>,
    /// The workflow's own last words.
    pub summary: Option<String>,
    pub iterations: usize,
    pub samples: Vec<Sample>,
    pub formula: Option<Formula>,
    pub threshold: Option<f64>,
    pub tokens: f64,
    /// Some call of an agent came with no cost.
    pub unpriced: bool,
    /// The running time, which leaves out the gaps between sessions. Every other time is a reading of it.
    pub seconds: f64,
    pub resumes: Vec<f64>,
    #[serde(skip)]
    reading: Reading,
}

/// What is needed only while the events are read.
#[derive(Default)]
struct Reading {
    last_time: Option<f64>,
    positions: HashMap<String, usize>,
    /// The ids in the latest `tasks` event, in order.
    listed: Vec<String>,
    open_steps: HashMap<String, usize>,
    notices: HashSet<String>,
    question: Option<String>,
    /// By task.
    costs: HashMap<Option<String>, f64>,
}

#[derive(Serialize)]
pub struct Stretch {
    pub name: String,
    pub start: f64,
    pub end: f64,
    pub outcome: &'static str,
}

#[derive(Serialize)]
pub struct Answer {
    question: String,
    text: String,
}

#[derive(Serialize)]
pub struct Document {
    title: String,
    pub path: String,
}

impl Account {
    pub fn of(events: impl IntoIterator<Item = Event>, status: Status) -> Self {
        let mut account = Self { noun: "task".to_owned(), ..Self::default() };
        events.into_iter().for_each(|event| account.apply(&event));
        if status == Status::Running {
            account.advance(crate::clock::now());
        }
        account.end_session(if status == Status::Running { RUNNING } else { INTERRUPTED });
        account.arrange_tasks();
        account
    }

    pub fn cost(&self) -> Option<f64> {
        let apart =
            self.reading.costs.iter().filter(|(id, _)| !self.tasks.iter().any(|task| Some(&task.id) == id.as_ref()));
        self.tasks.iter().filter_map(|task| task.cost).chain(apart.map(|(_, cost)| *cost)).reduce(|a, b| a + b)
    }

    fn advance(&mut self, time: f64) {
        self.seconds += self.reading.last_time.replace(time).map_or(0.0, |last| (time - last).max(0.0));
    }

    fn apply(&mut self, event: &Event) {
        if event.kind == "started" && self.reading.last_time.take().is_some() {
            self.end_session(INTERRUPTED);
            self.resumes.push(self.seconds);
            self.summary = None;
        }
        self.advance(event.time);
        let (fields, now) = (Fields(&event.data), self.seconds);
        match event.kind.as_str() {
            "tasks" => self.list_tasks(fields),
            "task" => self.update_task(fields),
            "check" => self.add_check(fields),
            "step" => self.update_step(fields),
            "usage" => self.add_usage(fields),
            "context" => self.samples.extend(Sample::read(fields)),
            "iteration" => {
                self.iterations = fields.count("number").unwrap_or(self.iterations);
                self.formula = fields.table("formula").and_then(Formula::read);
                self.threshold = fields.number("threshold");
            }
            "wait" => {
                let name = [fields.text("agent"), fields.text("reason")].into_iter().flatten().collect::<Vec<_>>();
                let end = now + fields.number("ends").map_or(0.0, |ends| (ends - event.time).max(0.0));
                self.waits.push(Stretch { name: name.join(" "), start: now, end, outcome: "waiting" });
            }
            "question" => self.reading.question = fields.table("question").and_then(|asked| asked.text("question")),
            "answer" => {
                let answered = self.reading.question.take().zip(fields.text("text"));
                self.answers.extend(answered.map(|(question, text)| Answer { question, text }));
            }
            "document" => self.add_document(fields),
            "summary" => self.summary.clone_from(&event.message),
            _ => {}
        }
        if event.kind == "notice" || event.level == Level::Warn {
            self.notices.extend(event.message.clone().filter(|notice| self.reading.notices.insert(notice.clone())));
        }
    }

    fn task(&mut self, id: String) -> &mut Task {
        let position = *self.reading.positions.entry(id).or_insert_with_key(|id| {
            self.tasks.push(Task::new(id.clone()));
            self.tasks.len() - 1
        });
        &mut self.tasks[position]
    }

    fn list_tasks(&mut self, fields: Fields<'_>) {
        if let Some(noun) = fields.text("noun").filter(|noun| *noun != self.noun) {
            self.noun = noun;
            self.earlier_tasks.append(&mut self.tasks);
            self.reading.positions.clear();
        }
        self.reading.listed.clear();
        for entry in fields.tables("tasks") {
            let Some(id) = entry.text("id") else { continue };
            self.reading.listed.push(id.clone());
            self.task(id).restate(entry);
        }
    }

    fn update_task(&mut self, fields: Fields<'_>) {
        let (Some(id), now) = (fields.text("id"), self.seconds) else { return };
        self.task(id).update(fields, now);
        if fields.text("status").is_some_and(|status| status == RUNNING) || fields.0.contains_key("files") {
            self.checks.iter_mut().for_each(|check| check.outdated = true);
        }
    }

    fn add_check(&mut self, fields: Fields<'_>) {
        let position = fields.text("task").and_then(|id| self.reading.positions.get(&id));
        let turn = position.and_then(|position| self.tasks[*position].turns.last_mut());
        Check::read(fields).replace_in(turn.map_or(&mut self.checks, |turn| &mut turn.checks));
    }

    fn update_step(&mut self, fields: Fields<'_>) {
        let (Some(key), now) = (fields.text("key"), self.seconds) else { return };
        if fields.text("status").is_some_and(|status| status == RUNNING) {
            self.end_step(&key, "unfinished");
            self.reading.open_steps.insert(key.clone(), self.steps.len());
            self.steps.push(Stretch { name: key, start: now, end: now, outcome: RUNNING });
        } else {
            self.end_step(&key, "done");
        }
    }

    fn end_step(&mut self, key: &str, outcome: &'static str) {
        if let Some(position) = self.reading.open_steps.remove(key) {
            (self.steps[position].end, self.steps[position].outcome) = (self.seconds, outcome);
        }
    }

    fn add_usage(&mut self, fields: Fields<'_>) {
        self.tokens += fields.number("tokens").unwrap_or_default();
        match fields.number("cost") {
            Some(cost) => *self.reading.costs.entry(fields.text("task")).or_default() += cost,
            None => self.unpriced = true,
        }
    }

    fn add_document(&mut self, fields: Fields<'_>) {
        let Some(path) = fields.text("path") else { return };
        self.documents.retain(|document| document.path != path);
        self.documents.push(Document { title: fields.text("title").unwrap_or_else(|| "Document".to_owned()), path });
    }

    fn end_session(&mut self, outcome: &'static str) {
        let now = self.seconds;
        self.tasks.iter_mut().for_each(|task| task.stop(now, outcome));
        self.waits.iter_mut().for_each(|wait| wait.end = wait.end.min(now));
        for key in Vec::from_iter(self.reading.open_steps.keys().cloned()) {
            self.end_step(&key, if outcome == RUNNING { RUNNING } else { "unfinished" });
        }
    }

    /// Puts the tasks in the order of the latest list. One that left the list stays if any work went into it.
    fn arrange_tasks(&mut self) {
        let order: HashMap<_, _> = self.reading.listed.iter().zip(0..).collect();
        self.tasks.retain(|task| order.contains_key(&task.id) || task.status != PENDING || !task.turns.is_empty());
        self.tasks.sort_by_key(|task| order.get(&task.id).copied().unwrap_or(usize::MAX));
        for task in &mut self.tasks {
            // Calls that others made about a task, such as a review, count towards it too.
            let charged = self.reading.costs.get(&Some(task.id.clone())).copied();
            task.cost = task.cost.into_iter().chain(charged).reduce(f64::max);
        }
    }
}
