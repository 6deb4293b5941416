//! The guards' record of their children, from which the survivors of a killed guard are found.
//!
//! `wf` and its guards share one open file and so one lock, which is free only when all of them are gone.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::descendants;
use crate::error::{Error, IoContext, Result, kind};
use crate::files;

#[derive(Default, Deserialize, Serialize)]
pub struct Entry {
    marker: String,
    /// The child's id and identity, once it has them.
    child: Option<(i32, String)>,
    ended: bool,
}

impl Entry {
    pub fn begin(marker: &str) -> Self {
        Self { marker: marker.to_owned(), ..Self::default() }
    }

    pub fn started(marker: &str, pid: Pid) -> Self {
        Self { child: descendants::identity(pid).map(|identity| (pid.as_raw_pid(), identity)), ..Self::begin(marker) }
    }

    pub fn end(marker: &str) -> Self {
        Self { ended: true, ..Self::begin(marker) }
    }

    /// Called by a guard, whose standard output is the ledger.
    pub fn record(&self) -> io::Result<()> {
        io::stdout().write_all(&files::json_line(self))
    }

    fn covers(&self, pid: Pid) -> bool {
        let is_child = |(id, identity): &(i32, String)| {
            *id == pid.as_raw_pid() && descendants::identity(pid).as_ref() == Some(identity)
        };
        self.child.as_ref().is_some_and(is_child) || descendants::has_marker(pid, &self.marker)
    }
}

pub struct Ledger {
    file: File,
    path: PathBuf,
}

impl Ledger {
    /// Waits for the guards of an earlier runner to finish, and takes their place.
    pub fn take(path: &Path) -> Result<Self> {
        let file = File::options().append(true).create(true).open(path).during("open", path)?;
        let began = Instant::now();
        while file.try_lock().is_err() {
            if began.elapsed() > 2 * descendants::GIVE_UP_AFTER {
                return Err(Error::new(kind::LOCK, "the processes of an earlier run are still being ended")
                    .hint("try again in a moment; `pgrep -af 'wf __guard'` shows what is left"));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(Self { file, path: path.to_owned() })
    }

    /// When the last child ended. Unknown if a guard died with its child still running.
    pub fn quiet_since(path: &Path) -> Option<SystemTime> {
        unfinished(path).is_empty().then(|| fs::metadata(path).ok()?.modified().ok())?
    }

    /// Ends whatever killed guards left running, empties the ledger, and returns how many processes that was.
    pub fn end_survivors(&self) -> Result<usize> {
        let count = self.end_unfinished()?;
        self.file.set_len(0).during("write", &self.path)?;
        Ok(count)
    }

    /// Likewise, but the ledger stays as it is, for the run that it belongs to.
    pub fn end_unfinished(&self) -> Result<usize> {
        end(&unfinished(&self.path).into_values().collect::<Vec<_>>())
    }

    /// Notes which session the entries that follow belong to.
    pub fn label(&self, session: &str) -> Result<()> {
        (&self.file).write_all(&files::json_line(&session)).during("write", &self.path)
    }

    pub fn has_label(&self, session: &str) -> bool {
        fs::read(&self.path).is_ok_and(|text| text.starts_with(&files::json_line(&session)))
    }

    pub(super) fn end_survivors_of(ledger: Option<&Self>, marker: &str) -> Result<usize> {
        let recorded = ledger.and_then(|ledger| unfinished(&ledger.path).remove(marker));
        end(&[recorded.unwrap_or_else(|| Entry::begin(marker))])
    }

    pub(super) fn share(&self) -> io::Result<File> {
        self.file.try_clone()
    }
}

fn unfinished(path: &Path) -> BTreeMap<String, Entry> {
    let mut open = BTreeMap::new();
    let text = fs::read_to_string(path).unwrap_or_default();
    for entry in text.lines().filter_map(|line| serde_json::from_str::<Entry>(line).ok()) {
        if entry.ended {
            open.remove(&entry.marker);
        } else {
            open.insert(entry.marker.clone(), entry);
        }
    }
    open
}

fn end(entries: &[Entry]) -> Result<usize> {
    if entries.is_empty() {
        return Ok(0);
    }
    descendants::end_trees(|pid| entries.iter().any(|entry| entry.covers(pid))).map_err(|left| {
        let ids: Vec<_> = left.iter().map(Pid::to_string).collect();
        Error::new(kind::LOCK, format!("processes of an earlier run cannot be ended: {}", ids.join(", ")))
            .hint("end them yourself, then try again")
    })
}
