//! What the prelude needs in order to load scripts and keep them within their limits.

use std::path::Path;
use std::time::Duration;

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, Table, Value};

use super::Module;
use crate::args::Declaration;
use crate::error::{Error, Result, kind};
use crate::lua::{Host, convert, error, prelude};
use crate::scripts::{Library, Script, folders};
use crate::store::Project;
use crate::text;

/// What people bring from other languages: what the line has, where Lua stopped, and the remedy.
const FOREIGN_HABITS: [(&str, &str, &str); 6] = [
    ("!=", "near '!'", "Lua writes `!=` as `~=`"),
    ("&&", "near '&'", "Lua writes `&&` as `and`"),
    ("||", "near '|'", "Lua writes `||` as `or`"),
    ("+=", "near '+'", "Lua has no `+=`: write `n = n + 1`"),
    ("“", "near '<", "use straight quotes"),
    ("\":", "near ':'", "a table's fields are written `name = value`"),
];

pub(super) fn register(kernel: &Module<'_>) -> mlua::Result<()> {
    let metatable = kernel.lua.create_table()?;
    kernel.table.set("Error", &metatable)?;
    kernel
        .function("shape", move |lua, _, raised: Value| Ok(error::shape(lua, raised, &metatable)?))?
        .function("keep_caller", |lua, _, function: Function| Ok(error::keep_caller(lua, function)?))?
        .function("is_latched", |_, host, ()| Ok(host.latch.borrow().is_some()))?
        .function("find_module", find_module)?
        .function("idle_copies", |lua, host, ()| convert::to_lua(lua, &host.scripts.copies.idle))?
        .function("find_workflow", |lua, host, name: String| compile(lua, host.scripts.workflow(&name)?))?
        .function("hidden_workflow", |_, host, name: String| Ok(host.scripts.hidden_workflow(&name)))?
        .function("find_configs", find_configs)?
        .function("calling_script", |lua, _, ()| Ok(error::calling_script(lua)))?
        .function("reopen", reopen)?
        .function("is_quoted", |_, host, word: String| Ok(host.scripts.quotes(&word)))?
        .function("is_declared_by_user", |_, host, section: String| Ok(host.scripts.user_declares(&section)))?
        .function("find_named", |lua, host, name: String| {
            host.scripts.named(&name).map(|script| compile(lua, script)).transpose()
        })?
        .function("source", |lua, host, name: String| {
            Ok(host.scripts.named(&name).map(|script| lua.create_string(&*script.text)).transpose()?)
        })?
        .function("compile_inspector", |lua, _, ()| Ok(prelude::load(lua, "inspector")?))?
        .function("script_names", |_, host, directory: String| Ok(host.scripts.names(&directory)))?
        .function("declaring", |_, host, (directory, section): (String, String)| {
            Ok(host.scripts.declaring(&directory, &section))
        })?
        .function("nearest", |_, _, (word, names): (String, Vec<String>)| {
            Ok(text::nearest(&word, names.iter().map(String::as_str)).map(str::to_owned))
        })?
        .function("validate", |lua, _, declaration: Value| read_declaration(lua, &declaration).map(drop))?
        .function("parse_words", parse_words)?
        .function("set_limits", |lua, host, (seconds, megabytes): (f64, usize)| {
            host.control.limit_computing(Duration::try_from_secs_f64(seconds).unwrap_or_default());
            Ok(lua.set_memory_limit(megabytes.saturating_mul(1 << 20)).map(drop)?)
        })?;
    Ok(())
}

/// Opens a path outside the project to the scripts, if a person gave it to an earlier run of this checkout.
fn reopen(_: &Lua, host: &Host, (path, with_siblings): (String, bool)) -> Result<()> {
    if host.confine(&path).is_ok() {
        return Ok(());
    }
    let wanted = serde_json::Value::from(path.as_str());
    let names_it =
        |value: &serde_json::Value| *value == wanted || value.as_array().is_some_and(|all| all.contains(&wanted));
    let mut histories = host.project.runs().into_iter().filter_map(|run| run.dir.history().ok());
    if histories.any(|history| history.session.args.values().any(names_it)) {
        let path = Path::new(&path);
        host.allow(path.parent().filter(|_| with_siblings && !path.is_dir()).unwrap_or(path));
    }
    Ok(())
}

