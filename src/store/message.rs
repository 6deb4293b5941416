//! What a person has to say to a run's agents.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, kind};
use crate::{clock, text};

const VERSION: u32 = 1;
const LONGEST: usize = 8000;

#[derive(Deserialize, Serialize)]
pub struct Message {
    version: u32,
    /// Later messages sort after earlier ones.
    pub id: String,
    pub text: String,
    /// The one phase or task that it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
}

impl Message {
    pub fn new(typed: &str, task: Option<String>) -> Result<Self> {
        let text = text::printable(&typed.replace("\r\n", "\n")).trim().to_owned();
        if text.is_empty() {
            return Err(Error::new(kind::USAGE, "the message is empty").hint("say what the agent should know"));
        }
        if text.len() > LONGEST {
            return Err(Error::new(
                kind::USAGE,
                format!("the message has {} bytes, and {LONGEST} is the most", text.len()),
            )
            .hint("put it in a file, and tell the agent to read that"));
        }
        let id = format!("{:020.0}-{}", clock::now() * 1e6, std::process::id());
        Ok(Self { version: VERSION, id, text, task })
    }

    /// `None` for what this wf cannot read.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok().filter(|message: &Self| message.version <= VERSION)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_version_is_read_and_a_later_one_is_not() {
        let stored = r#"{"version":1,"id":"00001767304800250000-41","text":"Use tabs","task":"2"}"#;
        let message = Message::parse(stored.as_bytes()).unwrap();
        assert_eq!((message.text.as_str(), message.task.as_deref()), ("Use tabs", Some("2")));
        assert!(Message::parse(stored.replace(":1,", ":2,").as_bytes()).is_none());
    }
}
