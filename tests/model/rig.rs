//! The repository of a scenario, and ways to look at it that set off no cue.

use std::path::Path;

use super::scenario::Scenario;
use crate::common::{Output, Project};

pub const MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/model");
pub const RUN_BRANCH: &str = "main";

pub struct Rig {
    pub project: Project,
}

/// A commit with a `Wf-Phase` trailer.
pub struct PhaseCommit {
    pub hash: String,
    pub committer: String,
    pub phase: usize,
}

impl Rig {
    pub fn new(scenario: &Scenario) -> Self {
        let project = Project::without_git().env("MODEL", MODEL);
        project.allow_tool("flock");
        project.write("plan.md", scenario.plan());
        if scenario.needs_debugging {
            project.write("broken.txt", "");
        }
        let rig = Self { project };
        let hooks: &[&str] = if scenario.has_hooks() { &["pre-commit", "post-commit"] } else { &[] };
        rig.shell("setup.sh", &rig.project.root, hooks).code(0);
        rig
    }

    /// Runs a script of `shell/`.
    pub fn shell(&self, script: &str, directory: &Path, words: &[&str]) -> Output {
        let mut bash = self.project.command("bash");
        bash.arg(format!("{MODEL}/shell/{script}")).args(words).current_dir(directory).output().unwrap().into()
    }

    /// The trimmed output of git in the checkout; empty if it fails.
    pub fn git(&self, words: &[&str]) -> String {
        let output = Output::from(self.project.command("git").arg("--no-optional-locks").args(words).output().unwrap());
        if output.status == Some(0) { output.stdout.trim().to_owned() } else { String::new() }
    }

    pub fn file(&self, path: &str) -> Option<String> {
        std::fs::read_to_string(self.project.root.join(path)).ok()
    }

    /// A path's entries in the index, with all the sides of a conflict.
    pub fn staged(&self, path: &str) -> String {
        self.git(&["ls-files", "--stage", "--", path])
    }

    /// Empty on a detached HEAD.
    pub fn branch(&self) -> String {
        self.git(&["branch", "--show-current"])
    }

    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn commits(&self, range: &str) -> Vec<String> {
        self.git(&["rev-list", range, "--"]).lines().map(str::to_owned).collect()
    }

    pub fn phase_commits(&self) -> Vec<PhaseCommit> {
        let log = self.git(&["log", "--format=%H %cn %(trailers:key=Wf-Phase,valueonly,separator=%x2C)", RUN_BRANCH]);
        let parse = |line: &str| {
            let (hash, rest) = line.split_once(' ')?;
            let (committer, phase) = rest.rsplit_once(' ')?;
            Some(PhaseCommit { hash: hash.to_owned(), committer: committer.to_owned(), phase: phase.parse().ok()? })
        };
        log.lines().filter_map(parse).collect()
    }

    /// The text of the checkout's files, and of all that an index, a ref or a stash reaches.
    pub fn everything_kept(&self) -> String {
        self.project.sh("find . -name .git -prune -o -type f -exec cat {} +
            git rev-list --objects --no-object-names --all --indexed-objects $(git stash list --format=%H) |
              git cat-file --batch")
    }

    /// The text of every git object, reachable or not.
    pub fn every_object(&self) -> String {
        self.git(&["cat-file", "--batch", "--batch-all-objects"])
    }
}
