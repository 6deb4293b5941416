//! The release's `build.lua` in `.wf/workflows/`, with a judge of the user's, on the bundled libraries.

use super::rig::{NEEDS_A_FIX, agent_first, assert_landed, calls, eject, planned_project};
use super::stored_run::{assert_work_was_kept, restore};
use crate::common::Project;

/// Objects to a `litter` file, and says what it saw of each phase that it passes.
const JUDGES: &str = r#"local JUDGES = {
  function(build, evidence)
    if list.set(evidence.files).litter then
      return "take your litter home"
    end
    local id = evidence.phase.id
    local added = wf.exec({ "git", "cat-file", "-e", ("%s:work-%s.txt"):format(evidence.base, id) }, { cwd = evidence.dir })
    assert(not added.ok, "the base has the phase's work")
    assert(wf.exec({ "git", "merge-base", "--is-ancestor", evidence.base, "HEAD" }, { cwd = evidence.dir }).ok)
    assert(wf.fs.read(("%s/work-%s.txt"):format(evidence.dir, id)):find("whole"))
    local seen = "judged %s of %s at attempt %d: %s."
    records.notice(build, seen:format(id, build.plan.path, evidence.record.attempts, table.concat(evidence.files, " ")))
  end,
}"#;

fn eject_with_judge(project: Project) -> Project {
    eject(&project, "workflows/build.lua");
    let path = ".wf/workflows/build.lua";
    project.write(path, project.read(path).replace("local JUDGES = {}", JUDGES));
    project.wf(&["trust"]).code(0);
    project
}

fn assert_the_judge_is_obeyed(jobs: &str) {
    let project = eject_with_judge(planned_project());
    agent_first(&project, r#"rm -f litter; [ "$id.$WF_ATTEMPT" != 2.1 ] || touch litter"#);
    let output = project.build("agent", &["--jobs", jobs]).code(0);
    assert_eq!(output.phases(), "1:verified:1 2:verified:2 3:verified:1");
    assert!(project.read("../prompt-2").contains("take your litter home"));
    assert_eq!(project.sh("git log --oneline -- litter"), "");
    assert_landed(&project, &["1", "2", "3"], "");

    let notice = "judged 2 of plan.md at attempt 2: work-2.txt.";
    output.says(notice).says("judged 3 of plan.md at attempt 1: work-3.txt.");
    assert!(project.read(project.run_dir().join("summary.md")).contains(notice));
}

#[test]
fn the_judge_is_obeyed() {
    assert_the_judge_is_obeyed("1");
}

#[test]
fn the_judge_is_obeyed_in_lanes() {
    assert_the_judge_is_obeyed("2");
}

#[test]
fn it_passes_the_check_and_a_dry_run_changes_nothing() {
    let project = eject_with_judge(planned_project());
    project.wf(&["check"]).code(0);
    let forecast = project.build("agent", &["--dry-run"]).code(0).result();
    assert_eq!(forecast["order"], serde_json::json!(["1", "2", "3"]));
    assert_eq!(calls(&project), "");
    assert_eq!(project.sh("git status --short"), "?? .wf/");
}

#[test]
fn a_red_check_is_debugged() {
    let project = eject_with_judge(planned_project());
    project.build("agent", &["--check", NEEDS_A_FIX]).code(0);
    assert_eq!(calls(&project), "1 2 3 fix");
    assert_eq!(project.sh("git show main:work-fix.txt"), "whole");
    assert_landed(&project, &["1", "2", "3"], "");
}

#[test]
fn a_blocked_phase_gets_its_answer() {
    let project = eject_with_judge(planned_project());
    agent_first(
        &project,
        r#"[ "$id.$WF_ATTEMPT" != 1.1 ] || { echo "Which? <phase-status>blocked</phase-status>"; exit; }"#,
    );
    let asking = project.build("agent", &[]).code(3).reason("needs_input");
    assert_eq!(asking.phases(), "1:blocked:1 2:verified:1 3:pending:0");
    let output = project.wf(&["answer", "--json", "Use ultramarine"]).code(0);
    assert_eq!(output.phases(), "1:verified:2 2:verified:1 3:verified:1");
    assert!(project.read("../prompt-1").contains("Use ultramarine"));
    assert_landed(&project, &["1", "2", "3"], "");
}

#[test]
fn a_build_without_progress_is_stuck_and_resumes() {
    let project = eject_with_judge(planned_project());
    agent_first(&project, "touch litter");
    project.build("agent", &["--set", "build.attempts=1"]).code(1).reason("stuck");
    agent_first(&project, "rm -f litter");
    project.wf(&["resume"]).code(0);
    assert_landed(&project, &["1", "2", "3"], "");
}

#[test]
fn it_resumes_a_run_of_the_release() {
    let project = eject_with_judge(restore("working"));
    let output = project.wf(&["resume", "--json"]).code(0);
    assert_eq!(output.phases(), "1:verified:1 2:verified:1 3:verified:1");
    output.says("judged 2 of plan.md at attempt 1: ").says("own-2.txt");
    assert_eq!(calls(&project), "2 3");
    assert_work_was_kept(&project, "2");
    assert_landed(&project, &["1", "2", "3"], "");
}
