//! `wf.fs`. Relative paths start from the project's root.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use mlua::{Lua, LuaString, Value};
use serde::Deserialize;
use serde_json::json;

use super::Module;
use crate::error::{Error, IoContext, Result, kind};
use crate::lua::{Host, convert, error};
use crate::{clock, crash, files, text};

const WALK_LIMIT: usize = 200_000;

pub(super) fn register(fs: &Module<'_>) -> mlua::Result<()> {
    fs.file_function("read", |lua, host, path: String| Ok(lua.create_string(files::read(&host.confine(&path)?)?)?))?
        .file_function("read_beside", read_beside)?
        .file_function("write", write)?
        .file_function("copy", copy)?
        .function("exists", |_, host, path: String| Ok(host.confine(&path)?.exists()))?
        .function("stat", stat)?
        .file_function("hash", hash)?
        .file_function("list", list)?
        .file_function("walk", walk)?
        .file_function("remove", remove)?
        .function("absolute", |_, host, path: String| resolve(host, &path))?
        .function("relative", |_, host, path: String| Ok(host.relative(&resolve(host, &path)?)))?;
    Ok(())
}

fn resolve(host: &Host, path: &str) -> Result<PathBuf> {
    files::resolve(&host.root().join(path)).during("resolve", Path::new(path))
}

/// The entry that `path` names, not what it links to.
fn confine_entry(host: &Host, path: &str) -> Result<PathBuf> {
    let full = host.root().join(path);
    match (full.is_symlink(), full.parent(), full.file_name()) {
        (true, Some(parent), Some(name)) => Ok(host.roots.borrow().confine(parent)?.join(name)),
        _ => host.confine(path),
    }
}

fn read_beside(lua: &Lua, host: &Host, name: String) -> Result<LuaString> {
    let script = error::calling_script(lua).and_then(|name| host.scripts.named(&name)?.path.as_ref());
    let folder = script.and_then(|path| path.parent()).unwrap_or(&host.project.root);
    let folder = files::resolve(folder).during("resolve", folder)?;
    let path = files::resolve(&folder.join(&name)).during("resolve", Path::new(&name))?;
    // A folder of scripts may keep such files beside its workflows/ and lib/.
    let kind_folder = folder.ancestors().take(4).find(|it| it.ends_with("workflows") || it.ends_with("lib"));
    let reach = kind_folder.and_then(Path::parent).filter(|base| base.parent().is_some()).unwrap_or(&folder);
    if !path.starts_with(reach) {
        return Err(Error::new(kind::SANDBOX, format!("{name} is outside the script's folder, {}", reach.display()))
            .hint("move the file there, or use wf.fs.read for a file of the project"));
    }
    Ok(lua.create_string(files::read(&path)?)?)
}

fn write(_: &Lua, host: &Host, (path, text): (String, LuaString)) -> Result<()> {
    host.run_state()?;
    files::write(&host.confine(&path)?, &text.as_bytes())?;
    crash::point();
    Ok(())
}

fn copy(_: &Lua, host: &Host, (from, to): (String, String)) -> Result<()> {
    host.run_state()?;
    files::copy(&host.confine(&from)?, &host.confine(&to)?)?;
    crash::point();
    Ok(())
}

fn remove(_: &Lua, host: &Host, path: String) -> Result<()> {
    let run_dir = host.run_state()?.dir.as_ref().map(|dir| &dir.path);
    let entry = confine_entry(host, &path)?;
    if run_dir.into_iter().chain([&host.project.root, &host.root()]).any(|root| root.starts_with(&entry)) {
        return Err(Error::new(kind::SANDBOX, format!("will not remove {}", entry.display()))
            .hint("name something inside the project or the run directory"));
    }
    files::remove(&entry)?;
    crash::point();
    Ok(())
}

fn stat(lua: &Lua, host: &Host, path: String) -> Result<Value> {
    let describe = |metadata: fs::Metadata| {
        json!({
            "kind": if metadata.is_dir() { "directory" } else { "file" },
            "size": metadata.len(),
            "modified": metadata.modified().map_or(0.0, clock::seconds),
            "executable": metadata.permissions().mode() & 0o100 != 0,
        })
    };
    convert::to_lua(lua, fs::metadata(host.confine(&path)?).ok().map(describe))
}

/// Changes whenever git would see the entry change.
fn hash(_: &Lua, host: &Host, path: String) -> Result<Option<String>> {
    let entry = confine_entry(host, &path)?;
    let Ok(metadata) = fs::symlink_metadata(&entry) else { return Ok(None) };
    let content = if metadata.is_file() {
        files::hash(&entry).during("read", &entry)?
    } else {
        fs::read_link(&entry).unwrap_or_default().to_string_lossy().into_owned()
    };
    // The kind of entry and the owner's execute bit.
    Ok(Some(text::hash(format!("{:o} {content}", metadata.permissions().mode() & 0o170_100))))
}

fn list(lua: &Lua, host: &Host, path: Option<String>) -> Result<Value> {
    let directory = host.confine(path.as_deref().unwrap_or("."))?;
    let entries = fs::read_dir(&directory).during("list", &directory)?.flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    convert::to_lua(lua, names)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WalkOptions {
    /// Names of directories to stay out of, besides `.git`.
    #[serde(default)]
    skip: Vec<String>,
}

fn walk(lua: &Lua, host: &Host, (path, options): (Option<String>, Value)) -> Result<Value> {
    let WalkOptions { skip } = convert::options(lua, "wf.fs.walk", &options)?;
    let root = host.confine(path.as_deref().unwrap_or("."))?;
    let wanted = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !(entry.file_name() == ".git" || skip.iter().any(|name| entry.file_name() == name.as_str()))
    };
    let mut paths = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().filter_entry(wanted) {
        let entry = entry.map_err(std::io::Error::from).during("list", &root)?;
        if !entry.file_type().is_dir() {
            paths.push(host.relative(entry.path()));
        }
        if paths.len() > WALK_LIMIT {
            return Err(Error::new(kind::LIMIT, format!("{} holds more than {WALK_LIMIT} files", root.display()))
                .hint("work in a smaller directory or in a git repository, or pass `skip` to wf.fs.walk"));
        }
    }
    convert::to_lua(lua, paths)
}
