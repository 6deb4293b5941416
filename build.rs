//! Embeds `scripts/` so that an installed binary needs no checkout.

use std::fmt::Write as _;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=scripts");
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("scripts");
    let mut table = String::from("&[\n");
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "lua") {
            let name = path.strip_prefix(&root)?;
            writeln!(
                table,
                "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/scripts/\", {name:?}))),"
            )?;
        }
    }
    table.push(']');
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("bundled.rs"), table)?;
    Ok(())
}
