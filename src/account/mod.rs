//! What a run's events add up to, over all its sessions. Every display that is more than a log reads this one model.

mod conversation;
mod estimate;
mod extent;
mod feeds;
mod fields;
mod for_person;
mod part;
mod parts;
pub mod task;
mod tasks;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::path::PathBuf;

pub use conversation::Conversation;
pub use estimate::{Advice, Sample};
pub use extent::Extent;
pub use feeds::{Activity, Feed, Feeds};
pub use for_person::Message;
pub use part::{Part, common_noun};
pub use parts::Parts;
use serde::Serialize;
pub use task::{Check, Task};
pub use tasks::Tasks;

use self::fields::Fields;
use crate::error::Result;
use crate::event::{Event, Level, Reader};
use crate::store::{Finish, Question, Status, Summary};

const MOST_DOCUMENTS: usize = 500;
const MOST_QUESTIONS: usize = 100;
const MOST_WAITS: usize = 100;
const MOST_RESUMES: usize = 100;

#[derive(Default)]
pub struct Account {
    pub run_id: String,
    pub parts: Parts,
    /// The steps of every scope, as tasks whose ids are their keys.
    pub steps: Tasks,
    pub feeds: Feeds,
    pub waits: VecDeque<Wait>,
    pub answers: VecDeque<Answer>,
    pub documents: VecDeque<Document>,
    pub tokens: f64,
    /// Some call of an agent came with no cost.
    pub unpriced: bool,
    /// How the latest session ended, if it said.
    pub finish: Option<Finish>,
    /// The latest message that plain output shows.
    pub last_message: Option<String>,
    /// The running time, which leaves out the gaps between sessions. Every `start` and `end` is a reading of it.
    pub seconds: f64,
    pub resumes: VecDeque<f64>,
    extent: Extent,
    last_time: Option<f64>,
    /// What the run's budget had counted at the latest call of an agent.
    total_cost: Option<f64>,
    unanswered: VecDeque<Asked>,
}

pub struct Wait {
    pub why: String,
    pub start: f64,
    pub end: f64,
    /// The time of day at which it ends, for as long as its session lasts.
    pub until: Option<f64>,
}

struct Asked {
    /// Its key and choices are as the script gave them, since answers must match.
    question: Question,
    /// Its session is still there to take an answer.
    is_open: bool,
    /// A later session has begun, and has not asked it again.
    is_passed: bool,
}

#[derive(Clone, Serialize)]
pub struct Answer {
    #[serde(skip)]
    pub scope: Option<String>,
    pub question: String,
    text: String,
}

pub struct Document {
    pub title: String,
    /// Relative to the project, or absolute.
    pub path: PathBuf,
    pub time: f64,
}

impl Account {
    pub fn new(extent: Extent) -> Self {
        Self { extent, ..Self::default() }
    }

    /// What happened comes from the events. Whether it goes on comes from `run`, since a killed one could not say.
    pub fn of(run: &Summary, extent: Extent) -> Result<Self> {
        let mut account = Self::new(extent);
        let path = run.dir.events_path();
        if path.exists() {
            Reader::open(&path)?.for_each(|event| account.apply(&event));
        }
        if run.status == Status::Running {
            account.advance(crate::clock::now());
        } else {
            account.end_session();
        }
        Ok(account)
    }

    pub fn apply(&mut self, event: &Event) {
        if event.kind == "started" {
            self.begin_session();
        }
        self.advance(event.time);
        let fields = Fields::of(event, self.extent);
        match event.kind.as_str() {
            "started" => self.run_id = fields.label("run_id").unwrap_or_default(),
            "finished" => {
                self.end_session();
                self.finish = event.finish();
            }
            "step" => self.update_step(fields),
            "usage" => self.add_usage(fields),
            "wait" => self.add_wait(fields, event.time),
            "question" => self.add_question(event),
            "answer" => self.add_answer(event, fields),
            "document" => self.add_document(event, fields),
            _ => {}
        }
        if event.level > Level::Detail && event.message.is_some() {
            self.last_message = fields.message();
        }
        self.parts.apply(event, fields, self.seconds, &self.steps);
        self.feeds.apply(event);
    }

