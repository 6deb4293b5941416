//! How much of a stream is kept.

use std::collections::VecDeque;

use crate::text::printable;

const LABEL_CHARS: usize = 200;
pub(super) const TEXT_CHARS: usize = 4000;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Extent {
    /// Everything, as it was given. Whoever shows the text must escape it.
    Whole,
    /// A bounded amount however long the stream, and only text that a terminal can show.
    #[default]
    Screen,
}

impl Extent {
    /// A name, which on a screen takes one line.
    pub fn label(self, text: &str) -> String {
        match self {
            Self::Whole => text.to_owned(),
            Self::Screen => clip(text, LABEL_CHARS).replace('\n', " "),
        }
    }

    pub fn text(self, text: &str) -> String {
        match self {
            Self::Whole => text.to_owned(),
            Self::Screen => clip(text, TEXT_CHARS),
        }
    }

    /// How many items of a list are kept, given that a screen keeps `most`.
    pub fn limit(self, most: usize) -> usize {
        match self {
            Self::Whole => usize::MAX,
            Self::Screen => most,
        }
    }

    /// Appends, and returns the oldest item if that had to make room.
    pub fn push<T>(self, items: &mut VecDeque<T>, item: T, most: usize) -> Option<T> {
        let oldest = if items.len() >= self.limit(most) { items.pop_front() } else { None };
        items.push_back(item);
        oldest
    }
}

fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
    .replace('\t', "    ")
}