/// Returns the compiled script, or `{ alias }` or `{ field_of }` with the name of another library.
fn find_module(lua: &Lua, host: &Host, name: String) -> Result<Table> {
    match host.scripts.library(&name)? {
        Library::File(script) => compile(lua, script),
        Library::Alias(other) => Ok(lua.create_table_from([("alias", other)])?),
        Library::FieldOf(other) => Ok(lua.create_table_from([("field_of", other)])?),
    }
}

/// The settings files, compiled, each with its `folders` and whether it `is_personal`.
fn find_configs(lua: &Lua, host: &Host, (): ()) -> Result<Vec<Table>> {
    let describe = |script: &Script| {
        let config = compile(lua, script)?;
        config.set("folders", folders::listed(script))?;
        config.set("is_personal", script.path != Some(host.project.root.join(".wf/config.lua")))?;
        Ok(config)
    };
    host.scripts.configs.iter().map(describe).collect()
}

/// Returns `{ file, chunk, unedited }`.
fn compile(lua: &Lua, script: &Script) -> Result<Table> {
    let chunk = match script.bytecode {
        Some(bytecode) => lua.load(bytecode).set_mode(ChunkMode::Binary),
        // A `#!` line is commented out rather than removed, to keep the numbering.
        None if script.text.starts_with("#!") => lua.load(format!("--{}", script.text)).set_mode(ChunkMode::Text),
        None => lua.load(&*script.text).set_mode(ChunkMode::Text),
    };
    let chunk =
        chunk.set_name(format!("@{}", script.name)).into_function().map_err(|cause| syntax_error(script, cause))?;
    let compiled = lua.create_table()?;
    compiled.set("file", script.name.as_str())?;
    compiled.set("chunk", chunk)?;
    compiled.set("unedited", script.unedited)?;
    Ok(compiled)
}

fn syntax_error(script: &Script, cause: mlua::Error) -> Error {
    let mlua::Error::SyntaxError { message, .. } = &cause else { return cause.into() };
    let position = message
        .match_indices(": ")
        .find_map(|(at, _)| Some((message[..at].rsplit_once(':')?.1.parse::<usize>().ok()?, &message[at + 2..])));
    let (line, problem) = position.map_or((None, message.as_str()), |(line, problem)| (Some(line), problem));
    // Lua puts the end of the file on the line after the last.
    let line = line.map(|line| line.min(script.text.lines().count()));
    let text = line.and_then(|line| script.text.lines().nth(line.checked_sub(1)?)).unwrap_or_default();
    let habit = FOREIGN_HABITS
        .iter()
        .find(|(sign, near, _)| text.contains(sign) && problem.contains(near))
        .map(|(.., hint)| *hint);
    let hint = habit.unwrap_or(match problem {
        _ if problem.starts_with("'}' expected") => "look for a missing comma before this, or a missing `}`",
        _ if problem.starts_with("'end' expected") => "every `function`, `if` and `do` needs its `end`",
        _ => "scripts are Lua 5.4",
    });
    let mut error = Error::new(kind::SCRIPT, format!("syntax error: {problem}")).hint(hint);
    (error.file, error.line) = (Some(script.name.clone()), line);
    error
}

fn read_declaration(lua: &Lua, declaration: &Value) -> Result<Declaration> {
    let declaration: Declaration = convert::options(lua, "the workflow's declaration", declaration)?;
    declaration.validate()?;
    Ok(declaration)
}

/// Parses the arguments of `wf.call`. They open no new paths, since a script chose them.
fn parse_words(lua: &Lua, host: &Host, (name, declaration, words): (String, Value, Vec<String>)) -> Result<Value> {
    let declaration = read_declaration(lua, &declaration)?;
    let matches = declaration.command(&name).try_get_matches_from(words).map_err(|cause| {
        let message = cause.to_string();
        let problem = message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        Error::new(kind::API, format!("wf.call: {problem}")).hint(format!("`wf {name} --help` lists its arguments"))
    })?;
    let project = Project { root: host.root(), ..host.project.clone() };
    convert::to_lua(lua, declaration.given(&matches, &project, &project.root)?)
}
