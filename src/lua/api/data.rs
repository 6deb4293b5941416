//! `wf.json`, `wf.yaml` and `wf.markdown`.

use mlua::{Lua, LuaString, Table, Value};
use serde::Deserialize;

use super::Module;
use crate::error::{Error, Result, kind};
use crate::lua::Host;
use crate::lua::convert::{self, from_json, to_json, to_lua};
use crate::{markdown, yaml};

pub(super) fn register(wf: &Module<'_>) -> mlua::Result<()> {
    let json = wf.child("json")?;
    json.function("encode", encode)?.function("decode", decode)?.function("array", array)?;
    json.table.set("null", convert::NULL)?;
    wf.child("yaml")?.function("decode", decode_yaml)?;
    wf.child("markdown")?.function("outline", outline)?;
    Ok(())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EncodeOptions {
    #[serde(default)]
    pretty: bool,
}

fn encode(lua: &Lua, _: &Host, (value, options): (Value, Value)) -> Result<String> {
    let EncodeOptions { pretty } = convert::options(lua, "wf.json.encode", &options)?;
    let json = to_json(lua, &value)?;
    Ok(if pretty { format!("{json:#}") } else { json.to_string() })
}

fn decode(lua: &Lua, _: &Host, text: LuaString) -> Result<Value> {
    let bytes = text.as_bytes();
    let json = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
        .map_err(|cause| Error::new(kind::JSON, format!("invalid JSON: {cause}")))?;
    Ok(from_json(lua, &json)?)
}

fn array(lua: &Lua, _: &Host, list: Option<Table>) -> Result<Table> {
    let list = list.map_or_else(|| lua.create_table(), Ok)?;
    list.set_metatable(Some(convert::array_mark(lua)?))?;
    Ok(list)
}

fn outline(lua: &Lua, host: &Host, text: LuaString) -> Result<Table> {
    let blocks = array(lua, host, None)?;
    // One at a time: a long plan as one JSON tree would be the largest thing in memory.
    for block in markdown::outline(&text.to_str()?) {
        blocks.raw_push(to_lua(lua, block)?)?;
    }
    Ok(blocks)
}

fn decode_yaml(lua: &Lua, _: &Host, text: String) -> Result<Value> {
    let json = yaml::decode(&text).map_err(|cause| Error::new(kind::JSON, format!("invalid YAML: {cause}")))?;
    Ok(from_json(lua, &json)?)
}
