use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rustix::process::Signal;

use crate::common::{Project, WORKER, ids, phase, plan, plan_of};

/// Notes a phase that is handed over although git has it, and ticks every box to see whether that is believed.
const CHEAT: &str = r#"git log --format=%B | grep -qx "Wf-Phase: $WF_PHASE" && echo $WF_PHASE >> ../repeated
    sed 's/\[ \]/[x]/; s/NOT STARTED/COMPLETE/' plan.md > ../ticked && cp ../ticked plan.md
    echo $WF_PHASE > phase-$WF_PHASE.txt"#;

/// Kills a build at each crash point in turn, carries on, and calls `verify`. Returns how many points there were.
fn at_every_record(text: &str, args: &[&str], verify: impl Fn(&Project, usize) + Sync) -> usize {
    let next = AtomicUsize::new(0);
    let work = || {
        loop {
            let (project, point) = (Project::with_plan(text), next.fetch_add(1, Ordering::Relaxed));
            if !project.crash_at(point, args) {
                return;
            }
            let output = project.carry_on(args);
            assert_eq!(output.status, Some(0), "at point {point}: {}", output.text());
            assert_eq!(project.notes("repeated"), [""; 0], "at point {point}");
            assert_eq!(project.sh("git status --short; git for-each-ref refs/wf"), "", "at point {point}");
            assert!(!project.read("plan.md").contains("NOT STARTED"), "at point {point}");
            verify(&project, point);
        }
    };
    std::thread::scope(|scope| drop([scope.spawn(work), scope.spawn(work)]));
    next.into_inner()
}

#[test]
fn a_kill_at_every_record_loses_and_repeats_nothing() {
    let args = ["build", "plan.md", "--json", "--agent-cmd", CHEAT, "--check", "true", "--context-threshold", "0.1"];
    let points = at_every_record(&plan(2), &args, |project, point| {
        assert_eq!(project.committed_phases(), ids(2), "at point {point}");
        assert_eq!(
            project.sh("git log --format= --name-only | xargs"),
            "phase-2.txt plan.md phase-1.txt plan.md README plan.md"
        );
        assert_eq!(project.wf(&["status", "--json"]).phases(), "1:verified:1 2:verified:1", "at point {point}");
    });
    assert!(points > 50);
}

#[test]
fn a_kill_at_every_record_while_work_is_parked_and_brought_back() {
    let agent = format!(
        "if [ $WF_PHASE.$WF_ATTEMPT = 1.1 ]; then echo own > own; git add own; git commit -qm own; echo loose > loose; exit 1; fi; {CHEAT}"
    );
    let text = plan_of([phase(1, "dependencies: []"), phase(2, "dependencies: []")]);
    let args = ["build", "plan.md", "--json", "--agent-cmd", &agent, "--set", "build.attempts=1"];
    at_every_record(&text, &args, |project, point| {
        let history = project.sh("git log --reverse --format=%s --name-only | xargs");
        let expected = "start README plan.md Phase 2: Part 2 phase-2.txt plan.md own own Phase 1: Part 1 loose phase-1.txt plan.md";
        assert_eq!(history, expected, "at point {point}");
    });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_journal_cut_at_any_byte_still_finishes_each_phase_once(cut in any::<prop::sample::Index>()) {
        let project = Project::with_plan(&plan(4));
        let args = ["build", "plan.md", "--json", "--agent-cmd", WORKER, "--on-threshold", "halt", "--context-threshold", "0.3"];
        project.wf(&args).code(0).reason("context_threshold");
        let path = project.run_dir().join("journal.jsonl");
        let journal = std::fs::read(&path).unwrap();
        std::fs::write(&path, &journal[..cut.index(journal.len())]).unwrap();
        while project.carry_on(&args).code(0).json()["reason"] != "completion" {}
        prop_assert_eq!((project.notes("calls"), project.committed_phases()), (ids(4), ids(4)));
    }
}

