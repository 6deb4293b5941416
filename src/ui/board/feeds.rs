//! What agents say and do, kept apart by what they work on.

use std::collections::VecDeque;

use super::{label, prose, push};
use crate::event::Event;
use crate::ui::Conversation;

pub(super) const MOST: usize = 64;
pub(super) const LINES: usize = 200;

pub enum Activity {
    Speech(String),
    Tool { name: String, detail: String },
    Check { command: String, failure: Option<String> },
}

#[derive(Default)]
pub struct Feed {
    /// The task's id; else the lane's name; else nothing.
    pub name: String,
    pub lines: VecDeque<Activity>,
    /// The size of the conversation, in tokens.
    pub context: Option<f64>,
    pub conversation: Option<Conversation>,
    /// Whether a call seems to be under way.
    pub is_open: bool,
    /// Its place among the feeds by first appearance.
    pub number: usize,
}

/// The one that was last heard from comes last.
#[derive(Default)]
pub struct Feeds {
    feeds: VecDeque<Feed>,
    count: usize,
}

impl Feeds {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Feed> {
        self.feeds.iter()
    }

    pub fn get(&self, name: &str) -> Option<&Feed> {
        self.iter().find(|feed| feed.name == name)
    }

    pub(super) fn close_all(&mut self) {
        self.feeds.iter_mut().for_each(|feed| feed.is_open = false);
    }

    pub(super) fn apply(&mut self, event: &Event) {
        if !matches!(event.kind.as_str(), "activity" | "check" | "conversation" | "usage") {
            return;
        }
        let named = |key: &str| label(event.data.get(key));
        let mut feed =
            self.take(named("task").or_else(|| Some(format!("lane {}", named("lane")?))).unwrap_or_default());
        feed.context = event.field("context").or(feed.context);
        feed.is_open = matches!(event.kind.as_str(), "activity" | "conversation");
        let line = match (event.kind.as_str(), named("tool")) {
            ("conversation", _) => {
                feed.conversation = Some(Conversation::of(event));
                None
            }
            ("activity", Some(name)) => Some(Activity::Tool { name, detail: named("text").unwrap_or_default() }),
            ("activity", None) => prose(event.data.get("text")).map(Activity::Speech),
            ("check", _) => {
                // The result takes the place of the line that announced the check.
                if matches!(feed.lines.back(), Some(Activity::Tool { name, .. }) if name == "check") {
                    feed.lines.pop_back();
                }
                let failure =
                    (event.field("ok") != Some(true)).then(|| named("failure").unwrap_or("failed".to_owned()));
                Some(Activity::Check { command: named("command").unwrap_or_default(), failure })
            }
            _ => None,
        };
        line.into_iter().for_each(|line| push(&mut feed.lines, line, LINES));
        push(&mut self.feeds, feed, MOST);
    }

    fn take(&mut self, name: String) -> Feed {
        let known = self.feeds.iter().rposition(|feed| feed.name == name).and_then(|at| self.feeds.remove(at));
        known.unwrap_or_else(|| {
            self.count += 1;
            Feed { name, number: self.count, ..Feed::default() }
        })
    }
}
