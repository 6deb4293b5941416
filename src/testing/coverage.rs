//! Line coverage, across the processes of a test. A script is known by its text, so a copy counts for the original.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Scratch;
use crate::error::{IoContext, Result};
use crate::{files, lua, text};

const LOG: &str = "coverage";

pub fn fingerprint(script: &str) -> String {
    text::hash(script)[..16].to_owned()
}

/// Lines of `FINGERPRINT LINE`. Each is written at once, so that a run which a test kills still counts.
pub struct HitLog {
    file: File,
    path: PathBuf,
}

impl HitLog {
    pub(super) fn request(scratch: &Scratch) -> Result<()> {
        let path = scratch.path(LOG);
        File::create(&path).map(drop).during("write", &path)
    }

    /// `None` unless it was requested.
    pub(super) fn open(scratch: &Scratch) -> Result<Option<Self>> {
        let path = scratch.path(LOG);
        if !path.exists() {
            return Ok(None);
        }
        Ok(Some(Self { file: OpenOptions::new().append(true).open(&path).during("write", &path)?, path }))
    }

    pub fn record(&self, fingerprint: &str, line: usize) -> Result<()> {
        (&self.file).write_all(format!("{fingerprint} {line}\n").as_bytes()).during("write", &self.path)
    }
}

#[derive(Default)]
pub struct Hits(HashMap<String, BTreeSet<usize>>);

#[derive(Serialize)]
pub struct FileCoverage {
    pub file: String,
    /// How many lines can run.
    pub lines: usize,
    pub covered: usize,
    pub missed: Vec<usize>,
    /// The same as `3-7, 12`, where a range passes over lines that cannot run.
    #[serde(skip)]
    pub missed_ranges: String,
}

impl Hits {
    pub(super) fn gather(&mut self, scratch: &Scratch) -> Result<()> {
        let path = scratch.path(LOG);
        let log = fs::read_to_string(&path).during("read", &path)?;
        for (fingerprint, line) in log.lines().filter_map(|hit| hit.split_once(' ')) {
            self.0.entry(fingerprint.to_owned()).or_default().extend(line.parse::<usize>());
        }
        Ok(())
    }

    /// `None` for a file that is not Lua, or only describes types.
    pub fn measure(&self, path: &Path, name: String) -> Result<Option<FileCoverage>> {
        if path.extension().is_none_or(|extension| extension != "lua") {
            return Ok(None);
        }
        let bytes = files::read(path)?;
        let script = String::from_utf8_lossy(&bytes);
        let script = script.trim_start_matches('\u{feff}');
        if script.starts_with("---@meta") {
            return Ok(None);
        }
        let lines = Vec::from_iter(lua::executable_lines(&name, script)?);
        let hits = self.0.get(&fingerprint(script));
        let is_missed = |line: &usize| hits.is_none_or(|hits| !hits.contains(line));
        let missed: Vec<_> = lines.iter().copied().filter(is_missed).collect();
        let ranges = lines.split(|line| !is_missed(line)).filter_map(|range| match range {
            [] => None,
            [line] => Some(line.to_string()),
            [first, .., last] => Some(format!("{first}-{last}")),
        });
        let missed_ranges = ranges.collect::<Vec<_>>().join(", ");
        Ok(Some(FileCoverage {
            file: name,
            lines: lines.len(),
            covered: lines.len() - missed.len(),
            missed,
            missed_ranges,
        }))
    }
}
