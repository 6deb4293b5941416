use crate::common::{Project, WORKER, phase, plan, plan_of};

fn claim(status: &str) -> String {
    format!("echo '<phase-status>{status}</phase-status>'")
}

#[test]
fn an_agent_that_does_no_work_gets_nothing_marked_and_ends_stuck() {
    let tick = r"sed -i.bak 's/\[ \]/[x]/; s/NOT STARTED/COMPLETE/' plan.md; rm plan.md.bak";
    for agent in [
        r#"say "$done""#.to_owned(),
        format!(r#"{tick}; say "$done""#),
        format!(r#"{tick}; git commit -qam ticked; say "$done""#),
        r#"echo x > work.txt; fail '"terminal_reason":"api_error"' 0"#.to_owned(),
        "echo x > work.txt; say 'No tag here.'".to_owned(),
        "echo x > work.txt; echo 'it broke' >&2".to_owned(),
    ] {
        let project = Project::with_plan(&plan(2));
        let output = project.fake_claude(&agent).wf(&["build", "plan.md", "--json"]).code(1).reason("stuck");
        assert_eq!(output.phases(), "1:failed:6 2:pending:0", "{agent}");
        assert_eq!(project.read("plan.md"), plan(2), "{agent}");
        assert_eq!(project.sh("git log --format=%s; git status --short"), "start", "{agent}");
        assert!(project.error_log("errors.jsonl").len() > 6);
    }
}

#[test]
fn the_last_tag_counts_and_an_echoed_prompt_claims_nothing() {
    let project = Project::with_plan(&plan(1));
    let agent = format!("{WORKER}; {}; {}; cat", claim("blocked"), claim("done"));
    assert_eq!(project.build(&agent, &[]).code(0).phases(), "1:unverified:1");
}

#[test]
fn a_missing_tag_is_asked_for_once_more() {
    let project = Project::with_plan(&plan(1));
    project.fake_claude(r#"echo x > work.txt; [ $turn = 1 ] && say 'Finished.'; say "$done""#);
    assert_eq!(project.wf(&["build", "plan.md", "--json"]).code(0).phases(), "1:unverified:1");
    assert!(project.read("../prompts").contains("had no phase-status tag"));
}

#[test]
fn a_failed_phase_holds_up_only_those_that_depend_on_it() {
    let phases =
        [phase(1, "dependencies: []"), phase(2, "dependencies: [1]"), phase(3, "dependencies: []"), phase(4, "")];
    let project = Project::with_plan(&plan_of(phases));
    let output = project.build(&format!("[ $WF_PHASE != 1 ] && {{ {WORKER}; }}"), &[]).code(1).reason("stuck");
    assert_eq!(output.phases(), "1:pending:7 2:pending:0 3:unverified:1 4:pending:0");
}

#[test]
fn agents_get_the_prompt_and_the_variables() {
    let project = Project::with_plan(&plan_of([phase("2.5", "Mind `$(touch pwned)` and {{ this }}.")]));
    let id = project
        .build("cat > prompt; echo $WF_RUN $WF_PLAN $WF_PHASE $WF_ATTEMPT $WF_ROLE > env", &[])
        .code(0)
        .json()["run_id"]
        .take();
    assert_eq!(
        project.read("env"),
        format!("{} {}/plan.md 2.5 1 implement\n", id.as_str().unwrap(), project.root.display())
    );
    assert!(project.read("prompt").contains("Mind `$(touch pwned)` and {{ this }}.") && !project.exists("pwned"));
}

#[test]
fn the_shell_agent_runs_a_runbook() {
    let testing = "\n**Testing**:\n```sh\ntouch illustration\n```";
    let first = format!("```sh\ncd /\n```\n```bash\necho 1 > one\n```\n```python\nraise\n```\n{testing}");
    let project = Project::with_plan(&plan_of([
        phase(1, &first),
        phase(2, "```sh\ntrue\n```"),
        phase(3, "```sh\nfalse\ntouch after\n```"),
    ]));
    let output = project.wf(&["build", "plan.md", "--agent", "shell", "--json"]).code(1);
    assert_eq!(output.phases(), "1:unverified:1 2:unverified:1 3:failed:9");
    assert!(project.exists("one") && !project.exists("illustration") && !project.exists("after"));
}
