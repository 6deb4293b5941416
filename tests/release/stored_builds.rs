//! Builds that the release began, finished by this binary. `fixtures/make` says how each one stopped.

use super::rig::{assert_landed, calls};
use super::stored_run::{assert_opens, assert_work_was_kept, restore};
use crate::common::{Output, Project};

const RESUME: &[&str] = &["resume", "--json"];
const ALL_AT_FIRST_ATTEMPT: &str = "1:verified:1 2:verified:1 3:verified:1";

/// Finishes a stored build with the command `words`, and asserts what holds for every one.
#[track_caller]
fn finish(name: &str, words: &[&str]) -> (Project, Output) {
    let project = restore(name);
    assert_opens(&project);
    let accepted = project.sh("git log --format=%H --grep=^Wf-Phase: main");
    let output = project.wf(words).code(0).never_says("while the run was stopped");
    assert_opens(&project);

    let branch = project.sh("git rev-list main");
    let result = output.result();
    let reported = result["phases"].as_array().unwrap().iter().map(|phase| phase["commit"].as_str().unwrap());
    for commit in accepted.lines().chain(reported) {
        assert!(branch.contains(commit), "{commit} is not on the branch:\n{}", output.text());
    }
    let plan = project.sh("git show main:plan.md");
    assert!(plan.contains("**Status**: [COMPLETE]") && !plan.contains("- [ ]"), "{plan}");
    assert_eq!(project.read(".env"), "My secret.\n");
    assert_eq!(project.sh("git log --all --oneline -- .env"), "");
    (project, output)
}

/// Asserts the end of a build of three phases that had stopped in the second.
#[track_caller]
fn assert_second_phase_was_finished(project: &Project) {
    assert_work_was_kept(project, "2");
    assert_landed(project, &["1", "2", "3"], "");
}

#[test]
fn killed_in_an_agent_call() {
    let (project, output) = finish("working", RESUME);
    assert_eq!(output.phases(), ALL_AT_FIRST_ATTEMPT);
    assert_eq!(calls(&project), "2 3");
    assert_second_phase_was_finished(&project);
}

#[test]
fn killed_in_an_agent_call_and_typed_again_with_lanes() {
    let (project, output) = finish("working", &["build", "plan.md", "--json", "--jobs", "2"]);
    assert_eq!(output.phases(), ALL_AT_FIRST_ATTEMPT);
    assert_eq!(calls(&project), "2 3");
    assert_second_phase_was_finished(&project);
}

#[track_caller]
fn assert_resumes_without_the_second_phases_agent(name: &str) {
    let (project, output) = finish(name, RESUME);
    assert_eq!(output.phases(), ALL_AT_FIRST_ATTEMPT);
    assert_eq!(calls(&project), "3");
    assert_second_phase_was_finished(&project);
}

#[test]
fn killed_in_a_check() {
    assert_resumes_without_the_second_phases_agent("claimed");
}

#[test]
fn killed_in_a_pre_commit_hook() {
    assert_resumes_without_the_second_phases_agent("accepting");
}

#[test]
fn killed_after_a_commit_that_the_journal_lacks() {
    assert_resumes_without_the_second_phases_agent("committed");
}

#[test]
fn stuck_with_parked_work() {
    let (project, output) = finish("parked", RESUME);
    assert_eq!(output.phases(), "1:verified:1 2:verified:4 3:verified:1");
    assert_eq!(calls(&project), "2 3");
    assert_second_phase_was_finished(&project);
}

#[track_caller]
fn assert_the_answer_reaches_the_agent(name: &str, words: &[&str]) {
    let (project, output) = finish(name, words);
    assert_eq!(output.phases(), "1:verified:1 2:verified:2 3:verified:1");
    assert_eq!(calls(&project), "2");
    assert!(project.read("../prompt-2").contains("Use ultramarine"));
    assert_second_phase_was_finished(&project);
}

#[test]
fn asking_a_question() {
    assert_the_answer_reaches_the_agent("asking", &["answer", "--json", "Use ultramarine"]);
}

#[test]
fn asking_a_question_that_a_resume_asks_again() {
    let project = restore("asking");
    project.wf(RESUME).code(3).reason("needs_input");
    project.wf(&["status"]).code(0).says("Which colour?");
    assert_eq!(calls(&project), "");
    project.wf(&["answer", "Use ultramarine"]).code(0);
    assert_second_phase_was_finished(&project);
}

#[test]
fn answered_but_not_resumed() {
    assert_the_answer_reaches_the_agent("answered", RESUME);
}

#[test]
fn killed_while_acting_on_an_answer() {
    assert_the_answer_reaches_the_agent("answered_working", RESUME);
}

#[track_caller]
fn assert_lanes_are_finished(name: &str, words: &[&str], expected_calls: &[&str]) {
    let (project, output) = finish(name, words);
    assert_eq!(output.phases(), format!("{ALL_AT_FIRST_ATTEMPT} 4:verified:1"));
    let mut called = project.notes("calls");
    called.sort();
    assert_eq!(called, expected_calls);
    assert_work_was_kept(&project, "2");
    assert_work_was_kept(&project, "3");
    assert_landed(&project, &["1", "2", "3", "4"], "");
}

#[test]
fn killed_with_work_in_two_lanes() {
    assert_lanes_are_finished("lanes", RESUME, &["2", "3", "4"]);
}

#[test]
fn killed_with_work_in_two_lanes_and_resumed_without_lanes() {
    assert_lanes_are_finished("lanes", &["resume", "--json", "--jobs", "1"], &["2", "3", "4"]);
}

#[test]
fn killed_while_a_lanes_work_was_being_accepted() {
    assert_lanes_are_finished("lane_accepting", RESUME, &["3", "4"]);
}

#[test]
fn killed_beside_a_persons_uncommitted_files() {
    let (project, output) = finish("dirty", RESUME);
    assert_eq!(output.phases(), ALL_AT_FIRST_ATTEMPT);
    assert_eq!(calls(&project), "2 3");
    assert_work_was_kept(&project, "2");
    assert_landed(&project, &["1", "2", "3"], "M README\n?? notes.txt");
    assert_eq!(project.sh("cat README notes.txt"), "A project.\nMy edit.\nMy notes.");
    assert_eq!(project.sh("git log --oneline -G'My (edit|notes)' main; git diff --cached"), "");
}

#[test]
fn killed_while_debugging() {
    let (project, output) = finish("debugging", RESUME);
    assert_eq!(output.phases(), "1:verified:1 2:verified:1");
    assert_eq!(calls(&project), "fix");
    assert_work_was_kept(&project, "fix");
    assert_landed(&project, &["1", "2"], "");
}
