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
fn a_check_that_was_red_already_counts_from_when_it_is_first_green() {
    let project = Project::with_plan(&plan(3));
    let agent = format!("{WORKER}; case $WF_PHASE.$WF_ATTEMPT in 2.1|3.2) touch ok;; 3.1) rm ok;; esac");
    let output = project.build(&agent, &["--check", "test -f ok"]).code(0).says("was red already");
    assert_eq!(output.phases(), "1:unverified:1 2:verified:1 3:verified:2");
}

#[test]
fn checks_come_from_settings_the_plan_and_detection() {
    let named = Project::with_plan(&format!("## Validation Commands\n\n- `echo plan >> ../ran`\n\n{}", plan(1)));
    named.write("../home/.config/wf/config.lua", "return { checks = { 'echo setting >> ../ran' } }");
    named.build(WORKER, &[]).code(0);
    assert_eq!(named.notes("ran"), ["setting", "plan"].repeat(3));

    let detected = Project::with_plan(&plan(1));
    detected.write("Makefile", "test:\n").commit().executable("../bin/make", "echo $1 >> ../ran");
    assert_eq!(detected.build("rm Makefile", &[]).code(0).phases(), "1:verified:1");
    assert_eq!(detected.notes("ran"), ["test"; 3]);
}

#[test]
fn what_a_check_leaves_behind_is_no_evidence_of_work() {
    let project = Project::with_plan(&plan(1));
    project.build("true", &["--check", "date +%N > check.log"]).code(1).reason("stuck");
}

#[test]
fn a_named_check_that_ends_red_is_debugged() {
    let project = Project::with_plan(&plan(1));
    let agent = format!("if [ $WF_ROLE = fix ]; then [ $WF_ATTEMPT = 1 ] || touch ok; else {WORKER}; fi");
    project.build(&agent, &["--check", "test -f ok"]).code(0).says("round 2 of 3").says("only after debugging");
    assert_eq!(project.sh("git status --short; git log -1 --format=%s"), "Phase debug: Make the project's checks pass");
    assert!(project.read("plan.md").contains("**Status**: [COMPLETE]"));
    assert!(project.read(project.run_dir().join("summary.md")).contains("Phase 1, Part 1: **unverified**"));
}

#[test]
fn three_rounds_of_debugging_are_the_limit() {
    let project = Project::with_plan(&plan(1));
    project
        .build("echo $WF_ROLE >> ../roles; touch work", &["--check", "false"])
        .code(1)
        .reason("error")
        .says("3 rounds");
    assert_eq!(project.notes("roles"), ["implement", "fix", "fix", "fix"]);
    assert!(project.read("plan.md").contains("**Status**: [IN PROGRESS]"));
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
