//! `checkpoint.json`, which a scope exports for people and other programs.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{IoContext, Result};
use crate::files;

const KEPT: usize = 3;

/// Writes `checkpoint.json` in `directory`; the ones before it become `checkpoint.1.json` and so on.
pub fn export_checkpoint(directory: &Path, document: &[u8]) -> Result<PathBuf> {
    let aged = |age: usize| directory.join(format!("checkpoint.{age}.json"));
    let current = directory.join("checkpoint.json");
    if current.exists() {
        for age in (1..KEPT - 1).rev().filter(|age| aged(*age).exists()) {
            fs::rename(aged(age), aged(age + 1)).during("rename", &aged(age))?;
        }
        // A copy, so that `checkpoint.json` is never absent.
        fs::copy(&current, aged(1)).during("write", &aged(1))?;
    }
    files::write(&current, document)?;
    Ok(current)
}
