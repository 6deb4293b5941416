//! `wf.json`, `wf.yaml` and `wf.markdown`.

use mlua::{Lua, LuaString, Table, Value};
use serde::Deserialize;

use super::Module;
use crate::error::{Error, Result, kind};
use crate::lua::Host;
use crate::lua::convert::{self, from_json, to_json};
use crate::lua::decode::{decode_text, unmetered};
use crate::report::markup::inline;
use crate::{markdown, schema, yaml};

pub(super) fn register(wf: &Module<'_>) -> mlua::Result<()> {
    let json = wf.child("json")?;
    json.function("encode", encode)?.function("decode", decode)?.function("array", array)?;
    json.function("problems", problems)?;
    json.table.set("null", convert::NULL)?;
    wf.child("yaml")?.function("decode", decode_yaml)?;
    wf.child("markdown")?.function("outline", outline)?.function("escape", |_, _, text: String| Ok(inline(&text)))?;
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
    let invalid = |cause: &dyn std::fmt::Display| Error::new(kind::JSON, format!("invalid JSON: {cause}"));
    let bytes = text.as_bytes();
    let text = str::from_utf8(&bytes).map_err(|cause| invalid(&cause))?;
    decode_text(lua, text.trim_start_matches('\u{feff}'))?.map_err(|cause| invalid(&cause))
}

fn problems(lua: &Lua, _: &Host, (text, schema): (LuaString, Value)) -> Result<Value> {
    convert::to_lua(lua, schema::problems(&text.to_string_lossy(), &to_json(lua, &schema)?)?)
}

fn array(lua: &Lua, _: &Host, list: Option<Table>) -> Result<Table> {
    let list = list.map_or_else(|| lua.create_table(), Ok)?;
    list.set_metatable(Some(convert::array_mark(lua)?))?;
    Ok(list)
}

fn outline(lua: &Lua, host: &Host, text: LuaString) -> Result<Table> {
    let blocks = array(lua, host, None)?;
    for block in markdown::outline(&text.to_str()?) {
        blocks.raw_push(unmetered(lua, || block_table(lua, block))?)?;
    }
    Ok(blocks)
}

/// By hand, since a long plan has thousands and the way through JSON would build each twice.
fn block_table(lua: &Lua, block: markdown::Block) -> mlua::Result<Table> {
    let table = lua.create_table_with_capacity(0, 8)?;
    table.raw_set("kind", block.kind)?;
    table.raw_set("text", block.text)?;
    block.info.map(|info| table.raw_set("info", info)).transpose()?;
    block.quoted.then(|| table.raw_set("quoted", true)).transpose()?;
    let always = [("line", block.line), ("from", block.from), ("to", block.to), ("depth", block.depth)];
    let sometimes = [("text_from", block.text_from), ("text_to", block.text_to), ("level", block.level)];
    for (name, number) in always.into_iter().chain(sometimes.into_iter().filter_map(|(name, n)| Some((name, n?)))) {
        table.raw_set(name, number)?;
    }
    Ok(table)
}

fn decode_yaml(lua: &Lua, _: &Host, text: String) -> Result<Value> {
    let json = yaml::decode(&text).map_err(|cause| Error::new(kind::JSON, format!("invalid YAML: {cause}")))?;
    Ok(from_json(lua, &json)?)
}
