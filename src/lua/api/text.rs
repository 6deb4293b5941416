//! `wf.re`, whose matching takes linear time on any input, and `wf.text`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use mlua::{Lua, LuaString, Table, Value};
use regex::bytes::{Captures, Regex};

use super::Module;
use crate::error::{Error, Result, kind};
use crate::text;

const PATTERNS_KEPT: usize = 128;

thread_local! {
    static COMPILED: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default();
}

pub(super) fn register(wf: &Module<'_>) -> mlua::Result<()> {
    wf.child("re")?
        .function("find", |lua, _, (text, pattern): (LuaString, String)| {
            compile(pattern)?.captures(&text.as_bytes()).map(|captures| describe(lua, &captures)).transpose()
        })?
        .function("find_all", |lua, _, (text, pattern): (LuaString, String)| {
            compile(pattern)?
                .captures_iter(&text.as_bytes())
                .map(|captures| describe(lua, &captures))
                .collect::<Result<Vec<_>>>()
        })?
        .function("replace", |lua, _, (text, pattern, replacement): (LuaString, String, String)| {
            Ok(lua.create_string(compile(pattern)?.replace_all(&text.as_bytes(), replacement.as_bytes()))?)
        })?
        .function("escape", |_, _, text: String| Ok(regex::escape(&text)))?;
    wf.child("text")?
        .function("hash", |_, _, text: LuaString| Ok(text::hash(text.as_bytes())))?
        .function("quote", |_, _, words: Vec<String>| Ok(text::shell_words(words.iter().map(String::as_str))))?
        .function("slip_of", |_, _, (word, names): (String, Vec<String>)| {
            Ok(names.into_iter().find(|name| strsim::osa_distance(&word, name) <= 1))
        })?
        .function("trim", |_, _, text: LuaString| Ok(text.to_string_lossy().trim().to_owned()))?
        .function("printable", |_, _, text: LuaString| Ok(text::printable(&text.to_string_lossy())))?
        .function("head", |_, _, (text, bytes): (LuaString, usize)| Ok(head(&text.as_bytes(), bytes)))?
        .function("tail", |_, _, (text, bytes): (LuaString, usize)| Ok(tail(&text.as_bytes(), bytes)))?;
    Ok(())
}

fn compile(pattern: String) -> Result<Rc<Regex>> {
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(regex) = compiled.get(&pattern) {
            return Ok(Rc::clone(regex));
        }
        let regex = Regex::new(&pattern).map(Rc::new).map_err(|cause| {
            Error::new(kind::API, format!("wf.re: {cause}"))
                .hint("the syntax is that of Rust's regex crate, not Lua's patterns")
        })?;
        if compiled.len() >= PATTERNS_KEPT {
            compiled.clear();
        }
        compiled.insert(pattern, Rc::clone(&regex));
        Ok(regex)
    })
}

/// `{ text, from, to }` and the groups, `false` for one that took no part.
fn describe(lua: &Lua, captures: &Captures<'_>) -> Result<Table> {
    let (found, whole) = (lua.create_table()?, captures.get_match());
    found.set("text", lua.create_string(whole.as_bytes())?)?;
    found.set("from", whole.start() + 1)?;
    found.set("to", whole.end())?;
    for group in captures.iter().skip(1) {
        found.raw_push(
            group.map_or(Ok(Value::Boolean(false)), |group| lua.create_string(group.as_bytes()).map(Value::String))?,
        )?;
    }
    Ok(found)
}

fn is_continuation(byte: &u8) -> bool {
    byte & 0b1100_0000 == 0b1000_0000
}

fn head(text: &[u8], limit: usize) -> String {
    let end = (0..=limit.min(text.len())).rfind(|at| !text.get(*at).is_some_and(is_continuation)).unwrap_or(0);
    format!("{}{}", String::from_utf8_lossy(&text[..end]), if end < text.len() { "…" } else { "" })
}

fn tail(text: &[u8], limit: usize) -> String {
    let start =
        (text.len().saturating_sub(limit)..).find(|at| !text.get(*at).is_some_and(is_continuation)).unwrap_or(0);
    format!("{}{}", if start > 0 { "…" } else { "" }, String::from_utf8_lossy(&text[start..]))
}
