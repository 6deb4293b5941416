use crate::common::{Project, WORKER, phase, plan, plan_of};

#[test]
fn a_silent_or_an_endless_agent_costs_one_attempt() {
    for (flag, first_try, message) in [
        ("--idle-timeout", "sleep 600", "silent for too long"),
        ("--timeout", "while :; do echo busy; sleep 0.05; done", "timed out after"),
    ] {
        let project = Project::with_plan(&plan(1));
        let agent = format!("[ $WF_ATTEMPT = 1 ] && {{ {first_try}; }}; {WORKER}");
        let output = project.build(&agent, &[flag, "2s", "--set", "agent.notice_after=0.1"]).code(0);
        assert_eq!(output.says(message).says("is still running after").phases(), "1:unverified:2");
        assert_eq!(project.error_log("errors.jsonl")[0]["error_type"], "timeout_error");
    }
}

#[test]
fn the_deadlines_are_on_by_default() {
    Project::new().wf(&["build", "--help"]).code(0).says(" 2h]").says(" 20m]");
}

#[test]
fn a_check_that_hangs_is_ended() {
    let project = Project::with_plan(&plan_of([phase(1, "**Verify**: `[ $WF_ATTEMPT = 2 ] || sleep 600`")]));
    assert_eq!(
        project.build(WORKER, &["--set", "check.timeout=2s"]).code(0).says("timed out").phases(),
        "1:verified:2"
    );
}

#[test]
fn an_agent_that_stays_alive_after_its_result_is_ended_and_the_result_kept() {
    let project = Project::with_plan(&plan(1));
    project.fake_claude(r#"touch work; begin; result "$done"; trap '' TERM; sleep 600"#);
    assert_eq!(project.wf(&["build", "plan.md", "--json"]).code(0).never_warns().phases(), "1:unverified:1");
}

#[test]
fn an_agent_that_ends_at_once_again_and_again_is_stopped_with_its_stderr() {
    let project = Project::with_plan(&plan(1));
    project.fake_claude("echo 'unknown option --frob' >&2; exit 2");
    project.wf(&["build", "plan.md", "--json"]).code(1).reason("stuck").says("unknown option --frob");
}
