use rustix::process::Signal;

use super::{assert_has, html, markdown};
use crate::common::{Project, WORKER, phase, plan, plan_of};

#[test]
fn every_outcome_is_told_apart_with_its_evidence() {
    let project = Project::with_plan(&plan_of([
        phase(1, "dependencies: []\n\n**Verify**: `cat phase-1.txt || { echo not there yet; false; }`"),
        phase(2, "dependencies: []"),
        phase(3, "dependencies: []\n\n**Verify**: `true`"),
        phase(4, "dependencies: []"),
        phase(5, "dependencies: [4]"),
        phase(6, "dependencies: []").replace("NOT STARTED", "SKIPPED"),
    ]));
    project.fake_claude(
        r#"cost=$turn
        case $WF_PHASE:$WF_ATTEMPT in
          1:1) touch draft.txt ;;
          3:*) say 'It was there. <phase-status>no-change</phase-status>' ;;
          4:*) say 'Which port? <phase-status>blocked</phase-status>' ;;
          *) echo ok > phase-$WF_PHASE.txt ;;
        esac; say "$done""#,
    );
    let result = project.wf(&["build", "plan.md", "--json"]).code(3).result();
    let commit = &result["phases"][0]["commit"].as_str().unwrap()[..7];

    let report = markdown(&project);
    assert!(report.starts_with("## wf build plan.md\n\n**1 of 6 "), "{report}");
    let groups = ["1 verified** (1)", "1 unverified** (2)", "1 unchanged** (3)", "1 blocked** (4)", "1 pending** (5)"];
    assert_has(&report, &groups);
    assert_has(&report, &["1 skipped** (6)", "The run is paused", ", $5.00.", "Which port?", "It was there."]);
    assert_has(&report, &[&format!("| 1: Part 1 | verified | {commit} | 2 | 2 | $2.00 |")]);
    assert_has(&report, &["**Attempt 1, rejected**", "\nnot there yet\n", "Files: `draft.txt`, `phase-1.txt`"]);
    assert_has(&html(&project), &[commit, "\nnot there yet</pre>", "<code>draft.txt</code>", "Which port?", "$5.00"]);
    assert!(!report.contains(project.scratch.to_str().unwrap()), "{report}");
}

#[test]
fn a_failed_phase_and_a_changed_test_are_at_the_top() {
    let project = Project::with_plan(&plan_of([phase(1, ""), phase(2, "**Verify**: `false`")]));
    project.write("tests/a.sh", "true\n").commit();
    project.build(&format!("{WORKER}; echo >> tests/a.sh"), &["--check", "sh tests/a.sh"]).code(1);
    let report = markdown(&project);
    let top = report.split("###").next().unwrap();
    assert_has(top, &["with 1 notice to read.**", "The run failed: stuck", "**1 failed** (2)", "no cost reported"]);
    assert_has(top, &["changed tests or checks: tests/a.sh", "`sh tests/a.sh` has had no final run"]);
}

#[test]
fn verified_phases_do_not_hide_a_red_final_check() {
    let project = Project::with_plan(&plan_of([phase(1, "**Verify**: `true`")]));
    project.build(WORKER, &["--check", "echo still red; false"]).code(1);
    assert_has(&markdown(&project), &["is verified, and the project's checks fail.**", "\nstill red\n"]);
    assert_has(&html(&project), &[r#"<section class="trust bad">"#]);
}

#[test]
fn a_run_is_reported_while_live_after_a_kill_and_over_both_sessions() {
    let project = Project::with_plan(&plan(2));
    let agent = format!(r#"[ "$WF_PHASE" = 2 ] && [ ! -e ../held ] && echo > ../held && sleep 600; {WORKER}"#);
    let running = project.start(&["build", "plan.md", "--agent-cmd", &agent, "--check", "true"]);
    project.wait_for_notes("held");
    assert_has(&markdown(&project), &["The run is still going.", "**1 verified** (1)", "**1 running** (2)"]);

    running.signal(Signal::KILL);
    running.wait();
    assert_has(&markdown(&project), &["process died", "**1 interrupted** (2)"]);

    project.wf(&["resume"]).code(0);
    let report = markdown(&project);
    assert_has(&report, &["**All 2 ", "The run finished.", "1 resume,", "`true` passed at the end"]);
    assert_has(&report, &["**Attempt 1, interrupted**", "`phase-1.txt`", "`phase-2.txt`"]);
    assert_has(&html(&project), &[r#"<section class="trust good">"#]);
}

#[test]
fn each_lane_has_a_row_in_the_timeline() {
    let project = Project::with_plan(&plan_of([1, 2].map(|id| phase(id, "dependencies: []"))));
    project.build(WORKER, &["--jobs", "2"]).code(0);
    assert_has(&markdown(&project), &["\nlane 1 |", "\nlane 2 |"]);
    assert_has(&html(&project), &[r##"href="#task-1""##, r##"href="#task-2""##, r#"id="task-2""#]);
}
