//! The event stream: what a run tells the people who watch it.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{IoContext, Result};
use crate::store::{Finish, Question};
use crate::{clock, files};

const VERSION: u32 = 1;
/// Readers pass over a longer line.
const LONGEST_LINE: usize = 16 << 20;

/// How much an event's message matters, least first.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Shown with `--verbose`.
    Detail,
    /// Soon outdated: on a terminal the next message replaces it.
    Progress,
    #[default]
    Info,
    Warn,
    /// What the user asked for, shown even with `--quiet`.
    Output,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Event {
    pub version: u32,
    pub time: f64,
    #[serde(rename = "type")]
    pub kind: String,
    pub level: Level,
    /// The name of the `wf.call` that it came from; `None` for the run itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub data: Map<String, Value>,
}

impl Event {
    pub fn new(kind: &str, level: Level, message: Option<String>) -> Self {
        Self {
            version: VERSION,
            time: clock::now(),
            kind: kind.to_owned(),
            level,
            scope: None,
            message,
            data: Map::new(),
        }
    }

    pub fn log(level: Level, message: impl Into<String>) -> Self {
        Self::new("log", level, Some(message.into()))
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.data.insert(key.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// A field of the data, if it is there and has that shape. Any script may emit any event.
    pub fn field<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.data.get(key)?).ok()
    }

    /// How the session ended, if this says so.
    pub fn finish(&self) -> Option<Finish> {
        serde_json::from_value((self.kind == "finished").then(|| self.data.clone())?.into()).ok()
    }

    pub fn question(&self) -> Option<Question> {
        self.field("question").filter(|_| self.kind == "question")
    }
}

/// Appends to a stream. It never syncs and never waits for a reader.
pub struct Writer {
    file: File,
    path: PathBuf,
}

impl Writer {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { file: files::open_lines(path)?, path: path.to_owned() })
    }

    pub fn write(&self, event: &Event) -> Result<()> {
        (&self.file).write_all(&files::json_line(event)).during("write", &self.path)
    }
}

/// Follows a stream that may still be growing.
pub struct Reader {
    file: BufReader<File>,
    line: Vec<u8>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { file: BufReader::new(File::open(path).during("read", path)?), line: Vec::new() })
    }

    /// Passes over everything written so far.
    pub fn skip_to_end(mut self) -> Self {
        // Failing to seek only means that earlier events are shown again.
        let _ = std::io::Seek::seek(&mut self.file, std::io::SeekFrom::End(0));
        self
    }
}

/// Yields `None` at the present end of the stream, and more events if it is asked again later.
impl Iterator for Reader {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        loop {
            let room = LONGEST_LINE - self.line.len();
            (&mut self.file).take(room as u64).read_until(b'\n', &mut self.line).ok()?;
            if !self.line.ends_with(b"\n") && self.line.len() < LONGEST_LINE {
                return None;
            }
            // A line that a crash cut short is passed over, and so is each piece of one that is too long.
            if let Ok(event) = serde_json::from_slice(&std::mem::take(&mut self.line)) {
                return Some(event);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_waits_for_the_rest_of_a_line_and_passes_over_bad_ones() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut reader = Reader::open(file.path()).unwrap();
        let event = Event::log(Level::Info, "whole");
        let line = files::json_line(&event);
        file.write_all(&[b"{\"cut\n", &vec![b'x'; LONGEST_LINE + 9][..], b"\n", &line[..10]].concat()).unwrap();
        assert_eq!(reader.next(), None);
        file.write_all(&line[10..]).unwrap();
        assert_eq!(reader.collect::<Vec<_>>(), [event]);
    }
}
