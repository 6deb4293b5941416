//! The natives behind `wf test`. Only the VM of a test has them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mlua::{Lua, LuaString, UserData, UserDataRef, UserDataRefMut, Value};

use super::stand_in::{Caller, Switchboard};
use super::{Scratch, VirtualClock};
use crate::error::{IoContext, Result};
use crate::files;
use crate::lua::Host;
use crate::lua::natives::{Module, Seconds, decode_line, options, to_lua, wait};

impl UserData for Switchboard {}
impl UserData for Caller {}

pub(super) fn register(kernel: &Module<'_>) -> mlua::Result<()> {
    kernel
        .function("read_outside", |lua, _, path: PathBuf| {
            Ok(path
                .exists()
                .then(|| files::read(&path))
                .transpose()?
                .map(|bytes| lua.create_string(bytes))
                .transpose()?)
        })?
        .function("decode_line", |lua, _, line: String| Ok(decode_line(lua, &line)?))?
        .function("write_quickly", write_quickly)?
        .function("advance_clock", |lua, _, duration: Value| {
            let Seconds(duration) = options(lua, "a duration", &duration)?;
            VirtualClock::current().map_or(Ok(()), |clock| clock.advance(duration.as_secs_f64()))
        })?
        .function("set_clock", |_, _, time: f64| {
            VirtualClock::current().map_or(Ok(()), |clock| clock.advance(time - crate::clock::now()))
        })?
        .function("stand_in", |_, _, (name, is_command): (String, bool)| {
            Scratch::require()?.stand_in(&name, is_command)
        })?
        .function("open_switchboard", |_, _, ()| Switchboard::open(Scratch::require()?))?
        .async_function("next_call", next_call)?
        .function("answer_call", |_, _, (mut caller, script): (UserDataRefMut<Caller>, PathBuf)| {
            caller.answer(&script);
            Ok(())
        })?;
    Ok(())
}

/// A scratch file need not survive a crash. One that begins with `#!` is made executable.
fn write_quickly(_: &Lua, host: &Host, (path, text): (String, LuaString)) -> Result<()> {
    let (path, bytes) = (host.confine(&path)?, text.as_bytes());
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new("/")))?;
        fs::write(&path, &*bytes)?;
        if bytes.starts_with(b"#!") { fs::set_permissions(&path, Permissions::from_mode(0o755)) } else { Ok(()) }
    };
    write().during("write", &path)
}

async fn next_call(lua: Lua, host: Rc<Host>, switchboard: UserDataRef<Switchboard>) -> Result<(Value, Caller)> {
    let (call, caller) = wait(&host, switchboard.next()).await?;
    Ok((to_lua(&lua, call)?, caller))
}
