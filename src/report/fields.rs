//! The fields of an event. Any script may have written it, so a field of the wrong type counts as absent.

use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Map<String, Value>);

impl<'a> Fields<'a> {
    pub fn text(self, key: &str) -> Option<String> {
        self.0.get(key).and_then(text)
    }

    pub fn texts(self, key: &str) -> Vec<String> {
        self.items(key).filter_map(text).collect()
    }

    pub fn number(self, key: &str) -> Option<f64> {
        self.0.get(key)?.as_f64()
    }

    pub fn count(self, key: &str) -> Option<usize> {
        self.number(key).map(|number| number as usize)
    }

    pub fn flag(self, key: &str) -> bool {
        self.0.get(key) == Some(&Value::Bool(true))
    }

    pub fn table(self, key: &str) -> Option<Self> {
        self.0.get(key)?.as_object().map(Self)
    }

    pub fn tables(self, key: &str) -> impl Iterator<Item = Self> {
        self.items(key).filter_map(Value::as_object).map(Self)
    }

    fn items(self, key: &str) -> impl Iterator<Item = &'a Value> {
        self.0.get(key).and_then(Value::as_array).into_iter().flatten()
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
