use crate::common::{Project, WORKER, phase, plan, plan_of, shared};

#[test]
fn only_the_bytes_that_record_progress_change() {
    let before = "\u{feff}# Plan\r\n- **Status**: [NOT STARTED]  \r\n\r\n- [ ] A success criterion\r\n\r\n\
        ### Phase 1: Café [NOT STARTED] \r\n* [ ] a\r\n\t* [X] b\r\n\r\n  ```\r\n  - [ ] example\r\n  ### Phase 9: no\r\n  ```\r\n\r\n\
        ### Phase 2: Bare\r\n1. [ ] c\r\n\r\n### Phase Dependencies\r\n- [ ] not a task";
    let after = before
        .replace("NOT STARTED", "COMPLETE")
        .replace("[ ] a", "[x] a")
        .replace("[ ] c", "[x] c")
        .replace("Bare", "Bare [COMPLETE]");
    let project = Project::with_plan(before);
    assert_eq!(project.build(WORKER, &[]).code(0).phases(), "1:unverified:1 2:unverified:1");
    assert_eq!(project.read("plan.md"), after);
    project.build(WORKER, &[]).code(0);
    assert_eq!((project.read("plan.md"), project.notes("calls").len()), (after, 2));
    assert_eq!(project.sh("git rev-list --count HEAD"), "3");
}

#[test]
fn dependencies_decide_the_order() {
    let project = Project::with_plan(&plan_of([
        phase(1, "dependencies: [3]"),
        phase(2, "dependencies: []"),
        phase(3, ""),
        phase(4, ""),
    ]));
    let dry =
        project.wf(&["build", "plan.md", "--dry-run", "--json", "--check", "touch ran"]).code(0).says("touch ran");
    assert_eq!(dry.result()["order"], serde_json::json!(["2", "3", "1", "4"]));
    assert!(project.sh("git status --short").is_empty() && !project.exists("../state"));
    project.build(WORKER, &[]).code(0);
    assert_eq!(project.notes("calls"), ["2", "3", "1", "4"]);
}

#[test]
fn a_start_phase_and_markers_leave_phases_out() {
    let text = plan(5)
        .replace("Part 3 [NOT STARTED]", "Part 3 [COMPLETE]")
        .replace("Part 4 [NOT STARTED]", "Part 4 [DEFERRED]");
    let project = Project::with_plan(&text);
    project.build(WORKER, &["7"]).code(2).says("has no phase 7");
    assert_eq!(
        project.build(WORKER, &["2"]).code(0).phases(),
        "1:skipped:0 2:unverified:1 3:skipped:0 4:skipped:0 5:unverified:1"
    );
    let text = project.read("plan.md");
    assert!(text.contains("Part 1 [NOT STARTED]") && text.contains("**Status**: [IN PROGRESS]"));
}

#[test]
#[ignore = "needs WF_SHARED"]
fn a_real_ten_phase_plan_is_built_in_dependency_order() {
    let seeds = std::fs::read_dir(shared().join("seeds")).unwrap().map(|entry| entry.unwrap().path());
    let before = std::fs::read_to_string(seeds.min().unwrap()).unwrap();
    let project = Project::with_plan(&before);
    project.build(WORKER, &[]).code(0);
    assert_eq!(project.committed_phases(), crate::common::ids(10));
    let after = project.read("plan.md");
    assert_eq!(after.replace("- [x]", "- [ ]").replace("[COMPLETE]", "[NOT STARTED]"), before);
    assert_eq!((after.matches("- [x]").count(), after.matches("[COMPLETE]").count()), (68, 11));
}
