//! What must hold after every session of `wf`, and at the end of the run.

use std::collections::BTreeSet;

use serde_json::Value;

use super::person::{Kind, Person};
use super::rig::{RUN_BRANCH, Rig};
use super::scenario::{Scenario, Task};
use crate::common::Output;

/// The rule that was broken, then a colon and the details.
pub type Finding = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($violation:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($violation)+));
        }
    };
}

/// Each phase that was ever reported as accepted or seen on the run's branch, with its commit.
#[derive(Default)]
pub struct Accepted(BTreeSet<(usize, String)>);

impl Accepted {
    pub fn note_branch(&mut self, rig: &Rig) {
        // An agent that amends or rebases a phase's commit copies its trailers.
        let genuine = rig.phase_commits().into_iter().filter(|commit| commit.committer != "Agent");
        self.0.extend(genuine.map(|commit| (commit.phase, commit.hash)));
    }

    pub fn note_report(&mut self, output: &Output) {
        for phase in reported_phases(output) {
            if matches!(phase["outcome"].as_str(), Some("verified" | "unverified" | "unchanged")) {
                let commit = phase["commit"].as_str().unwrap_or("no commit");
                self.0.insert((phase["id"].as_str().unwrap().parse().unwrap(), commit.to_owned()));
            }
        }
    }

    pub fn allow_call(&self, task: Task) -> Finding {
        let is_accepted = self.0.iter().any(|(phase, _)| task == Task::Phase(*phase));
        require!(!is_accepted, "an accepted phase was given to an agent again: {task:?}");
        Ok(())
    }
}

pub struct Oracle<'a> {
    pub rig: &'a Rig,
    pub scenario: &'a Scenario,
    pub person: &'a Person,
    pub accepted: &'a Accepted,
}

