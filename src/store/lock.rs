//! One runner per checkout. The kernel releases the lock of a process that dies, so none is ever stale.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Project;
use crate::error::{Error, IoContext, Result, kind};
use crate::files;

#[derive(Deserialize, Serialize)]
struct Holder {
    pid: u32,
    run_id: String,
}

pub struct Lock {
    file: File,
    path: PathBuf,
    /// Also excludes a runner that has another `WF_HOME`, where the file system can lock a directory.
    _checkout: File,
}

impl Lock {
    pub fn acquire(project: &Project) -> Result<Self> {
        project.create_state()?;
        let path = project.state.join("lock");
        let file = File::options().append(true).create(true).open(&path).during("open", &path)?;
        // `wf status` holds the lock for an instant to see whether it is free.
        let is_ours = |_| file.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(10))).is_ok();
        if !(0..10).any(is_ours) {
            return Err(Self::refusal(project));
        }
        file.set_len(0).during("write", &path)?;
        let checkout = File::open(&project.root).during("open", &project.root)?;
        if let Err(TryLockError::WouldBlock) = checkout.try_lock() {
            return Err(Error::new(kind::LOCK, "a run with another WF_HOME is already working in this checkout")
                .hint("wait for it to end, or use a second checkout (`git worktree add`)"));
        }
        Ok(Self { file, path, _checkout: checkout })
    }

    /// Tells other processes which run holds the lock.
    pub fn announce(&self, run_id: &str) -> Result<()> {
        let holder = Holder { pid: std::process::id(), run_id: run_id.to_owned() };
        (&self.file).write_all(&files::json_line(&holder)).during("write", &self.path)
    }

    /// The id of the run that is working in the project now.
    pub fn live_run(project: &Project) -> Option<String> {
        Self::holder(project).map(|holder| holder.run_id)
    }

    fn holder(project: &Project) -> Option<Holder> {
        let path = project.state.join("lock");
        File::open(&path).ok()?.try_lock_shared().err()?;
        serde_json::from_slice(&fs::read(&path).ok()?).ok()
    }

    fn refusal(project: &Project) -> Error {
        let who = match Self::holder(project) {
            Some(Holder { pid, run_id }) => format!("run {run_id} (process {pid})"),
            None => "another run".to_owned(),
        };
        Error::new(kind::LOCK, format!("{who} is already working in this checkout")).hint(
            "follow it with `wf logs --follow`, end it with `wf stop`, or use a second checkout (`git worktree add`)",
        )
    }
}
