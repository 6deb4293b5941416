//! What an event stream adds up to. Its size is bounded however long the stream, and all its text is printable.

mod feeds;
mod tasks;

use std::collections::VecDeque;
use std::path::PathBuf;

use serde_json::Value;

pub use self::feeds::{Activity, Feed, Feeds};
pub use self::tasks::{Task, Tasks};
use super::Conversation;
use super::plain::{finish_of, question_of, recount};
use crate::event::{Event, Level};
use crate::store::{Finish, Question};
use crate::text::printable;

const LOG_LINES: usize = 5000;
const DOCUMENTS: usize = 500;
const QUESTIONS: usize = 100;
const LABEL_CHARS: usize = 200;
const TEXT_CHARS: usize = 4000;

pub struct LogLine {
    pub time: f64,
    pub level: Level,
    pub text: String,
}

pub struct Document {
    pub title: String,
    /// Relative to the project, or absolute.
    pub path: PathBuf,
    pub time: f64,
}

pub struct Wait {
    pub why: String,
    pub ends: f64,
}

#[derive(Default)]
pub struct Board {
    run_id: String,
    tasks: Tasks,
    /// What the workflow calls a task.
    noun: Option<String>,
    steps: Tasks,
    pub feeds: Feeds,
    pub log: VecDeque<LogLine>,
    /// The file that the tasks come from.
    source: Option<PathBuf>,
    pub documents: VecDeque<Document>,
    /// Their keys and choices are as the script gave them, since answers must match.
    pub questions: VecDeque<Question>,
    pub wait: Option<Wait>,
    /// The iteration's number, and the limit unless that is 0.
    pub iteration: Option<(u64, u64)>,
    /// The size of context, in tokens, at which a conversation is replaced.
    pub threshold: Option<f64>,
    pub tokens: f64,
    pub cost: f64,
    pub finish: Option<Finish>,
    /// Time spent running, up to `last_time`.
    seconds: f64,
    last_time: f64,
}

impl Board {
    pub fn apply(&mut self, event: &Event) {
        if event.kind != "started" && self.last_time > 0.0 {
            self.seconds += (event.time - self.last_time).max(0.0);
        }
        // The first notices of a session are a little older than its start.
        self.last_time = if event.kind == "started" { event.time } else { event.time.max(self.last_time) };
        match event.kind.as_str() {
            "started" => {
                self.run_id = label(event.data.get("run_id")).unwrap_or_default();
                self.settle(None);
            }
            "finished" => self.settle(finish_of(event)),
            "step" => {
                self.steps.update("key", &event.data);
                if self.steps.running().next().is_none() {
                    self.feeds.close_all();
                }
            }
            "tasks" => {
                self.tasks.replace(event.data.get("tasks").and_then(Value::as_array).map_or(&[], Vec::as_slice));
                (self.source, self.noun) = (event.field("path"), label(event.data.get("noun")));
            }
            "task" => self.tasks.update("id", &event.data),
            "check" => self.tasks.note_check(&event.data),
            "usage" => {
                self.tokens = event.field("total_tokens").unwrap_or(self.tokens + event.field("tokens").unwrap_or(0.0));
                self.cost = event.field("total_cost").unwrap_or(self.cost + event.field("cost").unwrap_or(0.0));
            }
            "iteration" => {
                self.iteration = event.field("number").map(|number| (number, event.field("limit").unwrap_or(0)));
                self.threshold = event.field("threshold").filter(|tokens| *tokens > 0.0).or(self.threshold);
            }
            "wait" => {
                let why = ["agent", "reason"].iter().filter_map(|key| label(event.data.get(*key)));
                self.wait = event.field("ends").map(|ends| Wait { why: why.collect::<Vec<_>>().join(" "), ends });
            }
            "document" => self.add_document(event),
            "question" => question_of(event).into_iter().for_each(|asked| push(&mut self.questions, asked, QUESTIONS)),
            "answer" => self.questions.retain(|question| event.data.get("key").is_none_or(|key| *key != question.key)),
            _ => {}
        }
        self.feeds.apply(event);
        self.write_log(recount(&self.run_id, event).as_ref().unwrap_or(event));
    }

    /// The tasks; for a workflow that declares none, its steps.
    pub fn items(&self) -> &Tasks {
        if self.has_tasks() { &self.tasks } else { &self.steps }
    }

    /// What the items are called, as a heading.
    pub fn heading(&self) -> String {
        let mut noun = if self.has_tasks() { self.noun.as_deref().unwrap_or("task") } else { "step" }.chars();
        noun.next().into_iter().flat_map(char::to_uppercase).chain(noun).chain(['s']).collect()
    }

    pub fn has_tasks(&self) -> bool {
        !self.tasks.is_empty()
    }

    pub fn plan(&self) -> Option<&PathBuf> {
        let named = || self.documents.iter().rfind(|document| document.title.starts_with("Plan"));
        self.source.as_ref().or_else(|| named().map(|document| &document.path))
    }

