//! The Lua state: its limits, its prelude, and the calls that Rust makes into it.

use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use mlua::debug::{Debug, DebugEvent};
use mlua::state::{GcGenParams, GcIncParams, GcMode};
use mlua::{Function, HookTriggers, Lua, LuaOptions, StdLib, Table, Value, VmState};
use serde::Serialize;
use serde_json::Value as Json;

use super::api::Module;
use super::harness::{self, LineHook};
use super::{Host, api, cancellation, convert, error, prelude, scope};
use crate::control::CLEANUP_TIME;
use crate::error::{Error, Result, kind};

const INSTRUCTIONS_PER_CHECK: u32 = 10_000;
/// At Lua's own limit there is no room left in which to find the line.
const DEEPEST_CALL: usize = 10_000;

/// Adds functions to the table `kernel`.
type Natives = fn(&Module<'_>) -> mlua::Result<()>;

pub struct Vm {
    lua: Lua,
    host: Rc<Host>,
    /// The prelude's own table, which scripts cannot reach.
    kernel: Table,
}

impl Vm {
    pub fn new(host: &Rc<Host>) -> Result<Self> {
        Self::create(host, None)
    }

    /// A state in which `require("test")` works, given the `natives` that it needs.
    pub fn for_tests(host: &Rc<Host>, natives: Natives) -> Result<Self> {
        Self::create(host, Some(natives))
    }

    fn create(host: &Rc<Host>, test_natives: Option<Natives>) -> Result<Self> {
        let libraries = StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::UTF8 | StdLib::COROUTINE;
        let lua = Lua::new_with(libraries, LuaOptions::default())?;
        let (wf, kernel) = api::register(&lua, host)?;
        kernel.set("api", &wf)?;
        lua.globals().set("wf", wf)?;
        if let Some(register) = test_natives {
            register(&Module::new(&lua, host, kernel.clone()))?;
        }
        for part in prelude::parts(test_natives.is_some()) {
            prelude::load(&lua, part)?.call::<()>(&kernel)?;
        }
        bound_garbage(&lua);
        let watched = Rc::clone(host);
        let line_hook = harness::current().map_or(Ok(None), |harness| harness.line_hook())?;
        let mut triggers = HookTriggers::new().every_nth_instruction(INSTRUCTIONS_PER_CHECK);
        triggers.every_line = line_hook.is_some();
        lua.set_global_hook(triggers, move |lua, debug| {
            if let Some(hook) = line_hook.as_ref().filter(|_| debug.event() == DebugEvent::Line) {
                report_line(hook, &watched, debug)?;
                return Ok(VmState::Continue);
            }
            let mut latch = watched.latch.borrow_mut();
            if latch.is_none() {
                *latch = watched.control.overrun(Duration::ZERO).map(|overrun| error::locate(lua, overrun));
            }
            let too_deep = || lua.inspect_stack(DEEPEST_CALL, |_| error::stack_overflow());
            latch.clone().or_else(too_deep).map_or(Ok(VmState::Continue), |error| Err(error.into()))
        })?;
        Ok(Self { lua, host: Rc::clone(host), kernel })
    }

    /// Calls the prelude's `kernel[name]`, until it returns or has had its time to clean up after a cancellation.
    pub async fn call(&self, name: &str, argument: impl Serialize) -> Result<Json> {
        let control = &self.host.control;
        let argument = convert::to_lua(&self.lua, argument)?;
        let (protect, function) = (self.kernel.get::<Function>("protect")?, self.kernel.get::<Function>(name)?);
        let call = scope::track(protect.call_async::<(bool, Value)>((function, argument)));
        let mut call = pin!(cancellation::within(control.cancel.clone(), call));
        let timed = std::future::poll_fn(|context| {
            control.begin_computing();
            let poll = call.as_mut().poll(context);
            control.end_computing();
            poll
        });
        let outcome = tokio::select! {
            biased;
            outcome = timed => outcome,
            () = async { control.cancel.cancelled().await; tokio::time::sleep(CLEANUP_TIME).await } => {
                self.host.latch.replace(Some(Error::cancelled()));
                Err(Error::cancelled().into())
            }
        };
        if let Some(error) = self.host.latch.borrow().clone() {
            return Err(error);
        }
        match outcome? {
            (true, value) => convert::to_json(&self.lua, &value),
            (false, raised) => Err(error::from_value(&self.lua, &raised)),
        }
    }

    /// Like [`Self::call`], for a call that loads scripts: whatever goes wrong in it is a fault of theirs.
    pub async fn call_loading(&self, name: &str, argument: impl Serialize) -> Result<Json> {
        self.call(name, argument).await.map_err(|mut error| {
            if !error.is_refusal() && error.kind != kind::CANCELLED {
                error.kind = kind::SCRIPT.to_owned();
            }
            error
        })
    }
}

fn report_line(hook: &LineHook, host: &Host, debug: &Debug<'_>) -> Result<()> {
    let source = debug.source().source;
    let chunk = source.as_deref().and_then(|source| source.strip_prefix('@'));
    chunk.zip(debug.current_line()).map_or(Ok(()), |(chunk, line)| hook(&host.scripts, chunk, line))
}

/// Most garbage dies young, and by default it may grow to the size of the live data.
fn bound_garbage(lua: &Lua) {
    // After a collection that freed little, the generational mode waits by this pause too.
    lua.gc_set_mode(GcMode::Incremental(GcIncParams::default().pause(130)));
    lua.gc_set_mode(GcMode::Generational(GcGenParams::default().minor_to_major(20).minor_multiplier(10)));
}
