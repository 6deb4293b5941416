//! Notes which lines of the scripts run in this process.

use std::cell::RefCell;
use std::collections::HashMap;

use super::Scratch;
use super::coverage::{HitLog, fingerprint};
use crate::error::Result;
use crate::scripts::Scripts;

/// Logs each line of a script the first time that it runs.
pub(super) struct Tracer {
    log: HitLog,
    /// By the chunk's name; `None` for a chunk that is no script.
    chunks: RefCell<HashMap<String, Option<Traced>>>,
}

struct Traced {
    fingerprint: String,
    seen: Vec<bool>,
}

impl Tracer {
    /// `None` unless this process belongs to `wf test --coverage`.
    pub fn if_wanted(scratch: &Scratch) -> Result<Option<Self>> {
        Ok(HitLog::open(scratch)?.map(|log| Self { log, chunks: RefCell::default() }))
    }

    pub fn note(&self, scripts: &Scripts, name: &str, line: usize) -> Result<()> {
        let mut chunks = self.chunks.borrow_mut();
        let traced = match chunks.get_mut(name) {
            Some(traced) => traced,
            None => chunks.entry(name.to_owned()).or_insert(scripts.named(name).map(|script| Traced {
                fingerprint: fingerprint(&script.text),
                seen: vec![false; script.text.lines().count() + 1],
            })),
        };
        let Some(traced) = traced else { return Ok(()) };
        match traced.seen.get_mut(line).map(|seen| std::mem::replace(seen, true)) {
            Some(false) => self.log.record(&traced.fingerprint, line),
            _ => Ok(()),
        }
    }
}
