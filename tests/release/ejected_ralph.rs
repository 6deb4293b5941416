//! The release's `ralph.lua` in `.wf/workflows/`, on the bundled libraries.

use super::rig::{agent_first, assert_landed, calls, eject, gsd_project};
use super::stored_run::{assert_work_was_kept, restore};
use crate::common::{Output, Project};

const ALL: &[&str] = &["01-01", "01-02", "01-03"];
const SECOND_AT_SECOND_ATTEMPT: &str = "01-01:verified:1 01-02:verified:2 01-03:verified:1";

fn project() -> Project {
    let project = gsd_project();
    eject(&project, "workflows/ralph.lua");
    project
}

/// The first agent for 01-02 does half the work and writes no summary.
fn failing_once() -> Project {
    let project = project();
    agent_first(&project, r#"[ "$id.$WF_ATTEMPT" != 01-02.1 ] || { echo half > work-01-02.txt; exit; }"#);
    project
}

fn ralph(project: &Project, words: &[&str]) -> Output {
    project.wf(&[&["ralph", "--json", "--agent-cmd", "agent", "--check", "check"], words].concat())
}

#[track_caller]
fn assert_mended(project: &Project, output: Output) {
    assert_eq!(output.code(0).phases(), SECOND_AT_SECOND_ATTEMPT);
    assert_eq!(project.read("work-01-02.txt"), "half\nwhole\n");
    assert_landed(project, ALL, "");
}

#[test]
fn every_plan_is_executed() {
    for jobs in ["1", "2"] {
        let project = project();
        let output = ralph(&project, &["--jobs", jobs]).code(0);
        assert_eq!(output.phases(), "01-01:verified:1 01-02:verified:1 01-03:verified:1");
        assert_eq!(project.sh("git ls-files '*-SUMMARY.md' | wc -l"), "3");
        assert_landed(&project, ALL, "");
    }
}

#[test]
fn it_passes_the_check_and_a_dry_run_gives_the_order() {
    let project = project();
    project.wf(&["check"]).code(0);
    assert_eq!(ralph(&project, &["--dry-run"]).code(0).result()["order"], serde_json::json!(ALL));
    assert_eq!(calls(&project), "");
}

#[test]
fn start_from_leaves_out_the_earlier_plans() {
    let project = project();
    ralph(&project, &["--start-from", "01-02"]).code(0);
    assert_eq!(calls(&project), "01-02 01-03");
    assert_landed(&project, &ALL[1..], "");
}

#[test]
fn retry_tells_the_next_agent_what_was_wrong() {
    let project = failing_once();
    assert_mended(&project, ralph(&project, &["--on-failure", "retry"]));
    assert!(project.read("../prompt-01-02").contains("was not written"));
}

#[test]
fn retry_gives_up_after_three_failures() {
    let project = project();
    agent_first(&project, "echo half >> work.txt; exit");
    ralph(&project, &["--on-failure", "retry"]).code(1).reason("stuck");
    assert_eq!(calls(&project), "01-01 01-01 01-01");
}

#[test]
fn skip_parks_the_work_until_a_resume() {
    let project = failing_once();
    let skipped = ralph(&project, &["--on-failure", "skip"]).code(3);
    assert_eq!(skipped.phases(), "01-01:verified:1 01-02:skipped:1 01-03:verified:1");
    assert!(!project.exists("work-01-02.txt"));
    assert_mended(&project, project.wf(&["resume", "--json"]));
}

#[test]
fn abort_ends_the_run_and_a_resume_tries_again() {
    let project = failing_once();
    ralph(&project, &["--on-failure", "abort"]).code(130).reason("user_abort");
    assert_eq!(calls(&project), "01-01 01-02");
    assert_mended(&project, project.wf(&["resume", "--json"]));
}

#[test]
fn a_failure_is_put_to_a_person() {
    let project = failing_once();
    ralph(&project, &[]).code(3).reason("needs_input");
    assert_eq!(calls(&project), "01-01 01-02");
    assert_mended(&project, project.wf(&["answer", "--json", "retry"]));
}

#[test]
fn a_person_verifies_the_work_before_it_is_committed() {
    let project = project();
    let path = ".planning/phases/01-core/01-02-PLAN.md";
    let task = "<task type=\"checkpoint:human-verify\">\n<how-to-verify>Open the page</how-to-verify>\n</task>\n";
    project.write(path, project.read(path) + task).commit();
    ralph(&project, &[]).code(3).says("Open the page");
    assert_eq!(project.read("work-01-02.txt"), "whole\n");

    project.wf(&["answer", "The page is blank"]).code(3).says("Open the page");
    assert!(project.read("../prompt-01-02").contains("The page is blank"));
    assert_eq!(project.committed_phases(), ["01-01"]);

    assert_eq!(project.wf(&["answer", "--json", "approved"]).code(0).phases(), SECOND_AT_SECOND_ATTEMPT);
    assert_eq!(calls(&project), "01-01 01-02 01-02 01-03");
    assert_landed(&project, ALL, "");
}

#[test]
fn it_takes_the_answer_to_a_question_of_the_release() {
    let project = restore("ralph_asking");
    eject(&project, "workflows/ralph.lua");
    assert_mended(&project, project.wf(&["answer", "--json", "retry"]));
    assert_work_was_kept(&project, "01-02");
}
