//! Runs of `ralph`, `verify` and a user's workflow that the release began, finished by this binary.

use super::rig::{assert_landed, calls};
use super::stored_run::{assert_opens, assert_work_was_kept, restore};
use crate::common::Project;

#[track_caller]
fn assert_ralph_finishes(project: &Project, words: &[&str]) {
    let output = project.wf(words).code(0);
    assert_eq!(output.phases(), "01-01:verified:1 01-02:verified:2 01-03:verified:1");
    assert_work_was_kept(project, "01-02");
    assert_landed(project, &["01-01", "01-02", "01-03"], "");
    assert_eq!(project.sh("git ls-files '*-SUMMARY.md' | wc -l"), "3");
    assert_opens(project);
}

#[test]
fn ralph_asking_is_told_to_retry() {
    let project = restore("ralph_asking");
    assert_opens(&project);
    assert_ralph_finishes(&project, &["answer", "--json", "retry"]);
    assert_eq!(calls(&project), "01-02 01-03");
}

#[test]
fn ralph_asking_is_told_to_skip() {
    let project = restore("ralph_asking");
    let skipped = project.wf(&["answer", "--json", "skip"]).code(3);
    assert_eq!(skipped.phases(), "01-01:verified:1 01-02:skipped:1 01-03:verified:1");
    assert_eq!(project.sh("git ls-files '*-01-02.txt'"), "");
    assert_ralph_finishes(&project, &["resume", "--json"]);
    assert_eq!(calls(&project), "01-03 01-02");
}

#[test]
fn ralph_asking_is_told_to_abort() {
    let project = restore("ralph_asking");
    project.wf(&["answer", "--json", "abort"]).code(130).reason("user_abort");
    assert_eq!(calls(&project), "");
    assert_eq!(project.committed_phases(), ["01-01"]);
}

#[test]
fn ralph_takes_up_a_skipped_plan() {
    let project = restore("ralph_skipped");
    assert_opens(&project);
    assert_ralph_finishes(&project, &["resume", "--json"]);
    assert_eq!(calls(&project), "01-02");
}

#[test]
fn verify_killed_in_its_fix_goes_on_and_commits_nothing() {
    let project = restore("verify_fixing");
    assert_opens(&project);
    let head = project.sh("git rev-parse HEAD");
    let result = project.wf(&["resume", "--json"]).code(0).result();
    assert_eq!(result["verdict"], "approve");
    assert_eq!(result["rounds"], 2);
    assert_eq!(result["changed"], serde_json::json!(["work-fix.txt"]));
    assert_eq!(calls(&project), "fix verify");
    assert_eq!(project.read("work-fix.txt"), "half\nwhole\n");
    assert_eq!(project.sh("git rev-parse HEAD"), head);
    assert_opens(&project);
}

#[test]
fn a_called_build_goes_on_with_one_phase_in_hand_and_one_parked() {
    let project = restore("nested");
    assert_opens(&project);
    let output = project.wf(&["resume", "--json"]).code(0);
    assert_eq!(output.phases(), "1:verified:1 2:verified:4 3:verified:1");
    assert_eq!(calls(&project), "3 2");
    assert_work_was_kept(&project, "2");
    assert_work_was_kept(&project, "3");
    assert_landed(&project, &["1", "2", "3"], "");
    assert_opens(&project);
}
