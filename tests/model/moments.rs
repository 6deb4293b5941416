//! Tells which of a scenario's moments a cue is.

use std::collections::BTreeMap;

use super::rig::{RUN_BRANCH, Rig};
use super::scenario::{Moment, Task};
use super::session::Cue;

#[derive(Default)]
pub struct Moments {
    has_called_an_agent: bool,
    pre_commit_hooks: usize,
    post_commit_hooks: usize,
    branch_moves: usize,
    has_just_moved_the_branch: bool,
    /// How many git commands have run since each phase's latest check.
    git_commands: BTreeMap<usize, usize>,
}

impl Moments {
    pub fn of(&mut self, cue: &Cue, rig: &Rig, phases: usize) -> Vec<Moment> {
        match cue.program.as_str() {
            "agent" => {
                self.has_called_an_agent = true;
                vec![Moment::AgentCall(task_of(cue))]
            }
            "check" => self.of_check(cue, rig, phases).into_iter().collect(),
            "pre-commit" => vec![Moment::PreCommitHook(count(&mut self.pre_commit_hooks))],
            "post-commit" => vec![Moment::PostCommitHook(count(&mut self.post_commit_hooks))],
            _ => self.of_git_command(cue, rig),
        }
    }

    fn of_check(&mut self, cue: &Cue, rig: &Rig, phases: usize) -> Option<Moment> {
        if cue.words[0] == "phase" {
            let phase = cue.words[1].parse().unwrap();
            self.git_commands.insert(phase, 0);
            Some(Moment::PhaseCheck(phase))
        } else if !self.has_called_an_agent {
            Some(Moment::FirstCheck)
        } else {
            (cue.role == "verify" && rig.phase_commits().len() >= phases).then_some(Moment::FinalCheck)
        }
    }

    fn of_git_command(&mut self, cue: &Cue, rig: &Rig) -> Vec<Moment> {
        let mut moments = Vec::new();
        for (phase, commands) in &mut self.git_commands {
            moments.push(Moment::BeforeGitCommand { number: count(commands), after_check_of: *phase });
        }
        if self.has_just_moved_the_branch {
            moments.push(Moment::AfterBranchMove(self.branch_moves));
        }
        self.has_just_moved_the_branch = moves_the_branch(cue, rig);
        if self.has_just_moved_the_branch {
            moments.push(Moment::BeforeBranchMove(count(&mut self.branch_moves)));
        }
        moments
    }
}

/// What an agent's cue was called for.
pub fn task_of(cue: &Cue) -> Task {
    cue.words[0].parse().map_or(Task::Debugging, Task::Phase)
}

fn moves_the_branch(cue: &Cue, rig: &Rig) -> bool {
    let has = |wanted: &str| cue.words.iter().any(|word| word == wanted);
    let is_in_checkout = cue.directory == rig.project.root;
    if has("update-ref") {
        has(&format!("refs/heads/{RUN_BRANCH}")) || has("--stdin") || is_in_checkout && has("HEAD")
    } else {
        is_in_checkout && has("commit")
    }
}

fn count(counter: &mut usize) -> usize {
    *counter += 1;
    *counter
}