    /// `now` is `None` for a run that is not live.
    pub fn elapsed(&self, now: Option<f64>) -> f64 {
        self.seconds + now.filter(|_| self.last_time > 0.0).map_or(0.0, |now| (now - self.last_time).max(0.0))
    }

    /// The feeds in which something is going on; failing that, the last one in which something was.
    pub fn busy_feeds(&self) -> Vec<&Feed> {
        let is_busy = |feed: &&Feed| self.tasks.get(&feed.name).map_or(feed.is_open, Task::is_running);
        let busy: Vec<_> = self.feeds.iter().filter(is_busy).collect();
        if busy.is_empty() { self.feeds.iter().next_back().into_iter().collect() } else { busy }
    }

    /// The conversation about `task`; with no task, the one that was last heard from.
    pub fn conversation(&self, task: Option<&str>) -> Option<&Conversation> {
        let feeds = self.feeds.iter().rev().filter(|feed| task.is_none_or(|task| feed.name == task));
        feeds.into_iter().find_map(|feed| feed.conversation.as_ref())
    }

    /// Nothing is under way between two sessions.
    pub fn settle(&mut self, finish: Option<Finish>) {
        self.tasks.interrupt();
        self.steps.interrupt();
        self.feeds.close_all();
        self.questions.clear();
        (self.finish, self.wait) = (finish, None);
    }

    fn add_document(&mut self, event: &Event) {
        let Some(path) = event.field::<PathBuf>("path").filter(|path| path.as_os_str().len() < TEXT_CHARS) else {
            return;
        };
        let title = label(event.data.get("title")).or_else(|| label(event.data.get("path"))).unwrap_or_default();
        self.documents.retain(|document| document.path != path);
        push(&mut self.documents, Document { title, path, time: event.time }, DOCUMENTS);
    }

    fn write_log(&mut self, event: &Event) {
        let is_in_a_feed = matches!(event.kind.as_str(), "activity" | "usage");
        let Some(message) = event.message.as_ref().filter(|_| event.level > Level::Detail && !is_in_a_feed) else {
            return;
        };
        while self.log.back().is_some_and(|line| line.level == Level::Progress) {
            self.log.pop_back();
        }
        let label = if event.level == Level::Warn { "warning: " } else { "" };
        for line in format!("{label}{}", message.trim_matches('\n')).lines() {
            let line = LogLine { time: event.time, level: event.level, text: clip(line, TEXT_CHARS) };
            push(&mut self.log, line, LOG_LINES);
        }
    }
}

/// A name or a number, on one line.
pub fn label(value: Option<&Value>) -> Option<String> {
    match value? {
        Value::String(text) => Some(clip(text, LABEL_CHARS).replace('\n', " ")),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn prose(value: Option<&Value>) -> Option<String> {
    value?.as_str().map(|text| clip(text, TEXT_CHARS))
}

fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
    .replace('\t', "    ")
}

/// Appends, and forgets the oldest item once there are too many.
fn push<T>(items: &mut VecDeque<T>, item: T, most: usize) {
    if items.len() >= most {
        items.pop_front();
    }
    items.push_back(item);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_stream_takes_bounded_room() {
        let mut board = Board::default();
        for number in 0..tasks::MOST + 50 {
            let name = number.to_string();
            let event = |kind| Event::new(kind, Level::Info, Some("said".to_owned()));
            board.apply(&event("step").with("key", &name).with("status", "done"));
            board.apply(&event("activity").with("task", &name).with("text", "x"));
            board.apply(&event("activity").with("task", "one").with("text", "x"));
        }
        board.apply(&Event::log(Level::Info, "é".repeat(1 << 20)));
        assert_eq!(board.steps.len(), tasks::MOST);
        assert!(board.steps.get("49").is_none() && board.steps.get("50").is_some_and(|step| step.id == "50"));
        assert_eq!(board.feeds.iter().count(), feeds::MOST);
        assert_eq!(board.feeds.get("one").unwrap().lines.len(), feeds::LINES);
        assert_eq!((board.log.len(), board.log.back().unwrap().text.chars().count()), (LOG_LINES, TEXT_CHARS + 1));
    }

    #[test]
    fn the_time_between_sessions_does_not_count() {
        let mut board = Board::default();
        for (kind, time) in [("started", 100.0), ("log", 110.0), ("started", 500.0), ("log", 503.0)] {
            board.apply(&Event { time, ..Event::new(kind, Level::Info, None) });
        }
        assert_eq!((board.elapsed(None), board.elapsed(Some(505.0))), (13.0, 15.0));
    }

    #[test]
    fn a_new_list_keeps_what_is_known_of_its_tasks() {
        let mut board = Board::default();
        let list = Event::new("tasks", Level::Info, None).with("tasks", json!([{ "id": 1, "status": "pending" }]));
        board.apply(&list);
        board.apply(&Event::new("task", Level::Info, None).with("id", "1").with("status", "running").with("cost", 2));
        board.apply(&list);
        let task = board.tasks.get("1").unwrap();
        assert_eq!((task.status.as_str(), task.cost), ("running", Some(2.0)));
    }
}
