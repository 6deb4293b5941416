//! Keeps scripts that were written against wf 0.1 working, by the table in `scripts/lib/wf/v1/names.lua`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use mlua::chunk::ChunkMode;
use mlua::{Lua, LuaOptions, StdLib, Table};
use serde::Serialize;

use super::{BUNDLED, Library, Script, Scripts, library_name};
use crate::error::{Error, kind};

/// Where the scripts are that exist only for wf 0.1. They are not for listing or ejecting.
pub const DIRECTORY: &str = "lib/wf/v1/";

/// Shorter lines, such as `end` and `return nil`, are in any script.
const SHORTEST_TELLING_LINE: usize = 24;

static NAMES: LazyLock<Names> = LazyLock::new(|| Names::read().expect("the bundled table is well formed"));

struct Names {
    facade: String,
    entries: BTreeMap<String, Entry>,
}

/// The table's own comment explains the fields.
struct Entry {
    successor: String,
    header: String,
    gives: Gives,
    copy: CopyUse,
}

#[derive(Clone, Copy, PartialEq)]
enum Gives {
    Successor,
    Facade,
    Nothing,
}

#[derive(Clone, Copy, PartialEq)]
enum CopyUse {
    StandsIn,
    Alone,
    InWhole,
}

/// What becomes of the user's files that have the name of a library that was internal.
#[derive(Clone, Default)]
pub struct Copies {
    /// The names for which `require` does not look at the user's file.
    pub(super) redirected: BTreeSet<String>,
    pub idle: Vec<IdleCopy>,
}

/// A file that took effect in wf 0.1, and that nothing loads now.
#[derive(Clone, PartialEq, Serialize)]
pub struct IdleCopy {
    pub file: String,
    pub name: String,
    pub successor: String,
    pub message: String,
    pub hint: String,
}

impl Names {
    fn read() -> mlua::Result<Self> {
        let file = BUNDLED.iter().find(|file| file.name.strip_prefix(DIRECTORY) == Some("names.lua"));
        let file = file.ok_or_else(|| mlua::Error::runtime("names.lua is not bundled"))?;
        let lua = Lua::new_with(StdLib::NONE, LuaOptions::default())?;
        let table: Table = lua.load(file.bytecode).set_mode(ChunkMode::Binary).call(())?;
        let mut entries = BTreeMap::new();
        for group in table.sequence_values::<Table>() {
            let group = group?;
            let gives = match group.get::<String>("gives")?.as_str() {
                "successor" => Gives::Successor,
                "facade" => Gives::Facade,
                "nothing" => Gives::Nothing,
                other => return Err(mlua::Error::runtime(format!("`gives` cannot be {other}"))),
            };
            let copy = match group.get::<String>("copy")?.as_str() {
                "stands_in" => CopyUse::StandsIn,
                "alone" => CopyUse::Alone,
                "in_whole" => CopyUse::InWhole,
                other => return Err(mlua::Error::runtime(format!("`copy` cannot be {other}"))),
            };
            for (name, [successor, header]) in group.get::<BTreeMap<String, [String; 2]>>("names")? {
                entries.insert(name, Entry { successor, header, gives, copy });
            }
        }
        Ok(Self { facade: table.get("facade")?, entries })
    }
}

/// What `require(name)` gives, if that library was internal to wf 0.1.
pub(super) fn library(name: &str) -> Option<Result<Library<'static>, Error>> {
    let entry = NAMES.entries.get(name)?;
    Some(match entry.gives {
        Gives::Successor => Ok(Library::Alias(&entry.successor)),
        Gives::Facade => Ok(Library::FieldOf(&NAMES.facade)),
        Gives::Nothing => {
            let hint = format!(
                "port the script to `{}`, which does its job now, or keep a whole copy of wf 0.1's scripts/ in .wf/",
                entry.successor
            );
            Err(Error::new(kind::SCRIPT, format!("there is no library `{name}`: it was internal to wf 0.1")).hint(hint))
        }
    })
}

/// The library that does the job of `name`, if that was internal to wf 0.1.
pub fn successor(name: &str) -> Option<&'static str> {
    NAMES.entries.get(name).map(|entry| entry.successor.as_str())
}