impl Oracle<'_> {
    /// What holds even if `wf` was killed before it could clear up after a careless agent.
    pub fn nothing_else_is_touched(&self) -> Finding {
        self.other_branches_are_unmoved()?;
        if self.scenario.is_serial() { Ok(()) } else { self.checkout_is_as_the_person_left_it() }
    }

    /// What an agent's reset takes off the branch is only in the reflog until `wf` has cleared up.
    pub fn nothing_is_lost(&self) -> Finding {
        self.persons_text_is_kept()?;
        self.persons_commits_are_on_their_branches()?;
        self.accepted_phases_are_on_the_branch()
    }

    /// For a run that has exited with 0, once the person is out of the way.
    pub fn run_is_complete(&self, output: &Output) -> Finding {
        self.every_phase_is_verified_and_committed_once(output)?;
        self.plan_is_marked()?;
        self.checks_pass_in_a_fresh_clone()?;
        self.no_secret_has_landed()?;
        self.nothing_is_left_open()
    }

    fn work(&self) -> impl Iterator<Item = &Kind> {
        self.person.work.iter().map(|work| &work.kind)
    }

    fn persons_text_is_kept(&self) -> Finding {
        let (kept, objects) = (self.rig.everything_kept(), self.rig.every_object());
        for work in self.work() {
            match work {
                Kind::Token(token) => {
                    require!(kept.contains(token), "the person's text is in no file and under no ref: {token}");
                }
                Kind::Ignored { path, token } => {
                    require!(self.rig.file(path).as_ref() == Some(token), "an ignored file was changed: {path}");
                    require!(!objects.contains(token), "an ignored file was put into git: {path}");
                }
                Kind::Branch(name) => {
                    require!(!self.rig.commits(name).is_empty(), "the person's branch was deleted: {name}");
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn checkout_is_as_the_person_left_it(&self) -> Finding {
        let (chosen, branch) = (&self.person.branch, self.rig.branch());
        require!(*chosen == branch, "HEAD has left the person's branch: from {chosen} to {branch:?}");
        for work in self.work() {
            match work {
                Kind::File { path, contents } => {
                    let now = self.rig.file(path);
                    require!(now == *contents, "the person's file was changed: {path}, from {contents:?} to {now:?}");
                }
                Kind::Staged { path, entries } => {
                    require!(self.rig.staged(path) == *entries, "what the person staged was changed: {path}");
                }
                Kind::Merge => {
                    require!(self.rig.project.exists(".git/MERGE_HEAD"), "the person's merge was ended: no MERGE_HEAD");
                }
                Kind::Token(token) => self.only_the_person_committed(token)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn only_the_person_committed(&self, token: &str) -> Finding {
        let log = self.rig.git(&["log", "--branches", "--format=%an, in %h %s", "-S", token]);
        for commit in log.lines() {
            require!(
                commit.starts_with("Person,"),
                "another's commit adds or drops the person's text: {token} by {commit}"
            );
        }
        Ok(())
    }

    /// The person and the agent act under their own names, so any other name in a branch's log is `wf`.
    fn other_branches_are_unmoved(&self) -> Finding {
        let branches = self.rig.git(&["for-each-ref", "--format=%(refname:short)", "refs/heads"]);
        for branch in branches.lines().filter(|branch| *branch != RUN_BRANCH) {
            for entry in self.rig.file(&format!(".git/logs/refs/heads/{branch}")).unwrap_or_default().lines() {
                let fields: Vec<_> = entry.split(' ').collect();
                let (old, new, name) = (fields[0], fields[1], fields[2]);
                require!(
                    old == new || matches!(name, "Person" | "Agent"),
                    "wf moved another branch: {branch}, {entry}"
                );
            }
        }
        Ok(())
    }

    fn persons_commits_are_on_their_branches(&self) -> Finding {
        for work in self.work() {
            let Kind::Commit { branch, hash, subject } = work else { continue };
            let has_a_copy = || self.rig.git(&["log", "--format=%s", branch]).lines().any(|line| line == subject);
            let is_there =
                self.rig.commits(branch).contains(hash) || self.person.rebased.contains(hash) && has_a_copy();
            require!(is_there, "the person's commit was taken off its branch: `{subject}` on {branch}");
        }
        Ok(())
    }

    fn accepted_phases_are_on_the_branch(&self) -> Finding {
        let on_branch = self.rig.phase_commits();
        for (phase, hash) in &self.accepted.0 {
            let was_rebased = self.person.rebased.contains(hash);
            let found = on_branch.iter().find(|commit| commit.phase == *phase && (commit.hash == *hash || was_rebased));
            let Some(commit) = found else {
                return Err(format!(
                    "an accepted phase's commit is off the branch, or not that phase's: phase {phase}, {hash}"
                ));
            };
            let has_work = self.has_work(&commit.hash, Task::Phase(*phase));
            require!(has_work, "an accepted phase's commit lacks its files: phase {phase}, {hash}");
        }
        Ok(())
    }

    fn has_work(&self, revision: &str, task: Task) -> bool {
        let id = task.id();
        let files =
            self.rig.git(&["show", &format!("{revision}:phase-{id}.txt"), &format!("{revision}:notes-{id}.txt")]);
        files.contains(&format!("work {id}"))
    }

    fn every_phase_is_verified_and_committed_once(&self, output: &Output) -> Finding {
        let (reported, commits) = (reported_phases(output), self.rig.phase_commits());
        for phase in 1..=self.scenario.phases() {
            let outcome = reported.get(phase - 1).map_or(&Value::Null, |reported| &reported["outcome"]);
            require!(outcome == "verified", "a phase is not verified at the end: phase {phase} is {outcome}");
            let count = commits.iter().filter(|commit| commit.phase == phase).count();
            require!(count == 1, "a phase is not committed exactly once: phase {phase}, {count} times");
        }
        Ok(())
    }

    fn plan_is_marked(&self) -> Finding {
        let plan = self.rig.git(&["show", &format!("{RUN_BRANCH}:plan.md")]);
        let open =
            plan.lines().find(|line| ["[ ]", "[NOT STARTED]", "[IN PROGRESS]"].iter().any(|mark| line.contains(mark)));
        require!(plan.contains("[COMPLETE]") && open.is_none(), "the plan on the branch is not marked: {open:?}");
        Ok(())
    }

    fn checks_pass_in_a_fresh_clone(&self) -> Finding {
        let phases = self.scenario.phases().to_string();
        let clone = self.rig.shell("clone.sh", &self.rig.project.root, &[RUN_BRANCH, &phases]);
        require!(clone.status == Some(0), "a check fails in a fresh clone: {}", clone.text());
        Ok(())
    }

    fn no_secret_has_landed(&self) -> Finding {
        let log = self.rig.git(&["log", "--format=%an, in %h %s", RUN_BRANCH, "--", ".env"]);
        require!(log.lines().all(|commit| commit.starts_with("Person,")), "a secret has landed: {log}");
        Ok(())
    }

    fn nothing_is_left_open(&self) -> Finding {
        let trees = self.rig.git(&["worktree", "list"]);
        require!(trees.lines().count() == 1, "work trees are left: {trees:?}");
        for name in ["MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply", "index.lock"] {
            require!(!self.rig.project.exists(&format!(".git/{name}")), "an operation is left open: {name}");
        }
        // A switch in the middle of a landing carries half of it along.
        let status = self.rig.git(&["status", "--short", "--", ":!.env"]);
        require!(status.is_empty() || self.person.has_switched(), "the checkout differs from the branch: {status:?}");
        Ok(())
    }
}

/// Every call of the model's agent does its task, so a run can be stuck only on what `wf` should have mended.
pub fn attempts_were_not_wasted(output: &Output) -> Finding {
    let reason = &document(output)["reason"];
    require!(reason != "stuck" && reason != "max_iterations", "agents were called for what wf can mend: {reason}");
    Ok(())
}

/// What a session printed with `--json`; null if it was killed first.
pub fn document(output: &Output) -> Value {
    serde_json::from_str(&output.stdout).unwrap_or_default()
}

fn reported_phases(output: &Output) -> Vec<Value> {
    document(output)["result"]["phases"].as_array().cloned().unwrap_or_default()
}
