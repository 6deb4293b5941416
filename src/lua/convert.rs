//! Lua values and JSON, strictly: whatever would lose data is an error that names the place.

use mlua::{LightUserData, Lua, Table, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::decode::{decode, unmetered};
use crate::error::{Error, Result, kind};
use crate::text;

/// Well under the 128 levels that serde_json will read back, with room for the record around a value.
const DEEPEST: usize = 100;
const ARRAY: &str = "wf.array";
pub const NULL: Value = Value::LightUserData(LightUserData(std::ptr::null_mut()));

/// The metatable that makes an empty table `[]`.
pub fn array_mark(lua: &Lua) -> mlua::Result<Table> {
    if let Some(mark) = lua.named_registry_value(ARRAY)? {
        return Ok(mark);
    }
    let mark = lua.create_table()?;
    lua.set_named_registry_value(ARRAY, &mark)?;
    Ok(mark)
}

pub fn to_json(lua: &Lua, value: &Value) -> Result<Json> {
    let mut encoder = Encoder { mark: array_mark(lua)?, depth: 0, path: Vec::new() };
    encoder.encode(value).map_err(|(problem, hint)| {
        let place: String = encoder.path.iter().rev().take(8).map(String::as_str).collect();
        Error::new(kind::JSON, format!("cannot store value{place} as JSON: {problem}")).hint(hint)
    })
}

type Problem = (String, &'static str);

struct Encoder {
    mark: Table,
    depth: usize,
    /// When encoding fails, the way from the culprit outwards.
    path: Vec<String>,
}

impl Encoder {
    fn encode(&mut self, value: &Value) -> Result<Json, Problem> {
        const EXACT: f64 = (1_u64 << 53) as f64;
        Ok(match value {
            Value::Nil => Json::Null,
            Value::LightUserData(_) if *value == NULL => Json::Null,
            Value::Boolean(flag) => (*flag).into(),
            Value::Integer(integer) => (*integer).into(),
            Value::Number(number) if !number.is_finite() => {
                return Err((format!("it is {number}"), "store a finite number"));
            }
            Value::Number(number) if number.fract() == 0.0 && number.abs() < EXACT => (*number as i64).into(),
            Value::Number(number) => (*number).into(),
            Value::String(text) => utf8(text)?.into(),
            Value::Table(table) => self.encode_table(table)?,
            other => {
                return Err((
                    format!("it is a {}", other.type_name()),
                    "store only tables, strings, numbers and booleans",
                ));
            }
        })
    }

    fn encode_table(&mut self, table: &Table) -> Result<Json, Problem> {
        if self.depth >= DEEPEST {
            return Err(("it contains itself, or is nested too deeply".to_owned(), "store a plain tree of values"));
        }
        let (mut items, mut fields) = (Vec::new(), serde_json::Map::new());
        for (key, value) in table.pairs::<Value, Value>().flatten() {
            match key {
                Value::Integer(position) => items.push((position, self.member(format_args!("[{position}]"), &value)?)),
                Value::String(name) => {
                    let name = utf8(&name)?;
                    let value = self.member(format_args!(".{name}"), &value)?;
                    fields.insert(name, value);
                }
                other => return Err((format!("it has a {} as a key", other.type_name()), "use strings as keys")),
            }
        }
        if items.is_empty() && !(fields.is_empty() && table.metatable().as_ref() == Some(&self.mark)) {
            return Ok(fields.into());
        }
        if let Some(name) = fields.keys().next() {
            return Err((format!("it mixes list items with the key `{name}`"), "put the list in a field of its own"));
        }
        items.sort_by_key(|(position, _)| *position);
        if let Some((expected, _)) = (1..).zip(&items).find(|(expected, (position, _))| expected != position) {
            return Err((
                format!("it is a list with no item {expected}"),
                "use strings as keys, or fill gaps with wf.json.null",
            ));
        }
        Ok(items.into_iter().map(|(_, item)| item).collect())
    }

    fn member(&mut self, segment: std::fmt::Arguments<'_>, value: &Value) -> Result<Json, Problem> {
        self.depth += 1;
        let json = self.encode(value).inspect_err(|_| self.path.push(segment.to_string()))?;
        self.depth -= 1;
        Ok(json)
    }
}

fn utf8(text: &mlua::LuaString) -> Result<String, Problem> {
    text.to_str()
        .map(|text| text.to_owned())
        .map_err(|_| ("it is not UTF-8 text".to_owned(), "store text, not raw bytes"))
}

pub fn from_json(lua: &Lua, json: &Json) -> mlua::Result<Value> {
    unmetered(lua, || decode(lua, json))?.map_err(mlua::Error::external)
}

pub fn to_lua(lua: &Lua, value: impl Serialize) -> Result<Value> {
    let json = serde_json::to_value(value).map_err(|cause| Error::new(kind::JSON, cause.to_string()))?;
    Ok(from_json(lua, &json)?)
}

/// Reads an options table. `T` should deny unknown fields, so that a misspelt option is an error.
pub fn options<T: DeserializeOwned>(lua: &Lua, function: &str, value: &Value) -> Result<T> {
    let invalid = |problem: String| Error::new(kind::API, format!("{function}: {problem}"));
    let json = match to_json(lua, value).map_err(|error| {
        invalid(error.message.replace("cannot store value", "cannot use options").replace(" as JSON", ""))
    })? {
        Json::Null => Json::Object(serde_json::Map::new()),
        json => json,
    };
    serde_path_to_error::deserialize(json).map_err(|cause| {
        let problem = cause.inner().to_string();
        match problem.strip_prefix("unknown field `").and_then(|rest| rest.split_once('`')) {
            Some((unknown, known)) => {
                let known: Vec<_> = known.split('`').skip(1).step_by(2).collect();
                let hint = text::did_you_mean(unknown, known.iter().copied())
                    .unwrap_or_else(|| format!("the options are {}", known.join(", ")));
                invalid(format!("unknown option `{unknown}`")).hint(hint)
            }
            None if cause.path().iter().len() == 0 => invalid(problem),
            None => invalid(format!("option `{}`: {problem}", cause.path())),
        }
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_json() -> impl Strategy<Value = Json> {
        let fraction = any::<i32>().prop_map(|whole| Json::from(f64::from(whole) + 0.25));
        let leaf = prop_oneof![
            any::<bool>().prop_map(Json::from),
            any::<i64>().prop_map(Json::from),
            fraction,
            "(?s).{0,6}".prop_map(Json::from)
        ];
        leaf.prop_recursive(4, 32, 4, |inner| {
            prop_oneof![
                prop::collection::vec(prop_oneof![inner.clone(), Just(Json::Null)], 0..4).prop_map(Json::from),
                prop::collection::btree_map(".{0,4}", inner, 0..4).prop_map(|fields| fields.into_iter().collect()),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn json_survives_a_trip_through_lua(json in any_json()) {
            let lua = Lua::new();
            prop_assert_eq!(to_json(&lua, &from_json(&lua, &json).unwrap()).unwrap(), json);
        }
    }
}
