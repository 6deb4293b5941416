use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rustix::process::Signal;

use super::{WAITS, assert_tidy, graph};
use crate::common::{ids, wait_until};

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 0, ..Default::default() })]

    #[test]
    fn kills_at_random_points_lose_and_repeat_nothing(first in 0..130_usize, second in 0..60_usize) {
        let project = graph(&["", "", "", "1, 2"]);
        let agent = r#"git log main --format=%B | grep -qx "Wf-Phase: $WF_PHASE" && echo $WF_PHASE >> $SCRATCH/repeated
            echo $WF_PHASE > phase-$WF_PHASE.txt"#;
        let args = ["build", "plan.md", "--json", "--jobs", "3", "--agent-cmd", agent];
        prop_assert!(project.crash_at(first, &args));
        // There is nothing to resume if the first kill came before the run was recorded.
        prop_assert!(project.crash_at(second, &["resume"]) || project.crash_at(second, &args));
        project.carry_on(&args).code(0);

        let mut committed = project.committed_phases();
        for (age, id) in committed.iter().rev().enumerate() {
            prop_assert_eq!(project.sh(&format!("git show --format= --name-only HEAD~{age} | xargs")), format!("phase-{id}.txt plan.md"));
        }
        committed.sort();
        prop_assert_eq!((committed, project.notes("repeated")), (ids(4), vec![]));
        assert_tidy(&project);
    }
}

#[test]
fn every_lane_resumes_with_its_work_whatever_the_number_of_jobs() {
    for (signal, jobs) in [(Signal::KILL, "3"), (Signal::INT, "1")] {
        let project = graph(&["", "", ""]);
        let run = project.start(&[
            "build",
            "plan.md",
            "--jobs",
            "3",
            "--agent-cmd",
            "echo half > p$WF_PHASE; echo $$ >> $SCRATCH/pids; sleep 600",
        ]);
        wait_until("three agents", || project.notes("pids").len() == 3);
        run.signal(signal);
        run.wait();
        let output =
            project.wf(&["resume", "--json", "--jobs", jobs, "--agent-cmd", "echo whole >> p$WF_PHASE"]).code(0);
        assert_eq!(output.phases(), "1:unverified:1 2:unverified:1 3:unverified:1");
        assert_eq!(project.sh("cat p1 p2 p3 | xargs"), ["half whole"; 3].join(" "));
        assert!(!project.notes("pids").iter().any(|pid| crate::common::is_alive(pid)));
        assert_tidy(&project);
    }
}

#[test]
fn a_usage_limit_holds_every_lane() {
    let project = graph(&["", "", "2"]);
    let limit = r#"echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + 3600))'}}'"#;
    let held = "until grep -q '\"wait\"' $WF_HOME/projects/*/runs/*/events.jsonl; do sleep 0.01; done";
    project.fake_claude(&format!(
        "[ $WF_PHASE = 1 ] && {{ {limit}; fail '\"api_error_status\":429'; }}; {held}; touch p$WF_PHASE; say \"$done\""
    ));
    let run = project.start(&["build", "plan.md", "--json", "--jobs", "2"]);
    wait_until("both lanes to wait", || project.wf(&["logs"]).stdout.matches("waiting").count() == 2);
    project.wf(&["pause"]).code(0);
    run.wait().code(3);
    assert_eq!((project.notes("conversations").len(), project.committed_phases()), (2, vec!["2".to_owned()]));
}

#[test]
fn the_budget_covers_all_lanes() {
    let project = graph(&["", "", "1, 2"]);
    project.fake_claude(&format!("{WAITS}; meet 1; meet 2; touch p$WF_PHASE; cost=$turn; say \"$done\""));
    let output =
        project.wf(&["build", "plan.md", "--json", "--jobs", "2", "--max-cost", "1.5"]).code(3).reason("budget");
    assert_eq!(
        (output.phases().as_str(), &output.result()["cost_usd"]),
        ("1:unverified:1 2:unverified:1 3:pending:0", &2.into())
    );
    assert_tidy(&project);
}

#[test]
fn a_restart_removes_the_old_lanes_and_keeps_their_work() {
    let project = graph(&[""]);
    let agent = "echo half > work; echo > $SCRATCH/waiting; sleep 600";
    let run = project.start(&["build", "plan.md", "--jobs", "2", "--agent-cmd", agent]);
    project.wait_for_notes("waiting");
    drop(run);
    project.build("touch other", &["--restart"]).code(0).says("is kept at refs/wf/");
    let left = "git worktree list | wc -l; git show $(git for-each-ref --format='%(refname)' refs/wf):work";
    assert_eq!(project.sh(left), "1\nhalf");
}

#[test]
fn an_interrupted_phase_returns_to_its_own_conversation() {
    let project = graph(&["", "", ""]);
    let hang = "[ $turn = 1 ] && { begin; echo $WF_PHASE $id >> $SCRATCH/before; sleep 600; }";
    project.fake_claude(&format!(
        "[ $WF_PHASE = 1 ] || {{ {hang}; echo $WF_PHASE $id >> $SCRATCH/after; }}; touch p$WF_PHASE; say \"$done\""
    ));
    let run = project.start(&["build", "plan.md", "--jobs", "3", "--fresh"]);
    let announced = || project.wf(&["logs", "--json"]).stdout.matches("\"type\":\"conversation\"").count();
    wait_until("one phase done and two under way", || announced() == 3 && project.committed_phases() == ["1"]);
    run.signal(Signal::INT);
    run.wait().code(130);
    project.wf(&["resume"]).code(0);
    assert_eq!(project.sh("sort ../after"), project.sh("sort ../before"));
}
