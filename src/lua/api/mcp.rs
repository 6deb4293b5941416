//! The natives that serve tools to an agent, and that make a directory for the files which configure it.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::rc::Rc;

use mlua::{AnyUserData, Lua, LuaString, UserData, UserDataRefMut, Value};
use tempfile::TempDir;

use super::Module;
use crate::error::{Error, IoContext, Result, kind};
use crate::lua::{Host, cancellation, convert};
use crate::mcp::{BRIDGE_COMMAND, Call, Server};

struct Serving {
    server: Server,
    unanswered: Option<Call>,
}

impl UserData for Serving {}

struct Temporary(TempDir);

impl UserData for Temporary {}

pub(super) fn register(kernel: &Module<'_>) -> mlua::Result<()> {
    kernel
        .function("serve_tools", serve_tools)?
        .async_function("next_tool_call", next_tool_call)?
        .async_function("await_abandonment", await_abandonment)?
        .function("answer_tool_call", answer_tool_call)?
        .function("temporary_directory", temporary_directory)?
        .function("release", |_, _, resource: AnyUserData| Ok(resource.destroy()?))?;
    Ok(())
}

/// Returns the server and the arguments with which `wf` reaches it.
fn serve_tools(lua: &Lua, host: &Host, tools: Value) -> Result<(Serving, &'static str, PathBuf)> {
    host.run_state()?;
    let server = Server::start(convert::options(lua, "wf.mcp.serve", &tools)?)?;
    let socket = server.socket.clone();
    Ok((Serving { server, unanswered: None }, BRIDGE_COMMAND, socket))
}

/// Returns the tool's name and its input.
async fn next_tool_call(lua: Lua, host: Rc<Host>, mut serving: UserDataRefMut<Serving>) -> Result<(String, Value)> {
    let closed = || Error::new(kind::STATE, "the socket that serves tools to the agent has failed");
    let call = cancellation::wait(&host, async { serving.server.next_call().await.ok_or_else(closed) }).await?;
    let call = serving.unanswered.insert(call);
    Ok((call.name.clone(), convert::to_lua(&lua, &call.input)?))
}

async fn await_abandonment(_: Lua, host: Rc<Host>, mut serving: UserDataRefMut<Serving>) -> Result<()> {
    let Some(call) = &mut serving.unanswered else { return Ok(()) };
    cancellation::wait(&host, async {
        call.abandoned().await;
        Ok(())
    })
    .await
}

fn answer_tool_call(
    _: &Lua,
    _: &Host,
    (mut serving, ok, text): (UserDataRefMut<Serving>, bool, LuaString),
) -> Result<()> {
    if let Some(call) = serving.unanswered.take() {
        call.answer(ok, text.to_string_lossy());
    }
    Ok(())
}

/// It is inside the run's directory if there is one, so that what a kill leaves behind goes with the run.
fn temporary_directory(_: &Lua, host: &Host, (): ()) -> Result<(PathBuf, Temporary)> {
    let parent = host.run_state()?.dir.as_ref().map_or_else(std::env::temp_dir, |dir| dir.path.clone());
    let directory = tempfile::Builder::new()
        .prefix("wf-temporary-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(&parent)
        .map(Temporary)
        .during("create a directory in", &parent)?;
    host.allow(directory.0.path());
    Ok((directory.0.path().to_owned(), directory))
}
