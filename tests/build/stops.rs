//! A run that is stopped from outside while its work is landing.

use rustix::process::Signal;

use crate::common::{Project, Running, WORKER, plan};

/// Starts a build of one phase, and returns once it is held in `hook`.
fn held_in(hook: &str, jobs: &str) -> (Project, Running) {
    let project = Project::with_plan(&plan(1));
    let hold = r#"[ -e phase-1.txt ] || exit 0; rm "$0"; echo held > "$SCRATCH/held"; sleep 600"#;
    project.executable(&format!(".git/hooks/{hook}"), hold);
    let run = project.start(&["build", "plan.md", "--jobs", jobs, "--agent-cmd", WORKER]);
    project.wait_for_notes("held");
    (project, run)
}

#[test]
fn what_a_person_does_after_stopping_a_lanes_landing_stays_theirs() {
    let (project, run) = held_in("pre-commit", "2");
    project.wf(&["stop"]).code(0);
    run.wait().code(130);
    assert_eq!(project.sh("git status --porcelain"), "");

    project.write("mine", "").commit().write("diary", "");
    assert_eq!(project.wf(&["resume", "--json"]).code(0).phases(), "1:unverified:1");
    assert_eq!(project.sh("git log --format=%s"), "Phase 1: Part 1\nmore\nstart");
    assert_eq!(project.sh("git status --porcelain"), "?? diary");
    assert_eq!(project.notes("calls"), ["1"]);
}

#[test]
fn ctrl_c_before_or_after_the_commit_leaves_one_commit_and_no_further_call() {
    for hook in ["commit-msg", "post-commit"] {
        for jobs in ["1", "2"] {
            let (project, run) = held_in(hook, jobs);
            run.signal(Signal::INT);
            run.wait().code(130);
            let is_marked = project.read("plan.md").contains("- [x]");
            assert_eq!(is_marked, hook == "post-commit", "{hook}, {jobs} jobs");

            project.wf(&["resume"]).code(0);
            assert_eq!(project.committed_phases(), ["1"]);
            assert_eq!(project.notes("calls"), ["1"]);
            assert_eq!(project.sh("git status --porcelain; git worktree list | wc -l"), "1");
        }
    }
}
