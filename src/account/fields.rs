//! The fields of an event. Any script may have written it, so a field of the wrong type counts as absent.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::{Map, Value};

use super::Extent;
use crate::event::Event;

const MOST_NAMES: usize = 50;
const LONGEST_PATH: usize = 4000;

#[derive(Clone, Copy)]
pub struct Fields<'a> {
    data: &'a Map<String, Value>,
    message: Option<&'a str>,
    pub extent: Extent,
}

impl<'a> Fields<'a> {
    pub fn of(event: &'a Event, extent: Extent) -> Self {
        Self { data: &event.data, message: event.message.as_deref(), extent }
    }

    pub fn message(self) -> Option<String> {
        self.message.map(|message| self.extent.text(message))
    }

    pub fn has(self, key: &str) -> bool {
        self.data.contains_key(key)
    }

    pub fn label(self, key: &str) -> Option<String> {
        Some(self.extent.label(&as_text(self.data.get(key)?)?))
    }

    pub fn labels(self, key: &str) -> Option<Vec<String>> {
        let items = self.data.get(key)?.as_array()?.iter().take(self.extent.limit(MOST_NAMES));
        Some(items.filter_map(as_text).map(|text| self.extent.label(&text)).collect())
    }

    pub fn text(self, key: &str) -> Option<String> {
        Some(self.extent.text(&as_text(self.data.get(key)?)?))
    }

    /// As it was given, so that it can be opened.
    pub fn path(self, key: &str) -> Option<PathBuf> {
        self.data.get(key)?.as_str().filter(|path| (1..LONGEST_PATH).contains(&path.len())).map(PathBuf::from)
    }

    pub fn number(self, key: &str) -> Option<f64> {
        self.data.get(key)?.as_f64()
    }

    pub fn count(self, key: &str) -> Option<usize> {
        self.number(key).map(|number| number as usize)
    }

    pub fn flag(self, key: &str) -> bool {
        self.data.get(key) == Some(&Value::Bool(true))
    }

    pub fn tables(self, key: &str) -> impl Iterator<Item = Self> {
        let items = self.data.get(key).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(Value::as_object).map(move |data| Self { data, ..self })
    }
}

fn as_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}
