//! One runner per checkout, per run and per managed work tree. The kernel releases the lock of a process that dies, so
//! none is ever stale.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Project, RunDir, Summary};
use crate::error::{Error, IoContext, Result, kind};
use crate::files;

const FILE: &str = "lock";

#[derive(Deserialize, Serialize)]
struct Holder {
    pid: u32,
    run_id: String,
}

pub struct Lock {
    file: File,
    path: PathBuf,
    /// Also excludes a runner that has another `WF_HOME`, where the file system can lock a directory.
    _checkout: Option<File>,
}

impl Lock {
    pub fn of_checkout(project: &Project) -> Result<Self> {
        project.create_state()?;
        let lock = Self::try_in(&project.state)?.ok_or_else(|| {
            let who = Self::who_holds(&project.state);
            Error::new(kind::LOCK, format!("{who} is already working in this checkout")).hint(
                "follow it with `wf logs --follow`, end it with `wf stop`, or build beside it with `wf build --worktree`",
            )
        })?;
        let checkout = File::open(&project.root).during("open", &project.root)?;
        if let Err(TryLockError::WouldBlock) = checkout.try_lock() {
            return Err(Error::new(kind::LOCK, "a run with another WF_HOME is already working in this checkout")
                .hint("wait for it to end, or build beside it with `wf build --worktree`"));
        }
        Ok(Self { _checkout: Some(checkout), ..lock })
    }

    /// For a run that works beside the checkout, and so excludes only itself.
    pub fn of_run(run: &RunDir) -> Result<Self> {
        let id = run.id();
        Self::try_in(&run.path)?.ok_or_else(|| {
            Error::new(kind::LOCK, format!("{} is already working on this", Self::who_holds(&run.path)))
                .hint(format!("follow it with `wf watch {id}`, or end it with `wf stop {id}`"))
        })
    }

    /// What a stored run needs in order to go on.
    pub fn to_continue(run: &Summary) -> Result<Self> {
        if run.beside { Self::of_run(&run.dir) } else { Self::of_checkout(&run.project) }
    }

    /// `None` if another holds the lock of `folder`.
    pub fn try_in(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        let file = File::options().append(true).create(true).open(&path).during("open", &path)?;
        // `wf status` holds the lock for an instant to see whether it is free.
        let is_ours = |_| file.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(10))).is_ok();
        if !(0..10).any(is_ours) {
            return Ok(None);
        }
        file.set_len(0).during("write", &path)?;
        Ok(Some(Self { file, path, _checkout: None }))
    }

    /// Tells other processes which run holds the lock.
    pub fn announce(&self, run_id: &str) -> Result<()> {
        let holder = Holder { pid: std::process::id(), run_id: run_id.to_owned() };
        (&self.file).write_all(&files::json_line(&holder)).during("write", &self.path)
    }

    /// The id of the run that holds the lock of `folder` now.
    pub fn live_run(folder: &Path) -> Option<String> {
        Self::holder(folder).map(|holder| holder.run_id)
    }

    /// The holder of the lock of `folder`, as the subject of a sentence.
    pub fn who_holds(folder: &Path) -> String {
        match Self::holder(folder) {
            Some(Holder { pid, run_id }) => format!("run {run_id} (process {pid})"),
            None => "another run".to_owned(),
        }
    }

    pub fn is_held(folder: &Path) -> bool {
        File::open(folder.join(FILE)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    fn holder(folder: &Path) -> Option<Holder> {
        Self::is_held(folder).then(|| serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok())?
    }
}