    /// Nothing is under way between two sessions.
    pub fn end_session(&mut self) {
        let now = self.seconds;
        self.parts.interrupt(now);
        self.steps.interrupt(now);
        self.feeds.close_all();
        self.unanswered.iter_mut().for_each(|asked| asked.is_open = false);
        for wait in &mut self.waits {
            wait.end = wait.end.min(now);
            wait.until = None;
        }
    }

    /// In US dollars; `None` if no cost was reported.
    pub fn cost(&self) -> Option<f64> {
        let of_parts = self.parts.iter().filter_map(Part::cost).reduce(|a, b| a + b);
        of_parts.into_iter().chain(self.total_cost).reduce(f64::max)
    }

    /// The running time at the time of day `now`, if the run has gone on since its last event.
    pub fn seconds_at(&self, now: f64) -> f64 {
        self.seconds + self.last_time.map_or(0.0, |last| (now - last).max(0.0))
    }

    pub fn open_questions(&self) -> impl Iterator<Item = &Question> {
        self.unanswered.iter().filter(|asked| asked.is_open).map(|asked| &asked.question)
    }

    /// Those that the latest session was left with, whether or not it is still there.
    pub fn pending_questions(&self) -> impl Iterator<Item = &Question> {
        self.unanswered.iter().filter(|asked| !asked.is_passed).map(|asked| &asked.question)
    }

    fn begin_session(&mut self) {
        self.end_session();
        self.unanswered.iter_mut().for_each(|asked| asked.is_passed = true);
        self.parts.begin_session();
        self.finish = None;
        if self.last_time.take().is_some() {
            self.extent.push(&mut self.resumes, self.seconds, MOST_RESUMES);
        }
    }

    fn advance(&mut self, time: f64) {
        self.seconds = self.seconds_at(time);
        // The first notices of a session are a little older than its start.
        self.last_time = Some(self.last_time.map_or(time, |last| last.max(time)));
    }

    fn update_step(&mut self, fields: Fields<'_>) {
        let Some(key) = fields.label("key") else { return };
        self.steps.update(key, fields, self.seconds);
        if self.steps.running().next().is_none() {
            self.feeds.close_all();
        }
    }

    fn add_usage(&mut self, fields: Fields<'_>) {
        self.tokens = fields.number("total_tokens").unwrap_or(self.tokens + fields.number("tokens").unwrap_or(0.0));
        self.total_cost = fields.number("total_cost").filter(|cost| *cost > 0.0).or(self.total_cost);
        self.unpriced |= fields.number("cost").is_none();
    }

    fn add_wait(&mut self, fields: Fields<'_>, time: f64) {
        let why = ["agent", "reason"].into_iter().filter_map(|key| fields.label(key)).collect::<Vec<_>>().join(" ");
        let until = fields.number("ends");
        let end = self.seconds + until.map_or(0.0, |until| (until - time).max(0.0));
        self.extent.push(&mut self.waits, Wait { why, start: self.seconds, end, until }, MOST_WAITS);
    }

    fn add_question(&mut self, event: &Event) {
        let Some(question) = event.question() else { return };
        self.unanswered.retain(|asked| asked.question.key != question.key);
        self.extent.push(&mut self.unanswered, Asked { question, is_open: true, is_passed: false }, MOST_QUESTIONS);
    }

    fn add_answer(&mut self, event: &Event, fields: Fields<'_>) {
        let key = event.field::<String>("key");
        let position = self.unanswered.iter().position(|asked| Some(&asked.question.key) == key.as_ref());
        let asked = position.and_then(|position| self.unanswered.remove(position));
        if let Some((asked, text)) = asked.zip(fields.text("text")) {
            let answer = Answer { scope: event.scope.clone(), question: asked.question.question, text };
            self.extent.push(&mut self.answers, answer, MOST_QUESTIONS);
        }
    }

    fn add_document(&mut self, event: &Event, fields: Fields<'_>) {
        let Some(path) = fields.path("path") else { return };
        let title = fields.label("title").or_else(|| fields.label("path")).unwrap_or_default();
        self.documents.retain(|document| document.path != path);
        self.extent.push(&mut self.documents, Document { title, path, time: event.time }, MOST_DOCUMENTS);
    }
}
