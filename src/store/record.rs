//! The journal's records. Changing their meaning needs a new [`VERSION`] and a migration.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{Error, kind};

pub const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
pub struct Record {
    pub time: f64,
    #[serde(flatten)]
    pub entry: Entry,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Entry {
    Start(Start),
    /// The run began or was resumed.
    Session(Session),
    StepBegun {
        key: String,
    },
    StepDone {
        key: String,
        value: Value,
    },
    StepForgotten {
        key: String,
    },
    /// Checkpoint values, saved together; null removes one.
    Values {
        values: Map<String, Value>,
    },
    /// The part of the run's result at `path`: object keys, and array positions from 1.
    Result {
        path: Vec<Value>,
        value: Value,
    },
    Question(Question),
    Answer {
        key: String,
        text: String,
    },
    Finish(Finish),
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Start {
    pub version: u32,
    pub run_id: String,
    pub workflow: String,
    /// What the run works on. A later run of the same workflow and subject continues or replaces this one.
    pub subject: Option<String>,
    /// The folder that `wf` was started in, from the project's root; `None` for the root itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_in: Option<String>,
    /// It leaves the checkout alone, so other runs may work at the same time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub beside: bool,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Session {
    /// A workflow's name, or its path relative to the project.
    pub script: String,
    /// The arguments that were given, as opposed to defaults.
    pub args: Map<String, Value>,
    pub sets: Vec<String>,
    /// The arguments as they were typed, for the error log.
    pub typed: String,
    /// The hash of every script on disk that the session could load.
    pub scripts: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub key: String,
    pub question: String,
    #[serde(default)]
    pub choices: Vec<String>,
    /// Whether an answer other than one of `choices` is taken.
    #[serde(default)]
    pub free_text: bool,
}

impl Question {
    /// The answer that `typed` stands for. Where only choices are taken, the start of one is enough.
    pub fn accept(&self, typed: &str) -> Result<String, Error> {
        let typed = typed.trim();
        let open = self.free_text || self.choices.is_empty();
        let lower = typed.to_lowercase();
        let mut begun = self.choices.iter().filter(|choice| choice.to_lowercase().starts_with(&lower));
        let exact = begun.clone().find(|choice| choice.to_lowercase() == lower);
        match (exact, begun.next(), begun.next()) {
            _ if typed.is_empty() => Err(Error::new(kind::USAGE, "the answer is empty").hint(self.how_to_answer())),
            (Some(choice), ..) => Ok(choice.clone()),
            _ if open => Ok(typed.to_owned()),
            (None, Some(choice), None) => Ok(choice.clone()),
            _ => {
                Err(Error::new(kind::USAGE, format!("`{typed}` is not one of the choices")).hint(self.how_to_answer()))
            }
        }
    }

    pub fn how_to_answer(&self) -> String {
        match (self.choices.join(", "), self.free_text) {
            (choices, _) if choices.is_empty() => "answer in your own words".to_owned(),
            (choices, true) => format!("answer in your own words, or with one of: {choices}"),
            (choices, false) => format!("answer with one of: {choices}"),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Running,
    Interrupted,
    Paused,
    Failed,
    Done,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Interrupted => "interrupted",
            Self::Paused => "paused",
            Self::Failed => "failed",
            Self::Done => "done",
        }
    }

    /// What a sentence says of a run, such as `is paused`.
    pub(crate) fn predicate(self) -> String {
        if self == Self::Failed { "has failed".to_owned() } else { format!("is {}", self.name()) }
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Finish {
    pub status: Status,
    pub reason: String,
    pub error: Option<Error>,
    /// What a person would type after a run that is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

impl Finish {
    pub fn new(error: Option<Error>) -> Self {
        let (status, usual_reason) = match error.as_ref().map(|error| (error.kind.as_str(), error.reason.as_deref())) {
            None => (Status::Done, "completion"),
            Some((kind::PAUSED, _)) => (Status::Paused, "needs_input"),
            Some((kind::CANCELLED, _) | (_, Some("user_abort"))) => (Status::Interrupted, "user_abort"),
            Some(_) => (Status::Failed, "error"),
        };
        let reason = error.as_ref().and_then(|error| error.reason.clone()).unwrap_or_else(|| usual_reason.to_owned());
        Self { status, reason, error, next: None }
    }
}