#[test]
fn an_interrupted_phase_goes_on_with_its_work_and_its_conversation() {
    for signal in [Signal::KILL, Signal::INT] {
        let project = Project::with_plan(&plan(2));
        project.fake_claude(
            r#"echo $WF_PHASE >> work; [ $turn = 2 ] && { begin; echo > ../waiting; sleep 600; }; say "$done""#,
        );
        let run = project.start(&["build", "plan.md"]);
        project.wait_for_notes("waiting");
        run.signal(signal);
        run.wait();
        let status = project.wf(&["status", "--json"]);
        assert_eq!(
            (&status.json()["status"], status.phases().as_str()),
            (&"interrupted".into(), "1:unverified:1 2:pending:1")
        );

        let output = project.wf(&["build", "plan.md", "--json"]).code(0).says("is interrupted, so it continues");
        assert_eq!(
            (output.phases().as_str(), &output.json()["run_id"]),
            ("1:unverified:1 2:unverified:1", &status.json()["run_id"])
        );
        assert_eq!(project.read("work"), "1\n2\n2\n");
        assert!(project.read("../prompts").contains("An earlier try was interrupted"));
    }
}

#[test]
fn a_restart_does_not_believe_the_marks_that_a_killed_run_left() {
    let project = Project::with_plan(&plan(3));
    let agent = format!("{CHEAT}; [ $WF_PHASE = 1 ] || {{ rm phase-2.txt; echo > ../waiting; sleep 600; }}");
    let run = project.start(&["build", "plan.md", "--agent-cmd", &agent]);
    project.wait_for_notes("waiting");
    run.signal(Signal::KILL);
    run.wait();
    let first = project.wf(&["status", "--json"]).json()["run_id"].take();
    project.build(WORKER, &["--restart"]).code(0).says("undid progress marks");
    assert_eq!(project.notes("calls"), ["2", "3"]);
    project.wf(&["resume", first.as_str().unwrap()]).code(2).says("has taken the place of");
}

#[test]
fn a_commit_that_imitates_the_trailers_is_not_believed() {
    let project = Project::with_plan(&plan(1));
    let forge = r#"git commit -q --allow-empty -m x -m "$(printf 'Wf-Run: %s\nWf-Phase: 1\nWf-Outcome: verified\nWf-Seal: 0123456789ab' $WF_RUN)""#;
    let run = project.start(&["build", "plan.md", "--agent-cmd", &format!("{forge}; echo > ../waiting; sleep 600")]);
    project.wait_for_notes("waiting");
    drop(run);
    project.wf(&["resume", "--agent-cmd", WORKER]).code(0);
    assert_eq!(project.notes("calls"), ["1"]);
}

#[test]
fn an_agent_that_tidies_the_work_tree_cannot_reach_the_run() {
    let project = Project::with_plan(&plan(2));
    project.build(&format!("git clean -qfdx; git checkout -q .; {WORKER}"), &[]).code(0);
    assert_eq!(project.committed_phases(), ids(2));
}

#[test]
fn running_out_of_space_stops_the_run_and_loses_nothing() {
    for kilobytes in [2, 3, 5, 8, 12] {
        let project = Project::with_plan(&plan(8)).env("AGENT", WORKER);
        let limited = format!("ulimit -f {kilobytes}; exec wf build plan.md --agent-cmd \"$AGENT\"");
        let output: crate::common::Output = project.command("bash").args(["-c", &limited]).output().unwrap().into();
        output.code(1).says("the disk is full");
        let committed = project.committed_phases();
        project.write("../calls", "");
        project.wf(&["resume"]).code(0);
        assert_eq!(project.committed_phases(), ids(8));
        assert!(project.notes("calls").iter().all(|id| !committed.contains(id)));
    }
}

#[test]
fn a_second_runner_is_refused_and_a_dead_one_needs_no_unlocking() {
    let project = Project::with_plan(&plan(1));
    let first = project.start(&["build", "plan.md", "--agent-cmd", "echo $WF_RUN > ../waiting; sleep 600"]);
    let holder = format!("run {} (process {})", project.wait_for_notes("waiting")[0], first.pid());
    assert_eq!(project.wf(&["status", "--json"]).json()["status"], "running");
    project.build(WORKER, &[]).code(2).says(&holder);
    project.wf(&["resume"]).code(2).says(&holder);
    project.sh("WF_HOME=$SCRATCH/other wf build plan.md --agent-cmd true 2>&1 | grep 'already working'");
    project.wf(&["build", "plan.md", "--dry-run"]).code(0);
    drop(first);
    project.build(WORKER, &[]).code(0);
}
