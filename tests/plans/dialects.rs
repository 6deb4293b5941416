use crate::common::{Project, WORKER};

#[test]
fn the_dialect_in_the_manual_is_detected_and_builds() {
    let manual = include_str!("../../docs/new-dialect.md");
    let dialect = manual.split("```lua\n").nth(1).unwrap().split("```").next().unwrap();
    let project = Project::new().env("WF_TRUST", "1");
    project
        .write(".wf/lib/plan/dialects/org.lua", dialect)
        .write("plan.org", "* DONE One\n* TODO Two\nText.\n")
        .commit();
    assert_eq!(project.wf(&["outline", "plan.org", "--json"]).code(0).result()["dialect"], "org");
    let built = project.wf(&["build", "plan.org", "--json", "--agent-cmd", WORKER]).code(0);
    assert_eq!(built.phases(), "1:skipped:0 2:unverified:1");
    assert_eq!(project.read("plan.org"), "* DONE One\n* DONE Two\nText.\n");
}

#[test]
fn a_dialect_that_could_not_record_progress_is_refused() {
    let project = Project::with_plan("Anything.\n").env("WF_TRUST", "1");
    let dialect =
        "return { detect = function() return 1 end, read = function(_, reader) reader.add({ id = 'a' }) end }";
    project.write(".wf/lib/plan/dialects/mine.lua", dialect);
    project.build(WORKER, &[]).code(2).says("the dialect `mine` cannot record phase a");
}

#[test]
fn a_second_build_knows_what_is_done_in_a_plan_with_no_boxes() {
    let text = "# Plan\n\n## Task 1: One\n\n**Step 1: Write it**\n\n## Task 2: Two\n";
    let project = Project::with_plan(text);
    project.build(WORKER, &[]).code(0);
    project.sh("rm -r ../state");
    assert_eq!(project.build(WORKER, &[]).code(0).phases(), "1:skipped:0 2:skipped:0");
    assert_eq!((project.read("plan.md"), project.sh("git status --short")), (text.to_owned(), String::new()));
}

#[test]
fn very_long_lines_are_read_without_tripping_the_limit_on_script_time() {
    let long = |piece: &str| piece.repeat(100_000);
    let text = format!(
        "## Phase 1: {}[COMPLETE]\n- [ ] {}x\n\n**Dependencies**: {}\n\n**Verify**: {}\n## Phase 2: {}\n**Status**: {}x\n",
        long("( "),
        long(" "),
        long("("),
        long("`"),
        long("["),
        long("* ")
    );
    let result = Project::with_plan(&text).wf(&["outline", "plan.md", "--json"]).code(0).result();
    assert_eq!([&result["phases"][0]["status"], &result["phases"][1]["status"]], ["done", "open"]);
}
