//! Embeds `scripts/` so that an installed binary needs no checkout, and compiles it and the prelude ahead of time, since
//! parsing them would be the largest part of a short command.

use std::error::Error;
use std::fmt::Write as _;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    embed("scripts", "bundled.rs", |name| format!("@<wf>/{name}"))?;
    embed("src/lua/prelude", "prelude.rs", |name| format!("=wf/{}", name.trim_end_matches(".lua")))
}

/// Writes the Lua files below `directory` to `table`, as a slice of `Embedded`.
///
/// All their bytecode is one block, so that loading it does not bring the texts, which are seldom read, into memory.
fn embed(directory: &str, table: &str, chunk_name: fn(&str) -> String) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={directory}");
    let (lua, out) = (mlua::Lua::new(), PathBuf::from(env::var("OUT_DIR")?));
    let (mut entries, mut bytecode) = (String::new(), Vec::new());
    for entry in walkdir::WalkDir::new(directory).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "lua") {
            let name = path.strip_prefix(directory)?.to_string_lossy();
            let chunk = lua.load(fs::read(&path)?).set_name(chunk_name(&name));
            let start = bytecode.len();
            bytecode.extend(chunk.into_function().map_err(|cause| cause.to_string())?.dump(false));
            let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))");
            let own = format!("BYTECODE.split_at({}).0.split_at({start}).1", bytecode.len());
            writeln!(entries, "Embedded {{ name: {name:?}, text: {text}, bytecode: {own} }},")?;
        }
    }
    fs::write(out.join(format!("{table}.bytecode")), bytecode)?;
    let block = format!("include_bytes!(concat!(env!(\"OUT_DIR\"), \"/{table}.bytecode\"))");
    Ok(fs::write(out.join(table), format!("{{ const BYTECODE: &[u8] = {block}; &[\n{entries}] }}"))?)
}
