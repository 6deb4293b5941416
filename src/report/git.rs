//! What a report reads from the repository. It reads only commits, since a run's work tree may be gone.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

/// In bytes.
const LONGEST_OUTPUT: u64 = 16 << 20;
/// How far back on a branch the work of earlier runs is looked for.
const MOST_COMMITS: usize = 20_000;

pub struct Output {
    pub text: String,
    pub is_cut: bool,
}

/// `None` if git is missing or fails, as it does for a commit that no longer exists.
fn run(root: &Path, args: &[&str], commits: &[&str]) -> Option<Output> {
    // Any script may have named them, and git must not take one for an option.
    if !commits.iter().all(|commit| commit.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        return None;
    }
    let mut command = Command::new("git");
    command.current_dir(root).args(["-c", "core.quotePath=false"]).args(args).args(commits).arg("--");
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut bytes = Vec::new();
    // Closing the pipe ends a git that has more to say.
    let read = child.stdout.take()?.take(LONGEST_OUTPUT).read_to_end(&mut bytes);
    let (status, is_cut) = (child.wait().ok()?, read.ok()? as u64 == LONGEST_OUTPUT);
    (status.success() || is_cut).then(|| Output { text: String::from_utf8_lossy(&bytes).into_owned(), is_cut })
}

/// The patch from `base`, or else from its parent, to `commit`.
pub fn patch(root: &Path, base: Option<&str>, commit: &str) -> Option<Output> {
    let commits = Vec::from_iter(base.into_iter().chain([commit]));
    run(root, &["diff-tree", "-r", "-p", "-M", "--root", "--no-commit-id"], &commits)
}

/// The commits that runs of wf have made on a branch.
#[derive(Default)]
pub struct Branch {
    /// By run: each commit, newest first, and its task.
    by_run: HashMap<String, Vec<(String, String)>>,
    commits: HashSet<String>,
}

impl Branch {
    pub fn ending_at(root: &Path, head: &str) -> Option<Self> {
        let format =
            "--format=%H%x1f%(trailers:key=Wf-Run,valueonly)%x1f%(trailers:key=Wf-Phase,key=Wf-Task,valueonly)";
        let log = run(root, &["log", "-z", "--no-show-signature", &format!("-{MOST_COMMITS}"), format], &[head])?;
        let mut branch = Self::default();
        for entry in log.text.split('\0') {
            if let [commit, run, task] = entry.split('\x1f').map(str::trim).collect::<Vec<_>>()[..] {
                branch.commits.insert(commit.to_owned());
                branch.by_run.entry(run.to_owned()).or_default().push((commit.to_owned(), task.to_owned()));
            }
        }
        Some(branch)
    }

    pub fn has_work_of(&self, run: &str) -> bool {
        self.by_run.contains_key(run)
    }

    /// `commit`, which `run` made for `task`, or what a rebase has made of it.
    pub fn find<'a>(&'a self, commit: &'a str, run: &str, task: &str) -> Option<&'a str> {
        if self.commits.contains(commit) {
            return Some(commit);
        }
        let mut copies = self.by_run.get(run)?.iter().filter(|(_, id)| id == task);
        // A run that built two plans may have two tasks of one id, and a guess is worse than nothing.
        copies.next().filter(|_| copies.next().is_none()).map(|(copy, _)| copy.as_str())
    }
}