/// Puts each copy of a moved library in its successor's place, and finds the files that have no effect any more.
pub(super) fn adopt_copies(scripts: &mut Scripts) {
    // Most projects have no library of their own, and need not pay for reading the table.
    if scripts.within("lib").all(|(_, script)| script.path.is_none()) {
        return;
    }
    let mut removed = NAMES.entries.iter().filter(|(_, entry)| entry.gives == Gives::Nothing);
    let is_whole = removed.all(|(name, _)| own_file(scripts, name).is_some());
    let mut suspects = BTreeMap::new();
    for (name, entry) in &NAMES.entries {
        let Some(own) = own_file(scripts, name).cloned() else { continue };
        let Some((key, successor)) = scripts.library_file(&entry.successor) else { continue };
        let is_copy = has_header(&own, &entry.header) || shares_lines(&own, successor);
        let (key, is_successor_ejected) = (key.clone(), successor.path.is_some());
        let is_moved = entry.copy == CopyUse::StandsIn;
        let lacks_the_rest = entry.copy == CopyUse::InWhole && !is_whole;
        if is_copy && (is_moved || lacks_the_rest) {
            scripts.copies.redirected.insert(name.clone());
        }
        if is_copy && is_moved && !is_successor_ejected {
            scripts.nearest.insert(key, own);
        } else if is_copy || name.contains('.') {
            // A plain name, such as `shell`, is more likely the user's own idea than a rewrite of wf's file.
            suspects.insert(name.as_str(), own);
        }
    }
    for (name, own) in unrequired(scripts, suspects) {
        scripts.copies.idle.push(IdleCopy::new(name, &own));
    }
}

impl IdleCopy {
    fn new(name: &str, own: &Script) -> Self {
        let (file, successor) = (own.name.clone(), NAMES.entries[name].successor.clone());
        let message = format!("{file} has no effect: `{name}` was internal to wf 0.1, and `{successor}` replaces it");
        let hint = format!(
            "port your changes to the file that `wf eject {successor}` writes, or drop them, and delete this file; \
             or keep a whole copy of wf 0.1's scripts/ in .wf/"
        );
        Self { file, name: name.to_owned(), successor, message, hint }
    }
}

fn own_file<'a>(scripts: &'a Scripts, name: &str) -> Option<&'a Script> {
    scripts.library_file(name).map(|(_, script)| script).filter(|script| script.path.is_some())
}

fn has_header(script: &Script, header: &str) -> bool {
    script.text.lines().any(|line| line.strip_prefix("-- ").is_some_and(|comment| comment.starts_with(header)))
}

/// Whether `script` has at least half of the telling lines of `original`.
fn shares_lines(script: &Script, original: &Script) -> bool {
    fn telling_lines(script: &Script) -> BTreeSet<&str> {
        script.text.lines().map(without_prose).filter(|line| line.len() >= SHORTEST_TELLING_LINE).collect()
    }
    let original = telling_lines(original);
    let shared = telling_lines(script).intersection(&original).count();
    shared > 0 && shared * 2 >= original.len()
}

/// A line without its comment, which any release may reword. Of an annotation, the tag, the name and the type remain.
fn without_prose(line: &str) -> &str {
    let line = line.trim();
    let end = if line.starts_with("---@") { line.match_indices(' ').nth(2).map(|(at, _)| at) } else { line.find("--") };
    line[..end.unwrap_or(line.len())].trim_end()
}

/// Those of `suspects` that none of the user's other scripts loads, directly or through another suspect.
fn unrequired<'a>(scripts: &Scripts, mut suspects: BTreeMap<&'a str, Script>) -> BTreeMap<&'a str, Script> {
    let is_suspect = |script: &Script| suspects.values().any(|suspect| suspect.name == script.name);
    let in_use = scripts.all().filter(|script| script.path.is_some() && !is_suspect(script));
    let mut wanted: Vec<_> = in_use.flat_map(required_names).collect();
    while let Some(name) = wanted.pop() {
        if !scripts.copies.redirected.contains(&name)
            && let Some(script) = suspects.remove(name.as_str())
        {
            wanted.extend(required_names(&script));
        }
    }
    suspects
}

/// The libraries that `script` appears to require, with `pcall` too.
fn required_names(script: &Script) -> impl Iterator<Item = String> {
    let lines = script.text.lines().filter(|line| !line.trim_start().starts_with("--"));
    lines.flat_map(|line| line.split("require").skip(1)).filter_map(|call| {
        let quoted = call.trim_start_matches(['(', ',', ' ']).strip_prefix(['"', '\''])?;
        quoted.split(['"', '\'']).next().map(library_name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_bundled_or_has_a_successor_that_is() {
        let bundled = Scripts::bundled();
        let exists = |name: &str| bundled.library_file(name).is_some();
        let lost = NAMES.entries.iter().filter(|(name, entry)| !exists(name) && !exists(&entry.successor));
        assert_eq!(Vec::from_iter(lost.map(|(name, entry)| (name, &entry.successor))), []);
    }

    #[test]
    fn a_removed_name_is_refused_with_what_to_do() {
        let mut scripts = Scripts::bundled();
        scripts.nearest.remove("lib/build/parking.lua");
        let error = scripts.library("build.parking").err().unwrap();
        assert_eq!(error.message, "there is no library `build.parking`: it was internal to wf 0.1");
        assert!(error.hint.as_ref().unwrap().contains("port the script to `wf.workspace"));
    }
}
