//! What agents say and do, kept apart by what they work on.

use std::collections::VecDeque;

use super::fields::Fields;
use super::{Conversation, Extent};
use crate::event::Event;

pub(super) const MOST: usize = 64;
pub(super) const LINES: usize = 200;

pub enum Activity {
    Speech(String),
    Tool { name: String, detail: String },
    Check { command: String, failure: Option<String> },
}

#[derive(Default)]
pub struct Feed {
    pub scope: Option<String>,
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

impl Feed {
    /// `task` is an id, alone or after its scope and a `/`.
    fn is_about(&self, task: &str) -> bool {
        task == self.name || self.scope.as_ref().is_some_and(|scope| task == format!("{scope}/{}", self.name))
    }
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

    pub fn get(&self, scope: Option<&str>, name: &str) -> Option<&Feed> {
        self.iter().find(|feed| feed.scope.as_deref() == scope && feed.name == name)
    }

    /// The conversation that was last heard from, among those about `task` if there is one.
    pub fn conversation(&self, task: Option<&str>) -> Option<&Conversation> {
        let mut feeds = self.iter().rev().filter(|feed| task.is_none_or(|task| feed.is_about(task)));
        feeds.find_map(|feed| feed.conversation.as_ref())
    }

    pub(super) fn close_all(&mut self) {
        self.feeds.iter_mut().for_each(|feed| feed.is_open = false);
    }

    pub(super) fn apply(&mut self, event: &Event) {
        if !matches!(event.kind.as_str(), "activity" | "check" | "conversation" | "usage") {
            return;
        }
        // Only a screen shows feeds.
        let fields = Fields::of(event, Extent::Screen);
        let name = fields.label("task").or_else(|| Some(format!("lane {}", fields.label("lane")?)));
        let scope = event.scope.as_deref().map(|scope| fields.extent.label(scope));
        let mut feed = self.take(scope, name.unwrap_or_default());
        feed.context = fields.number("context").or(feed.context);
        feed.is_open = matches!(event.kind.as_str(), "activity" | "conversation");
        let line = match (event.kind.as_str(), fields.label("tool")) {
            ("conversation", _) => {
                feed.conversation = Some(Conversation::of(event, fields));
                None
            }
            ("activity", Some(name)) => Some(Activity::Tool { name, detail: fields.label("text").unwrap_or_default() }),
            ("activity", None) => fields.text("text").map(Activity::Speech),
            ("check", _) => {
                // The result takes the place of the line that announced the check.
                if matches!(feed.lines.back(), Some(Activity::Tool { name, .. }) if name == "check") {
                    feed.lines.pop_back();
                }
                let failure = (!fields.flag("ok")).then(|| fields.label("failure").unwrap_or("failed".to_owned()));
                Some(Activity::Check { command: fields.label("command").unwrap_or_default(), failure })
            }
            _ => None,
        };
        if let Some(line) = line {
            fields.extent.push(&mut feed.lines, line, LINES);
        }
        fields.extent.push(&mut self.feeds, feed, MOST);
    }

    fn take(&mut self, scope: Option<String>, name: String) -> Feed {
        let position = self.feeds.iter().rposition(|feed| feed.scope == scope && feed.name == name);
        let known = position.and_then(|at| self.feeds.remove(at));
        known.unwrap_or_else(|| {
            self.count += 1;
            Feed { scope, name, number: self.count, ..Feed::default() }
        })
    }
}
