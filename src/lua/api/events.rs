//! `wf.emit`, `wf.log` and `wf.errors`: what a script tells the people who watch and who repair.

use std::collections::HashSet;
use std::path::PathBuf;

use mlua::{Function, Lua, LuaString, Table, Value};
use serde_json::Value as Json;

use super::Module;
use crate::error::{Error, Result, kind};
use crate::event::{Event, Level};
use crate::files;
use crate::lua::{Host, convert};
use crate::store::Failure;

pub(super) fn register(wf: &Module<'_>) -> mlua::Result<()> {
    wf.function("suggest", |_, host, next: String| {
        host.run_state()?.suggestion.replace(Some(next));
        Ok(())
    })?;
    wf.function("emit", emit)?;
    wf.function("log", |lua, host, (message, level): (LuaString, Value)| {
        host.emit(Event::log(read_level(lua, &level)?.unwrap_or_default(), message.to_string_lossy()))
    })?;
    wf.child("errors")?
        .function("record", record)?
        .function("entries", entries)?
        .file_function("plan_fix", plan_fix)?
        .file_function("resolve", resolve)?;
    Ok(())
}

fn read_level(lua: &Lua, level: &Value) -> Result<Option<Level>> {
    if level.is_nil() { Ok(None) } else { convert::options(lua, "level", level) }
}

fn emit(lua: &Lua, host: &Host, (kind, fields): (String, Option<Table>)) -> Result<()> {
    let mut event = Event::new(&kind, Level::Info, None);
    if let Some(fields) = fields {
        event.level = read_level(lua, &fields.get("level")?)?.unwrap_or_default();
        event.message = fields.get::<Option<LuaString>>("message")?.map(|message| message.to_string_lossy());
        for pair in fields.pairs::<String, Value>() {
            let (name, value) = pair.map_err(|_| Error::new(kind::API, "wf.emit: the fields need names"))?;
            if name != "level" && name != "message" {
                event.data.insert(name, convert::to_json(lua, &value)?);
            }
        }
    }
    host.emit(event)
}

fn record(lua: &Lua, host: &Host, failure: Value) -> Result<()> {
    let mut failure: Failure = convert::options(lua, "wf.errors.record", &failure)?;
    let place = crate::lua::error::locate(lua, Error::new(kind::API, ""));
    failure.stack = place.traceback.lines().map(str::to_owned).collect();
    let run_state = host.run_state()?;
    if run_state.dir.is_none() {
        return Ok(());
    }
    host.project.error_log().append(&run_state.journal.borrow().history, &failure)
}

fn other_log(host: &Host, path: Option<String>) -> Result<Option<PathBuf>> {
    path.map(|path| host.confine(&path)).transpose()
}

/// An iterator, since a full log with its rotated files would not fit in a script's memory.
fn entries(lua: &Lua, host: &Host, path: Option<String>) -> Result<Function> {
    let mut lines = host.project.error_log().read(other_log(host, path)?.as_deref())?;
    Ok(lua.create_function_mut(move |lua, ()| {
        let (key, fields) = lines.next().unzip();
        let field = |(name, json): (String, Json)| {
            Ok((name, if json.is_null() { convert::NULL } else { convert::from_json(lua, &json)? }))
        };
        let entry = fields
            .flatten()
            .map(|fields| lua.create_table_from(fields.into_iter().map(field).collect::<mlua::Result<Vec<_>>>()?));
        Ok((key, entry.transpose()?))
    })?)
}

fn plan_fix(_: &Lua, host: &Host, (plan, keys, path): (String, Vec<String>, Option<String>)) -> Result<usize> {
    host.run_state()?;
    let keys = HashSet::from_iter(keys);
    host.project.error_log().plan_fix(other_log(host, path)?.as_deref(), &keys, &host.confine(&plan)?.to_string_lossy())
}

fn resolve(lua: &Lua, host: &Host, plan: String) -> Result<(usize, Value)> {
    host.run_state()?;
    let plan = host.confine(&plan)?;
    let is_built = |named: &str| files::resolve(&host.root().join(named)).is_ok_and(|named| named == plan);
    let changed = host.project.error_log().resolve(is_built)?;
    let paths: Vec<_> = changed.iter().map(|(path, _)| host.project.relative(path)).collect();
    Ok((changed.iter().map(|(_, count)| count).sum(), convert::to_lua(lua, paths)?))
}
