//! What a seed stands for.

use std::fmt;

use fastrand::Rng;

use crate::common::{phase, plan_of};

/// About as many as a phase has. A point that the run does not reach is halved until it does.
const CRASH_POINTS_PER_PHASE: usize = 120;
/// About as many as there are from a phase's check to the end of its landing.
const GIT_COMMANDS_PER_LANDING: usize = 32;

#[derive(Clone)]
pub struct Scenario {
    pub jobs: usize,
    /// The dependencies of each phase, from phase 1.
    pub dependencies: Vec<Vec<usize>>,
    /// The project's check is red until an agent has debugged it.
    pub needs_debugging: bool,
    pub deeds: Vec<(Moment, Deed)>,
    /// Each happens once, in the first call for its task.
    pub mischief: Vec<(Task, Mischief)>,
    pub kill: Option<Kill>,
}

/// What an agent is called for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    Phase(usize),
    Debugging,
}

/// Hooks and moves of the branch count from 1, over all sessions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    AgentCall(Task),
    FirstCheck,
    PhaseCheck(usize),
    FinalCheck,
    PreCommitHook(usize),
    PostCommitHook(usize),
    BeforeGitCommand { number: usize, after_check_of: usize },
    BeforeBranchMove(usize),
    AfterBranchMove(usize),
    Stopped,
}

/// What a person does in the checkout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deed {
    EditTrackedFile,
    WriteUntrackedFile,
    WriteIgnoredFile,
    EditFileOfPhase(usize),
    Stage,
    StageThenEdit,
    Commit,
    SwitchToTheirBranch,
    SwitchToNewBranch,
    HalfResolveMerge,
    PullFastForward,
    PullRebase,
}

/// What a careless agent does where it works.
#[derive(Clone, Copy, Debug)]
pub enum Mischief {
    ResetToTheStart,
    Amend,
    LeaveRebaseOpen,
    LeaveMergeOpen,
    SwitchToPersonsBranch,
    SwitchToNewBranch,
    Stash,
    Clean,
    Commit,
    UndoOthersWork,
    StageASecret,
}

#[derive(Clone, Copy, Debug)]
pub enum Kill {
    /// `WF_CRASH_POINT`, in the first session.
    CrashPoint(usize),
    At(Moment),
}

impl Scenario {
    pub fn from_seed(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let phases = rng.usize(3..=4);
        let mut scenario = Self {
            jobs: pick(rng, &[1, 1, 2, 3]),
            dependencies: (1..=phases).map(|id| (1..id).filter(|_| rng.usize(..3) == 0).collect()).collect(),
            needs_debugging: rng.usize(..3) == 0,
            deeds: Vec::new(),
            mischief: Vec::new(),
            kill: None,
        };
        if rng.bool() {
            scenario.kill = Some(scenario.any_kill(rng));
        }
        for _ in 0..pick(rng, &[1, 1, 2, 2, 3]) {
            scenario.add_deed(rng);
        }
        for _ in 0..pick(rng, &[0, 0, 1, 1, 2]) {
            scenario.add_mischief(rng);
        }
        scenario
    }

    pub fn phases(&self) -> usize {
        self.dependencies.len()
    }

    pub fn is_serial(&self) -> bool {
        self.jobs == 1
    }

    /// `wf` commits in another way when there are no hooks, so about half of those that need none have none.
    pub fn has_hooks(&self) -> bool {
        let is_hook = |moment: &Moment| matches!(moment, Moment::PreCommitHook(_) | Moment::PostCommitHook(_));
        let is_killed_in_hook = matches!(&self.kill, Some(Kill::At(moment)) if is_hook(moment));
        is_killed_in_hook || self.deeds.iter().any(|(moment, _)| is_hook(moment)) || self.phases() == 3
    }

    pub fn plan(&self) -> String {
        let describe = |(id, needs)| phase(id, &format!("dependencies: {needs:?}\n\n**Verify**: `check phase {id}`"));
        plan_of((1..).zip(&self.dependencies).map(describe))
    }

