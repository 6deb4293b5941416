//! Giving every error one shape, with the script's file and line and no frame of the kernel's.

use std::ffi::c_int;

use mlua::{Function, Lua, Table, Value, ffi};

use super::convert;
use crate::error::{Error, kind};

const MOST_FRAMES: usize = 12;
/// Finding a stack level takes time in proportion to its depth.
const DEEPEST_LEVEL: usize = 60;

impl From<Error> for mlua::Error {
    fn from(error: Error) -> Self {
        Self::external(error)
    }
}

impl From<mlua::Error> for Error {
    fn from(error: mlua::Error) -> Self {
        if let Some(ours) = error.downcast_ref::<Self>() {
            return ours.clone();
        }
        match error {
            mlua::Error::CallbackError { cause, .. } => Self::from((*cause).clone()),
            mlua::Error::MemoryError(_) => out_of_memory(),
            mlua::Error::RuntimeError(message) => {
                from_message(message.split("\nstack traceback:").next().unwrap_or_default())
            }
            mlua::Error::BadArgument { pos, cause, .. } => Self::new(
                kind::API,
                match &*cause {
                    mlua::Error::FromLuaConversionError { from, to, .. } => {
                        let expected = if to.contains("String") {
                            "string"
                        } else if to.starts_with(['f', 'u', 'i']) && to.len() < 6 {
                            "number"
                        } else {
                            to
                        };
                        format!("bad argument #{pos}: expected {expected}, got {from}")
                    }
                    cause => format!("bad argument #{pos}: {cause}"),
                },
            ),
            other => Self::new(kind::API, other.to_string()),
        }
    }
}

fn out_of_memory() -> Error {
    Error::new(kind::LIMIT, "the script ran out of memory")
        .hint("look for a table or string that grows without end; the setting is limits.memory_mb")
}

pub fn stack_overflow() -> Error {
    Error::new(kind::LIMIT, "stack overflow").hint("look for a function that calls itself without end")
}

fn from_message(message: &str) -> Error {
    if message.contains("not enough memory") {
        return out_of_memory();
    }
    if message.contains("stack overflow") || message == "error in error handling" {
        return stack_overflow();
    }
    let error = Error::new(kind::RUNTIME, message);
    match message {
        _ if message.contains("attempt to call a nil value") => {
            error.hint("check the function's name and the table it is in")
        }
        _ if message.contains("a nil value") => {
            error.hint("the value is not set here: check its spelling, or test it for nil first")
        }
        _ if message.contains("attempt to concatenate") => {
            error.hint("only strings and numbers can be joined: use tostring, table.concat or wf.json.encode")
        }
        _ if message.contains("attempt to ") || message.contains("bad argument") => {
            error.hint("a value here has another type than the code expects; `print(type(value))` shows which")
        }
        _ => error,
    }
}

/// Wraps a Lua function in a C one. `return wf.step(...)` is a tail call, and a tail call to a Lua function would
/// discard the very frame whose line an error should name.
pub fn keep_caller(lua: &Lua, function: Function) -> mlua::Result<Function> {
    unsafe extern "C-unwind" fn results(state: *mut ffi::lua_State, _: c_int, _: ffi::lua_KContext) -> c_int {
        // SAFETY: Lua calls a continuation with a valid state, whose stack holds just the results.
        unsafe { ffi::lua_gettop(state) }
    }
    unsafe extern "C-unwind" fn forward(state: *mut ffi::lua_State) -> c_int {
        // SAFETY: a C function starts with room for the one push, and holds nothing that an error or yield could leak.
        unsafe {
            ffi::lua_pushvalue(state, ffi::lua_upvalueindex(1));
            ffi::lua_insert(state, 1);
            ffi::lua_callk(state, ffi::lua_gettop(state) - 1, ffi::LUA_MULTRET, 0, Some(results));
            ffi::lua_gettop(state)
        }
    }
    // SAFETY: the stack holds just `function`, which becomes the closure's one upvalue.
    unsafe { lua.exec_raw(function, |state| ffi::lua_pushcclosure(state, forward, 1)) }
}

