//! `--jobs`: phases in work trees of their own, merged one at a time.

mod interruptions;
mod merging;
mod scheduling;
mod worktrees;

use crate::common::{Project, phase, plan_of};

/// Defines `meet NAME`, which notes that this phase has begun and waits for phase NAME to have begun too, and
/// `merged NAME`, which waits for that phase's commit.
const WAITS: &str = r#"touch "$SCRATCH/began-$WF_PHASE"
    meet() { until [ -e "$SCRATCH/began-$1" ]; do sleep 0.01; done; }
    merged() { until git log main --format=%B | grep -qx "Wf-Phase: $1"; do sleep 0.01; done; }"#;

/// A project whose phases, numbered from 1, have these dependencies.
fn graph(dependencies: &[&str]) -> Project {
    Project::with_plan(&plan_of((1..).zip(dependencies).map(|(id, on)| phase(id, &format!("dependencies: [{on}]")))))
}

#[track_caller]
fn assert_tidy(project: &Project) {
    let left = project.sh("git status --short; git worktree list | wc -l; git for-each-ref --format='%(refname)'");
    assert_eq!(left, "1\nrefs/heads/main");
}
