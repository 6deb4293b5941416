//! Finding runs. Each work tree of a repository stores its own, and all of them are found from any.

use std::fs;

use super::{Project, RunDir, Status, Summary};
use crate::error::{Error, Result, kind};

impl Project {
    /// Every readable run of the repository, newest first.
    pub fn runs(&self) -> Vec<Summary> {
        let mut runs: Vec<_> = self.work_trees().iter().flat_map(Self::own_runs).collect();
        runs.sort_by(|a, b| b.started.total_cmp(&a.started));
        runs
    }

    /// The runs that were started in this work tree.
    pub fn own_runs(&self) -> Vec<Summary> {
        let entries = fs::read_dir(self.state.join("runs")).into_iter().flatten().flatten();
        let mut runs: Vec<_> = entries.filter_map(|entry| RunDir::at(entry.path()).summary(self).ok()).collect();
        runs.sort_by(|a, b| b.started.total_cmp(&a.started));
        runs
    }

    /// The runs that a command with no id may mean, newest first. One that works in another checkout is meant only
    /// if there is no other.
    pub fn near_runs(&self) -> Vec<Summary> {
        let (near, far): (Vec<_>, Vec<_>) =
            self.runs().into_iter().partition(|run| run.beside || run.project.state == self.state);
        if near.is_empty() { far } else { near }
    }

    pub fn run_dir(&self, id: &str) -> RunDir {
        RunDir::at(self.state.join("runs").join(id))
    }

    /// The run whose id is, or uniquely begins or ends with, `id`; the newest if there is no `id`.
    pub fn find_run(&self, id: Option<&str>) -> Result<Summary> {
        let Some(id) = id else {
            return self.near_runs().into_iter().next().ok_or_else(|| {
                Error::new(kind::USAGE, format!("there are no runs for {}", self.root.display()))
                    .hint("start one with `wf build PLAN`, or change to the project's directory")
            });
        };
        if !id.contains('/') && self.run_dir(id).journal_path().exists() {
            return self.run_dir(id).summary(self);
        }
        let mut runs = self.runs();
        runs.retain(|run| run.id.starts_with(id) || run.id.ends_with(id));
        let message = match runs.len() {
            1 => return Ok(runs.remove(0)),
            0 => format!("{} has no run `{id}`", self.root.display()),
            count => format!("`{id}` matches {count} runs"),
        };
        Err(Error::new(kind::USAGE, message).hint("`wf runs` lists this project's runs"))
    }

    /// The runs that are working now, newest first.
    pub fn live_runs(&self) -> Vec<Summary> {
        self.near_runs().into_iter().filter(|run| run.dir.is_live()).collect()
    }

    /// The run to look at: the one that is named, or else the newest that is running, or else the newest.
    pub fn run_to_show(&self, id: Option<&str>) -> Result<Summary> {
        let live = if id.is_none() { self.live_runs().into_iter().next() } else { None };
        live.map_or_else(|| self.find_run(id), Ok)
    }

    /// Likewise for a command that changes a run, and so must not guess between several.
    pub fn run_to_steer(&self, id: Option<&str>) -> Result<Summary> {
        let mut live = if id.is_none() { self.live_runs() } else { Vec::new() };
        // A program that a run started means that run.
        let own = std::env::var("WF_RUN").unwrap_or_default();
        if live.iter().any(|run| run.id == own) {
            live.retain(|run| run.id == own);
        }
        if live.len() < 2 {
            return live.pop().map_or_else(|| self.find_run(id), Ok);
        }
        let names: Vec<_> = live.iter().map(|run| format!("{} ({})", run.id, run.title())).collect();
        Err(Error::new(kind::USAGE, format!("{} runs are running: {}", live.len(), names.join(", ")))
            .hint("name the one that you mean; the last four characters of its id will do"))
    }

    /// The newest run that could go on. One that is running comes last, since it needs no resume.
    pub fn run_to_resume(&self) -> Result<Summary> {
        let runs = self.near_runs();
        let unfinished = runs.iter().filter(|run| run.status != Status::Done && run.replaced_by(&runs).is_none());
        let chosen = unfinished.min_by_key(|run| run.status == Status::Running);
        chosen.cloned().map_or_else(|| self.find_run(None), Ok)
    }
}
