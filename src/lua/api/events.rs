//! `wf.emit`, `wf.log` and `wf.errors`: what a script tells the people who watch and who repair.

use mlua::{Lua, LuaString, Table, Value};

use super::Module;
use crate::error::{Error, Result, kind};
use crate::event::{Event, Level};
use crate::lua::{Host, convert};
use crate::store::Failure;

pub(super) fn register(wf: &Module<'_>) -> mlua::Result<()> {
    wf.function("emit", emit)?;
    wf.function("log", |lua, host, (message, level): (LuaString, Value)| {
        host.emit(&Event::log(read_level(lua, &level)?.unwrap_or_default(), message.to_string_lossy()))
    })?;
    wf.child("errors")?.function("record", record)?;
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
    host.emit(&event)
}

fn record(lua: &Lua, host: &Host, failure: Value) -> Result<()> {
    let mut failure: Failure = convert::options(lua, "wf.errors.record", &failure)?;
    let place = crate::lua::error::locate(lua, Error::new(kind::API, ""));
    failure.stack = place.traceback.lines().map(str::to_owned).collect();
    let workspace = host.workspace()?;
    if workspace.dir.is_none() {
        return Ok(());
    }
    host.project.error_log().append(&workspace.journal.borrow().history, &failure)
}
