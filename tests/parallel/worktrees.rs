//! `--worktree`: several runs at once in one repository.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rustix::process::Signal;

use crate::common::{Project, WORKER, is_alive, plan, wait_until};

/// Notes its process, and works once `$SCRATCH/go` exists.
const HELD: &str =
    r#"echo $$ >> "$SCRATCH/pids"; until [ -e "$SCRATCH/go" ]; do sleep 0.01; done; echo x > "phase-$WF_PHASE.txt""#;

fn with_two_plans() -> Project {
    let project = Project::with_plan(&plan(1));
    project.write("other.md", plan(1)).commit();
    project
}

/// The output of `wf` in the second work tree.
fn elsewhere(project: &Project, words: &str) -> String {
    project.sh(&format!("cd \"$SCRATCH/second\" && {} {words} 2>&1 || true", crate::common::WF))
}

#[test]
fn builds_run_beside_each_other_and_the_checkout_and_are_found_from_any_work_tree() {
    let project = with_two_plans();
    project.sh("git worktree add --quiet --detach \"$SCRATCH/second\"");
    let first = project.start(&["build", "plan.md", "--worktree", "--agent-cmd", HELD]);
    wait_until("the first agent", || project.notes("pids").len() == 1);
    let second = project.start(&["build", "other.md", "--worktree", "--agent-cmd", HELD]);
    wait_until("both agents", || project.notes("pids").len() == 2);

    project.lua("wf.log('the checkout is free')").code(0);
    project.build(HELD, &["--worktree"]).code(2).says("is already working on this");
    project.build(HELD, &["--worktree", "--restart"]).code(2).says("is already working on this");
    project.build(HELD, &["--worktree", "--branch", "wf/other"]).code(2).says("the branch wf/other is in use by run");
    assert_eq!(elsewhere(&project, "runs").matches("running").count(), 2);
    assert!(elsewhere(&project, "status").contains("Also running"));
    assert!(elsewhere(&project, "stop").contains("2 runs are running"));

    second.signal(Signal::KILL);
    second.wait();
    project.sh("touch \"$SCRATCH/go\"");
    first.wait().code(0).says("git merge wf/plan");
    assert!(elsewhere(&project, "resume").contains("git merge wf/other"));
    assert!(elsewhere(&project, "report").contains("other.md"));
    assert!(!project.notes("pids").iter().any(|pid| is_alive(pid)));
    assert!(elsewhere(&project, "gc --older-than 0s").contains("Removed 3 run(s)"));
    assert_eq!(project.sh("git status --short; git worktree list | wc -l"), "?? flow.lua\n2");
}

#[test]
fn gc_removes_the_work_tree_of_a_failed_run_unless_it_holds_uncommitted_work() {
    let project = Project::new();
    project.write("README", "hello").commit().write("plan.md", plan(1));
    project.build("false", &["--worktree", "--set", "build.attempts=1"]).code(1);
    let tree = project.sh("git worktree list --porcelain | sed -n 's/^worktree //p' | tail -n 1");
    project.wf(&["gc"]).code(0).never_says("work tree");
    project.sh(&format!("touch '{tree}/mine'"));
    project.wf(&["gc", "--older-than", "0s"]).code(0).says("Kept the work tree");
    project.sh(&format!("rm '{tree}/mine'"));
    project.wf(&["gc", "--older-than", "0s"]).code(0).says("Removed the work tree");
    assert_eq!(project.sh("git worktree list | wc -l; git branch --list 'wf/*'"), "1\n  wf/plan");
}

#[test]
fn a_script_that_an_agent_beside_the_checkout_has_changed_needs_trust() {
    let project = with_two_plans();
    project.write(".wf/config.lua", "return {}").commit();
    project.wf(&["trust"]).code(0);
    let run = project.start(&["build", "plan.md", "--worktree", "--agent-cmd", HELD]);
    project.wait_for_notes("pids");
    project.write(".wf/config.lua", "return { build = { attempts = 9 } }");
    project.wf(&["build", "other.md", "--worktree", "--agent-cmd", WORKER]).says("changed while an agent was working");
    project.sh("touch \"$SCRATCH/go\"");
    run.wait().code(0).says(".wf/config.lua changed during the run");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn kills_at_random_points_leave_the_checkout_alone_and_repeat_nothing(first in 0..90_usize, second in 0..40_usize) {
        let project = Project::new();
        project.write("README", "hello").commit().write("plan.md", plan(2));
        let state = "git status --short --branch; git rev-parse HEAD; cat plan.md";
        let before = project.sh(state);
        let agent = r#"git log --format=%B | grep -qx "Wf-Phase: $WF_PHASE" && echo $WF_PHASE >> $SCRATCH/repeated
            echo $WF_PHASE > phase-$WF_PHASE.txt"#;
        let args = ["build", "plan.md", "--json", "--worktree", "--agent-cmd", agent];
        project.crash_at(first, &args);
        project.crash_at(second, &args);
        project.wf(&args).code(0);

        prop_assert_eq!(project.sh(state), before);
        let built = project.sh("git log --reverse --format= --name-only main..wf/plan | xargs; git worktree list | wc -l");
        prop_assert_eq!(built, "phase-1.txt plan.md phase-2.txt plan.md\n1");
        prop_assert_eq!(project.notes("repeated"), Vec::<String>::new());
    }
}
