//! The folders of the work trees in which runs build beside the checkout. They outlive a run, so that the next one on
//! the same branch finds them. The places that `wf gc` relies on are named here; scripts decide on the rest.

use std::fs;
use std::path::PathBuf;

use super::{Lock, Project};
use crate::error::{Error, Result, kind};
use crate::{files, text};

const LONGEST_NAME: usize = 60;

pub struct TreeDir {
    pub path: PathBuf,
}

impl TreeDir {
    pub fn of_branch(project: &Project, branch: &str) -> Self {
        let readable = branch.chars().take(LONGEST_NAME).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' });
        let name = format!("{}-{}", String::from_iter(readable), &text::hash(branch.as_bytes())[..6]);
        Self { path: project.state.join("trees").join(name) }
    }

    pub fn all(project: &Project) -> Vec<Self> {
        let entries = fs::read_dir(project.state.join("trees")).into_iter().flatten().flatten();
        entries.map(|entry| Self { path: entry.path() }).collect()
    }

    /// The work tree itself, which may not exist.
    pub fn work_path(&self) -> PathBuf {
        self.path.join("work")
    }

    /// Holds the files that were brought along from the checkout, as they were then.
    pub fn given_path(&self) -> PathBuf {
        self.path.join("given")
    }

    /// Whether a file of the work tree is just as it was brought along from the checkout.
    pub fn is_as_given(&self, path: &str) -> bool {
        let given = fs::read(self.given_path().join(path));
        given.is_ok_and(|given| fs::read(self.work_path().join(path)).is_ok_and(|now| now == given))
    }

    /// The id of the run that had the folder last.
    pub fn last_run(&self) -> Option<String> {
        fs::read_to_string(self.path.join("run")).ok()
    }

    /// Takes the folder for a run, until the result is dropped.
    pub fn reserve(&self, branch: &str, run_id: &str) -> Result<Lock> {
        files::create_private_dir(&self.path)?;
        let lock = Lock::try_in(&self.path)?.ok_or_else(|| {
            Error::new(kind::LOCK, format!("the branch {branch} is in use by {}", Lock::who_holds(&self.path)))
                .hint("wait for that to end, end it with `wf stop`, or choose another branch with --branch")
        })?;
        lock.announce(run_id)?;
        files::write(&self.path.join("run"), run_id.as_bytes())?;
        Ok(lock)
    }
}
