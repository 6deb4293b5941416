//! One output stream of a child, in bounded memory: all of it on disk, its end in memory, its lines as they come.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use crate::error::{IoContext, Result};

/// A longer line is kept in the log but not handed to the script.
pub const LINE_LIMIT: usize = 4 << 20;

#[derive(Debug, PartialEq)]
pub enum Line {
    Text(String),
    TooLong,
}

pub struct Output {
    log_path: Option<PathBuf>,
    log: Option<File>,
    tail: VecDeque<u8>,
    keep: usize,
    pub truncated: bool,
    /// `None` when nobody wants lines.
    lines: Option<Lines>,
}

impl Output {
    pub fn new(log_path: Option<PathBuf>, keep: usize, split_lines: bool) -> Self {
        Self {
            log_path,
            log: None,
            tail: VecDeque::new(),
            keep,
            truncated: false,
            lines: split_lines.then(Lines::default),
        }
    }

    /// Creates the log now, rather than with the first byte.
    pub fn open_log(&mut self) -> Result<()> {
        if let (Some(path), None) = (&self.log_path, &self.log) {
            self.log = Some(File::create(path).during("write", path)?);
        }
        Ok(())
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.open_log()?;
        if let (Some(path), Some(log)) = (&self.log_path, &mut self.log) {
            log.write_all(bytes).during("write", path)?;
        }
        let excess = (self.tail.len() + bytes.len()).saturating_sub(self.keep);
        let from_tail = excess.min(self.tail.len());
        self.truncated |= excess > 0;
        self.tail.drain(..from_tail);
        self.tail.extend(&bytes[excess - from_tail..]);
        if let Some(lines) = &mut self.lines {
            lines.push(bytes);
        }
        Ok(())
    }

    /// Ends a last line that has no line feed.
    pub fn close(&mut self) {
        if let Some(lines) = self.lines.as_mut().filter(|lines| lines.too_long || !lines.current.is_empty()) {
            lines.end_line();
        }
    }

    pub fn take_lines(&mut self) -> Vec<Line> {
        self.lines.as_mut().map(|lines| std::mem::take(&mut lines.complete)).unwrap_or_default()
    }

    pub fn take_text(&mut self) -> String {
        decode(std::mem::take(&mut self.tail).into())
    }
}

#[derive(Default)]
struct Lines {
    complete: Vec<Line>,
    current: Vec<u8>,
    too_long: bool,
}

impl Lines {
    fn push(&mut self, bytes: &[u8]) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            self.extend(&bytes[start..end]);
            self.end_line();
            start = end + 1;
        }
        self.extend(&bytes[start..]);
    }

    fn extend(&mut self, bytes: &[u8]) {
        self.too_long |= self.current.len() + bytes.len() > LINE_LIMIT;
        if self.too_long {
            self.current = Vec::new();
        } else {
            self.current.extend_from_slice(bytes);
        }
    }

    fn end_line(&mut self) {
        let mut line = std::mem::take(&mut self.current);
        line.pop_if(|byte| *byte == b'\r');
        self.complete.push(if std::mem::take(&mut self.too_long) { Line::TooLong } else { Line::Text(decode(line)) });
    }
}

fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_do_not_depend_on_how_the_bytes_arrive() {
        let bytes = b"one\r\n\ntw\xc3\xa9\xff\nlast";
        for size in 1..=bytes.len() {
            let mut output = Output::new(None, 6, true);
            bytes.chunks(size).for_each(|chunk| output.push(chunk).unwrap());
            output.close();
            assert_eq!(output.take_lines(), ["one", "", "twé\u{fffd}", "last"].map(|text| Line::Text(text.into())));
            assert_eq!((output.take_text().as_str(), output.truncated), ("\u{fffd}\nlast", true));
        }
    }
}
