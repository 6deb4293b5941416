//! Seeded builds in which a person, a careless agent and a kill get in the way, and no work may be lost.
//!
//! A seed fixes the scenario, but not the order in which lanes reach their cues.
//!
//! `WF_MODEL_SEEDS=FROM..TO cargo test seeded` runs other seeds; `TO` is left out.
//! With `-- --nocapture`, each seed says in one line how it went.

mod moments;
mod oracle;
mod person;
mod play;
mod rig;
mod scenario;
mod session;

use std::ops::Range;
use std::sync::Mutex;

use scenario::{Deed, Kill, Moment, Scenario, Task};

const DEFAULT_SEEDS: Range<u64> = 0..36;
const CRASH_POINTS_OF_THE_START: Range<usize> = 3..22;
const THREADS: usize = 2;

#[test]
fn seeded_builds_lose_nothing() {
    let seeds = Mutex::new(chosen_seeds());
    let next_seed = || seeds.lock().unwrap().next();
    let failures = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    match play::run(Scenario::from_seed(seed)) {
                        Ok(story) => println!("seed {seed} passes: {story}"),
                        Err(failure) => failures.lock().unwrap().push((seed, failure)),
                    }
                }
            });
        }
    });

    let mut failures = failures.into_inner().unwrap();
    failures.sort_by_key(|(seed, _)| *seed);
    for (seed, failure) in &failures {
        println!("\n======== seed {seed} ========\n{failure}");
    }
    let list: Vec<_> = failures.iter().map(|(seed, failure)| format!("seed {seed}: {}", failure.violation)).collect();
    assert!(list.is_empty(), "{} of {} seeds fail:\n{}", list.len(), chosen_seeds().count(), list.join("\n"));
}

/// Few seeds fall between the run's first record and the one that notes its branch.
#[test]
fn a_run_that_is_killed_at_its_start_takes_no_other_branch() {
    for point in CRASH_POINTS_OF_THE_START {
        let (kill, deeds) = (Some(Kill::CrashPoint(point)), vec![(Moment::Stopped, Deed::SwitchToTheirBranch)]);
        let early =
            Scenario { jobs: 1, dependencies: vec![vec![]], needs_debugging: false, kill, deeds, mischief: vec![] };
        play::run(early).unwrap_or_else(|failure| panic!("{failure}"));
    }
}

/// If these fail, suspect the model before the rules.
#[test]
fn builds_that_nobody_disturbs_pass() {
    for jobs in [1, 3] {
        for kill in [None, Some(Kill::At(Moment::AgentCall(Task::Phase(2))))] {
            let calm = Scenario { jobs, kill, deeds: vec![], mischief: vec![], ..Scenario::from_seed(0) };
            play::run(calm).unwrap_or_else(|failure| panic!("{failure}"));
        }
    }
}

fn chosen_seeds() -> Range<u64> {
    let Ok(range) = std::env::var("WF_MODEL_SEEDS") else { return DEFAULT_SEEDS };
    let parsed = range.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    parsed.filter(|seeds| !seeds.is_empty()).expect("WF_MODEL_SEEDS must be FROM..TO, such as 7..8")
}