struct Frame {
    file: String,
    /// How Lua abbreviates `file` in its own messages.
    short_file: String,
    line: usize,
    function: Option<String>,
}

/// The frames of scripts, innermost first.
fn frames(lua: &Lua) -> Vec<Frame> {
    let frame = |debug: &mlua::debug::Debug<'_>| {
        let source = debug.source();
        Some(Frame {
            file: source.source?.strip_prefix('@')?.to_owned(),
            short_file: source.short_src?.into_owned(),
            line: debug.current_line()?,
            function: debug.names().name.map(|name| name.into_owned()),
        })
    };
    (0..DEEPEST_LEVEL).map_while(|level| lua.inspect_stack(level, frame)).flatten().take(MOST_FRAMES).collect()
}

/// The name of the innermost script on the stack.
pub fn calling_script(lua: &Lua) -> Option<String> {
    frames(lua).into_iter().next().map(|frame| frame.file)
}

/// Fills in where the error arose, from the stack as it is now.
pub fn locate(lua: &Lua, mut error: Error) -> Error {
    if !error.traceback.is_empty() {
        return error;
    }
    let frames = frames(lua);
    let describe = |frame: &Frame| match &frame.function {
        Some(function) => format!("{}:{}: in {function}", frame.file, frame.line),
        None => format!("{}:{}", frame.file, frame.line),
    };
    error.traceback = frames.iter().map(describe).collect::<Vec<_>>().join("\n");
    let named = frames.iter().find_map(|frame| {
        Some((frame, error.message.strip_prefix(&format!("{}:{}: ", frame.short_file, frame.line))?.to_owned()))
    });
    if let Some((_, message)) = &named {
        error.message.clone_from(message);
    } else if let Some((_, message)) = error.message.strip_prefix("wf/").and_then(|rest| rest.split_once(": ")) {
        // A position inside the prelude would mean nothing to the script's author.
        error.message = message.to_owned();
    }
    if let (None, Some(frame)) = (&error.file, named.map(|(frame, _)| frame).or(frames.first())) {
        (error.file, error.line) = (Some(frame.file.clone()), Some(frame.line));
    }
    error
}

/// Reads anything that Lua can raise.
pub fn from_value(lua: &Lua, value: &Value) -> Error {
    let Value::Table(table) = value else {
        return match value {
            Value::Error(error) => (**error).clone().into(),
            other => from_message(&other.to_string().unwrap_or_else(|_| "an error that is not UTF-8 text".to_owned())),
        };
    };
    let text =
        |name: &str| table.raw_get::<Option<mlua::LuaString>>(name).ok().flatten().map(|text| text.to_string_lossy());
    let kind = text("kind").unwrap_or_else(|| kind::RUNTIME.to_owned());
    let mut error = Error::new(
        &kind,
        text("message").unwrap_or_else(|| format!("the script raised a {kind} error with no message")),
    );
    (error.hint, error.reason, error.file) = (text("hint"), text("reason"), text("file"));
    error.traceback = text("traceback").unwrap_or_default();
    error.line = table.raw_get("line").unwrap_or_default();
    error.expected = table.raw_get("expected").unwrap_or_default();
    error.context =
        table.raw_get::<Table>("context").ok().and_then(|context| convert::to_json(lua, &Value::Table(context)).ok());
    error
}

/// The message handler of every protected call. A table that a script raised stays the same table.
pub fn shape(lua: &Lua, raised: Value, metatable: &Table) -> mlua::Result<Table> {
    let error = locate(lua, from_value(lua, &raised));
    let table = match raised {
        Value::Table(table) => table,
        _ => lua.create_table()?,
    };
    table.raw_set("kind", error.kind.as_str())?;
    table.raw_set("message", error.message.as_str())?;
    table.raw_set("hint", error.hint.as_deref())?;
    table.raw_set("reason", error.reason.as_deref())?;
    table.raw_set("traceback", error.traceback.as_str())?;
    table.raw_set("file", error.file.as_deref())?;
    table.raw_set("line", error.line)?;
    if table.metatable().is_none() {
        table.set_metatable(Some(metatable.clone()))?;
    }
    Ok(table)
}
