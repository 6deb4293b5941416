//! A plan that takes more than one run.

use super::{assert_has, html, markdown};
use crate::common::{Project, WORKER, plan};

/// Builds `plan.md`, and has the agent of phase 1 leave a message.
const CALLER: &str = r#"return { subject = function() return "the plan" end, args = { "agent" }, run = function(args)
  require("hooks").after_phase = function(phase)
    if phase.id == "1" then wf.emit("for_you", { task = "1", text = "Run the migration" }) end
  end
  wf.call("build", { "plan.md", "--agent-cmd", args.agent, "--check", "sh tests/a.sh" })
end }"#;

/// A first run has built phase 1, which changed a test, and has failed at phase 2.
fn half_built() -> Project {
    let project = Project::with_plan(&plan(2));
    project.write("tests/a.sh", "true\n").write("caller.lua", CALLER).commit();
    let agent = format!("[ $WF_PHASE = 1 ] || exit 1; echo true >> tests/a.sh; {WORKER}");
    project.wf(&["run", "caller.lua", &agent]).code(1);
    project
}

fn short_commit(project: &Project, phase: &str) -> String {
    project.sh(&format!("git log -1 --format=%H --grep='Wf-Phase: {phase}'"))[..7].to_owned()
}

#[test]
fn a_later_run_of_any_workflow_reports_the_whole_plan() {
    let project = half_built();
    let first = project.wf(&["report", "--json"]).json()["run_id"].take();
    project.build(WORKER, &["--check", "true"]).code(0);
    let report = markdown(&project);
    assert_has(&report, &["**All 2 phases are verified, with 1 notice", "phase 1 changed tests", "Run the migration"]);
    assert_has(&report, &[&format!("| 1: Part 1 | verified | {} |", short_commit(&project, "1")), "1 phase (1)."]);
    assert_has(&report, &[&format!("Phase 1: Part 1 (run {})", first.as_str().unwrap())]);
    assert_has(&html(&project), &["<code>phase-1.txt</code> <span", "<code>phase-2.txt</code> <span"]);

    let task = project.wf(&["report", "--json"]).json()["parts"][0]["tasks"][0].take();
    assert_eq!([&task["status"], &task["earlier"]["status"]], ["done", "verified"]);
    assert_eq!(task["earlier"]["run_id"], first);
    project.wf(&["report", first.as_str().unwrap()]).code(0).says("1 of 2 phases is verified");

    project.build(WORKER, &["--check", "true"]).code(0);
    assert_has(&markdown(&project), &["**All 2 phases are verified", "Run the migration"]);
}

#[test]
fn a_rebased_phase_is_shown_by_its_new_commit() {
    let project = half_built();
    let old = short_commit(&project, "1");
    project.sh("git commit -q --amend --no-edit --date=2001-01-01T00:00:00");
    project.build(WORKER, &["--check", "true"]).code(0);
    let report = markdown(&project);
    assert_has(&report, &[&format!("| 1: Part 1 | verified | {} |", short_commit(&project, "1"))]);
    assert!(!report.contains(&old), "{report}");
}

#[test]
fn a_squashed_phase_is_no_longer_called_verified_but_its_message_stays() {
    let project = half_built();
    project.sh("git commit -q --amend -m 'All of it'");
    project.wf(&["run", "caller.lua", WORKER, "--restart"]).code(0);
    assert_has(&markdown(&project), &["**1 of 2 phases", "no longer on the branch", "Run the migration"]);
}

#[test]
fn another_plan_in_the_same_file_inherits_nothing() {
    let project = half_built();
    project.write("plan.md", project.read("plan.md").replace("Part", "Other")).commit();
    project.build(WORKER, &["--check", "true"]).code(0);
    let report = markdown(&project);
    assert!(report.contains("**1 done** (1)") && !report.contains("migration"), "{report}");
}

#[test]
fn a_phase_that_is_built_again_shows_both_diffs() {
    let project = half_built();
    project.write("plan.md", plan(1)).commit();
    project.build("echo again > phase-1.txt", &["--check", "true"]).code(0);
    assert_has(&markdown(&project), &["**Phase 1, as it was built before:** Run the migration"]);
    assert_has(&html(&project), &["As it was built before", ">+true<", ">+again<"]);
}
