//! JSON to Lua values in one pass, with no tree in between: an agent's output all comes this way.

use std::cell::Cell;
use std::fmt;

use mlua::{Lua, Table, Value};
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::convert::{NULL, array_mark};

/// `null` becomes `nil`, except inside an array, where it would cut the list short.
#[derive(Clone, Copy)]
struct Decoder<'a> {
    lua: &'a Lua,
    array_mark: &'a Table,
    /// serde can pass on only a message, but running out of memory must stay what it is.
    failure: &'a Cell<Option<mlua::Error>>,
}

/// The outer error is Lua's, and the inner one the JSON's.
pub fn decode<'de, D: Deserializer<'de>>(lua: &Lua, json: D) -> mlua::Result<Result<Value, D::Error>> {
    let failure = Cell::new(None);
    let decoded = Decoder { lua, array_mark: &array_mark(lua)?, failure: &failure }.deserialize(json);
    failure.take().map_or(Ok(decoded), Err)
}

/// Like [`decode`], for a text that must hold one value and nothing more.
pub fn decode_text(lua: &Lua, text: &str) -> mlua::Result<serde_json::Result<Value>> {
    const SMALL: usize = 256 << 10;
    let mut json = serde_json::Deserializer::from_str(text);
    let decoded = if text.len() <= SMALL { unmetered(lua, || decode(lua, &mut json)) } else { decode(lua, &mut json) };
    Ok(decoded?.and_then(|value| json.end().map(|()| value)))
}

/// The object or array on a line; `None` for any other line.
pub fn decode_line(lua: &Lua, line: &str) -> mlua::Result<Option<Value>> {
    Ok(decode_text(lua, line)?.ok().filter(Value::is_table))
}

/// Lifts the limit on memory while `build` makes a value of bounded size; the next allocation after it is held to the
/// limit again. Under a limit, mlua makes a protected call for every string and field.
pub fn unmetered<T>(lua: &Lua, build: impl FnOnce() -> mlua::Result<T>) -> mlua::Result<T> {
    let limit = lua.set_memory_limit(0)?;
    let built = build();
    lua.set_memory_limit(limit)?;
    built
}

impl Decoder<'_> {
    fn check<T, E: de::Error>(self, outcome: mlua::Result<T>) -> Result<T, E> {
        outcome.map_err(|failure| {
            self.failure.set(Some(failure));
            E::custom("Lua failed")
        })
    }
}

impl<'de> DeserializeSeed<'de> for Decoder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Decoder<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Nil)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Boolean(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Integer(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(i64::try_from(number).map_or(Value::Number(number as f64), Value::Integer))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Number(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.check(self.lua.create_string(text).map(Value::String))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let table = self.check(self.lua.create_table_with_capacity(items.size_hint().unwrap_or(1), 0))?;
        while let Some(item) = items.next_element_seed(self)? {
            self.check(table.raw_push(if item.is_nil() { NULL } else { item }))?;
        }
        self.check(table.set_metatable(Some(self.array_mark.clone())))?;
        Ok(Value::Table(table))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let table = self.check(self.lua.create_table_with_capacity(0, fields.size_hint().unwrap_or(2)))?;
        while let Some((name, value)) = fields.next_entry_seed(self, self)? {
            self.check(table.raw_set(name, value))?;
        }
        Ok(Value::Table(table))
    }
}
