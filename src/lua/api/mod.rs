//! The native functions. Each module adds its own to `wf` (public) or to `kernel` (for the prelude alone).

mod data;
mod events;
mod exec;
mod fs;
mod journal;
mod loader;
mod mcp;
mod recorder;
mod tasks;
mod template;
mod text;
mod time;
mod trees;

use std::rc::Rc;

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, Table};

pub use self::time::Seconds;
use super::Host;
use crate::error::Result;

/// Returns the tables `wf` and `kernel`.
pub fn register(lua: &Lua, host: &Rc<Host>) -> mlua::Result<(Table, Table)> {
    let wf = Module::new(lua, host, lua.create_table()?);
    let kernel = Module::new(lua, host, lua.create_table()?);
    wf.table.set("version", env!("CARGO_PKG_VERSION"))?;
    data::register(&wf)?;
    events::register(&wf)?;
    exec::register(&wf, &kernel)?;
    fs::register(&wf.child("fs")?)?;
    journal::register(&wf, &kernel)?;
    loader::register(&kernel)?;
    mcp::register(&kernel)?;
    recorder::register(&kernel)?;
    tasks::register(&wf, &kernel)?;
    template::register(&wf, &kernel)?;
    text::register(&wf)?;
    time::register(&wf)?;
    trees::register(&wf, &kernel)?;
    Ok((wf.table, kernel.table))
}

/// A Lua table that is being filled with functions of the host.
pub struct Module<'a> {
    lua: &'a Lua,
    host: &'a Rc<Host>,
    table: Table,
}

impl<'a> Module<'a> {
    pub(super) fn new(lua: &'a Lua, host: &'a Rc<Host>, table: Table) -> Self {
        Self { lua, host, table }
    }

    fn child(&self, name: &str) -> mlua::Result<Self> {
        let table = self.lua.create_table()?;
        self.table.set(name, &table)?;
        Ok(Self { table, ..*self })
    }

    pub fn function<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&Lua, &Host, A) -> Result<R> + 'static,
    ) -> mlua::Result<&Self> {
        let host = Rc::clone(self.host);
        self.table.set(name, self.lua.create_function(move |lua, args| Ok(function(lua, &host, args)?))?)?;
        Ok(self)
    }

    /// For a function whose time depends on the disk, and so does not count as the script's computing.
    fn file_function<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&Lua, &Host, A) -> Result<R> + 'static,
    ) -> mlua::Result<&Self> {
        self.function(name, move |lua, host, args| host.control.uncounted(|| function(lua, host, args)))
    }

    pub fn async_function<A: FromLuaMulti, R: IntoLuaMulti, F: Future<Output = Result<R>> + 'static>(
        &self,
        name: &str,
        function: impl Fn(Lua, Rc<Host>, A) -> F + 'static,
    ) -> mlua::Result<&Self> {
        let host = Rc::clone(self.host);
        let function = self.lua.create_async_function(move |lua, args| {
            let future = function(lua.clone(), Rc::clone(&host), args);
            async move {
                let outcome = future.await;
                tasks::end_wait(&lua)?;
                Ok(outcome?)
            }
        })?;
        self.table.set(name, function)?;
        Ok(self)
    }
}
