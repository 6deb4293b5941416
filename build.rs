//! Embeds `scripts/` so that an installed binary needs no checkout, and compiles it and the prelude ahead of time, since
//! parsing them would be the largest part of a short command.

use std::error::Error;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    embed("scripts", "bundled.rs", |name| format!("@<wf>/{name}"))?;
    embed("src/lua/prelude", "prelude.rs", |name| format!("=wf/{}", name.trim_end_matches(".lua")))
}

/// Writes the Lua files below `directory` to `table`, as a slice of `Embedded`.
fn embed(directory: &str, table: &str, chunk_name: fn(&str) -> String) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={directory}");
    let (lua, out) = (mlua::Lua::new(), PathBuf::from(env::var("OUT_DIR")?));
    let mut entries = String::new();
    for entry in walkdir::WalkDir::new(directory).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "lua") {
            let name = path.strip_prefix(directory)?.to_string_lossy();
            let chunk = lua.load(fs::read(&path)?).set_name(chunk_name(&name));
            let compiled = out.join(&path);
            fs::create_dir_all(compiled.parent().unwrap_or(Path::new(".")))?;
            fs::write(compiled, chunk.into_function().map_err(|cause| cause.to_string())?.dump(false))?;
            let place = |variable: &str| format!("concat!(env!({variable:?}), \"/\", {path:?})");
            let (text, bytecode) = (place("CARGO_MANIFEST_DIR"), place("OUT_DIR"));
            writeln!(
                entries,
                "Embedded {{ name: {name:?}, text: include_str!({text}), bytecode: include_bytes!({bytecode}) }},"
            )?;
        }
    }
    Ok(fs::write(out.join(table), format!("&[\n{entries}]"))?)
}