    fn add_deed(&mut self, rng: &mut Rng) {
        use Deed::*;
        let of_phase = EditFileOfPhase(rng.usize(1..=self.phases()));
        let on_files =
            [EditTrackedFile, WriteUntrackedFile, WriteIgnoredFile, of_phase, of_phase, Stage, StageThenEdit];
        let on_history =
            [Commit, Commit, SwitchToTheirBranch, SwitchToNewBranch, HalfResolveMerge, PullFastForward, PullRebase];
        let deed = pick(rng, &[on_files, on_history].concat());
        let while_stopped = self.kill.is_some() && rng.usize(..3) == 0;
        let moment = if while_stopped { Moment::Stopped } else { self.any_moment(rng) };
        if self.deeds.iter().all(|(_, other)| *other != deed) {
            self.deeds.push((moment, deed));
        }
    }

    fn add_mischief(&mut self, rng: &mut Rng) {
        use Mischief::*;
        let on_history = [ResetToTheStart, Amend, LeaveRebaseOpen, LeaveMergeOpen, Commit];
        let on_files = [SwitchToPersonsBranch, SwitchToNewBranch, Stash, Clean, UndoOthersWork, StageASecret];
        let mischief = pick(rng, &[&on_history[..], &on_files].concat());
        let task = self.any_task(rng);
        if self.mischief.iter().all(|(other, _)| *other != task) {
            self.mischief.push((task, mischief));
        }
    }

    fn any_kill(&self, rng: &mut Rng) -> Kill {
        if rng.bool() {
            Kill::CrashPoint(rng.usize(..self.phases() * CRASH_POINTS_PER_PHASE))
        } else {
            Kill::At(self.any_moment(rng))
        }
    }

    fn any_task(&self, rng: &mut Rng) -> Task {
        if self.needs_debugging && rng.bool() { Task::Debugging } else { Task::Phase(rng.usize(1..=self.phases())) }
    }

    fn any_moment(&self, rng: &mut Rng) -> Moment {
        let nth = rng.usize(1..=self.phases());
        match rng.usize(..12) {
            0..=2 => Moment::AgentCall(self.any_task(rng)),
            3 => Moment::FirstCheck,
            4 => Moment::PhaseCheck(nth),
            5 => Moment::FinalCheck,
            6 => Moment::PreCommitHook(nth),
            7 => Moment::PostCommitHook(nth),
            8 => Moment::BeforeBranchMove(nth),
            9 => Moment::AfterBranchMove(nth),
            _ => Moment::BeforeGitCommand { number: rng.usize(1..=GIT_COMMANDS_PER_LANDING), after_check_of: nth },
        }
    }
}

impl Task {
    /// As in the names of its files.
    pub fn id(self) -> String {
        match self {
            Self::Phase(id) => id.to_string(),
            Self::Debugging => "fix".to_owned(),
        }
    }
}

impl Deed {
    pub fn builds_on_head(self) -> bool {
        use Deed::*;
        matches!(
            self,
            Commit | SwitchToTheirBranch | SwitchToNewBranch | HalfResolveMerge | PullFastForward | PullRebase
        )
    }
}

impl Mischief {
    /// Its name in `shell/careless.sh`.
    pub fn function(self) -> &'static str {
        match self {
            Self::ResetToTheStart => "reset",
            Self::Amend => "amend",
            Self::LeaveRebaseOpen => "leave_rebase",
            Self::LeaveMergeOpen => "leave_merge",
            Self::SwitchToPersonsBranch => "switch_to_theirs",
            Self::SwitchToNewBranch => "switch_to_new",
            Self::Stash => "stash",
            Self::Clean => "clean",
            Self::Commit => "commit",
            Self::UndoOthersWork => "undo_others_work",
            Self::StageASecret => "stage_a_secret",
        }
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let debugging = if self.needs_debugging { ", then debugging" } else { "" };
        writeln!(
            out,
            "A build with --jobs {} of phases that depend on {:?}{debugging}.",
            self.jobs, self.dependencies
        )?;
        for (moment, deed) in &self.deeds {
            writeln!(out, "The person is to {deed:?} at {moment:?}.")?;
        }
        for (task, mischief) in &self.mischief {
            writeln!(out, "The agent is to {mischief:?} in its call for {task:?}.")?;
        }
        self.kill.map_or(Ok(()), |kill| writeln!(out, "wf is to be killed: {kill:?}."))
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
