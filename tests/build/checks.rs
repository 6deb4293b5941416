use crate::common::{Project, WORKER, phase, plan, plan_of};

#[test]
fn a_failing_check_goes_back_to_the_agent_with_its_output() {
    let project =
        Project::with_plan(&plan_of([phase(1, "**Verify**: `grep -q 2 n || { echo wanted-$((1+1)); exit 4; }`")]));
    let output = project.build("cat > ../prompt; echo $WF_ATTEMPT > n", &[]).code(0).says("exit code 4");
    assert_eq!(output.phases(), "1:verified:2");
    assert!(project.read("../prompt").contains("wanted-2"));
    let context = &project.error_log("errors.jsonl")[0]["context"];
    assert_eq!((&context["phase"], &context["kind"]), (&"1".into(), &"exit_code".into()));
    assert!(context["command"].as_str().unwrap().starts_with("grep -q 2 n"));
}

#[test]
fn checks_come_from_settings_and_the_plan() {
    let named = Project::with_plan(&format!("## Validation Commands\n\n- `echo plan >> ../ran`\n\n{}", plan(1)));
    named.write("../home/.config/wf/config.lua", "return { checks = { 'echo setting >> ../ran' } }");
    named.build(WORKER, &[]).code(0);
    assert_eq!(named.notes("ran"), ["setting", "plan"].repeat(3));
}

#[test]
fn what_a_check_leaves_behind_is_no_evidence_of_work() {
    let project = Project::with_plan(&plan(1));
    project.build("true", &["--check", "date +%N > check.log"]).code(1).reason("stuck");
}

#[test]
fn illustrative_blocks_run_only_when_asked_and_are_judged_by_their_markers() {
    let block = |body: &str| plan_of([phase(1, &format!("\n**Testing**:\n```bash\n{body}\n```"))]);
    let failing = block("test -f absent || echo 'FAIL: absent'");
    assert_eq!(Project::with_plan(&failing).build(WORKER, &[]).code(0).phases(), "1:unverified:1");
    Project::with_plan(&failing).build(WORKER, &["--plan-checks"]).code(1).says("printed FAIL: absent");
    Project::with_plan(&failing).build(WORKER, &["--plan-checks", "--set", "check.waive=1"]).code(0);
    let quiet = block("grep -q absent README && echo 'FAIL: found'");
    assert_eq!(Project::with_plan(&quiet).build(WORKER, &["--plan-checks"]).code(0).phases(), "1:verified:1");
}
