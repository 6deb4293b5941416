//! The natives behind `wf.parallel`, `wf.scope`, `wf.signal`, `wf.meanwhile`, and what people ask of a run or tell it.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures_util::StreamExt;
use mlua::{Function, Lua, LuaString, UserData, UserDataRef};
use tokio::sync::Notify;

use super::Module;
use crate::error::{Error, Result, kind};
use crate::lua::convert::to_lua;
use crate::lua::{Host, cancellation, scope};

/// In real time, even under a test's clock, since it is people and programs that are waited for.
const TICK: Duration = Duration::from_millis(200);

/// Names, in the registry, the function that was given to `kernel.after_each_wait`.
const AFTER_WAIT: &str = "wf.after_each_wait";

struct Signal(Rc<Notify>);

impl UserData for Signal {}

pub(super) fn register(wf: &Module<'_>, kernel: &Module<'_>) -> mlua::Result<()> {
    wf.function("pause_requested", |_, host, ()| Ok(pause_requested(host)))?;
    wf.function("messages", |lua, host, ()| {
        to_lua(lua, host.run_state()?.dir.as_ref().map(|dir| dir.mailbox().messages()).unwrap_or_default())
    })?;
    kernel
        .async_function("run_branches", run_branches)?
        .function("name_scope", |_, _, name: Option<LuaString>| {
            scope::set_name(name.map(|name| name.to_string_lossy()));
            Ok(())
        })?
        .function("after_each_wait", |lua, _, function: Function| {
            Ok(lua.set_named_registry_value(AFTER_WAIT, function)?)
        })?
        .async_function("await_tick", |_, host, ()| async move {
            cancellation::wait(&host, async {
                tokio::time::sleep(TICK).await;
                Ok(())
            })
            .await
        })?
        .function("new_signal", |_, _, ()| Ok(Signal(Rc::default())))?
        .function("notify", |_, _, signal: UserDataRef<Signal>| {
            signal.0.notify_waiters();
            Ok(())
        })?
        .async_function("await_signal", |_, host, signal: UserDataRef<Signal>| async move {
            cancellation::wait(&host, async {
                signal.0.notified().await;
                Ok(())
            })
            .await
        })?;
    Ok(())
}

/// Tells the prelude that the calling branch goes on, since others may have run while it waited.
pub(super) fn end_wait(lua: &Lua) -> mlua::Result<()> {
    lua.named_registry_value::<Function>(AFTER_WAIT)?.call(())
}

fn pause_requested(host: &Host) -> bool {
    host.control.read_mail();
    host.control.pause.is_cancelled()
}

pub(super) fn paused_on_request() -> Error {
    Error::new(kind::PAUSED, "someone asked it to wait").reason("user_abort")
}

/// Raises if a person has asked the run to stop or to pause.
pub(super) fn obey_requests(host: &Host) -> Result<()> {
    let pause = pause_requested(host);
    cancellation::check()?;
    if pause { Err(paused_on_request()) } else { Ok(()) }
}

/// Calls `branch(1)` to `branch(count)`, `limit` at a time. One that returns true cancels the others.
async fn run_branches(_: Lua, _: Rc<Host>, (branch, count, limit): (Function, usize, usize)) -> Result<()> {
    cancellation::check()?;
    let cancel = cancellation::child_token();
    let failure = RefCell::new(None);
    let run = async |index: usize| {
        if cancel.is_cancelled() {
            return;
        }
        let outcome = cancellation::within(cancel.clone(), scope::track(branch.call_async::<bool>(index))).await;
        if outcome.map_err(|error| failure.replace(Some(error))).unwrap_or(true) {
            cancel.cancel();
        }
    };
    futures_util::stream::iter(1..=count).for_each_concurrent(limit, run).await;
    cancellation::check()?;
    failure.into_inner().map_or(Ok(()), |error| Err(error.into()))
}
