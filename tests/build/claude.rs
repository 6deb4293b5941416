use crate::common::{Project, plan};

#[test]
fn progress_shows_the_tool_the_context_and_the_cost() {
    let project = Project::with_plan(&plan(2));
    project.fake_claude(r#"echo 'Please log in again soon.'; touch p$WF_PHASE; context=$((turn * 21000)); cost=0.$((turn * 25)); say "$done""#);
    let output = project.wf(&["build", "plan.md", "--json", "--model", "small"]).code(0);
    let output = output
        .says("Phase 2: Part 2 (attempt 1)")
        .says("Bash make it  (context 42k)")
        .says("$0.25 ($0.50 in all)")
        .says("Next: wf");
    assert_eq!(output.never_says("log in").result()["cost_usd"], 0.5);
    let resumed = format!("--model small --resume {}", project.notes("conversations")[0]);
    assert!(project.notes("argv")[1].ends_with(&resumed));
    assert!(project.read(project.run_dir().join("logs/0001-claude-phase-1.log")).starts_with("Please log in"));
}

#[test]
fn a_good_result_before_a_bad_exit_is_kept_and_noted() {
    let project = Project::with_plan(&plan(1));
    project.fake_claude(r#"touch work; begin; result "$done"; exit 1"#);
    assert_eq!(
        project.wf(&["build", "plan.md", "--json"]).code(0).says("the result is kept").phases(),
        "1:unverified:1"
    );
    assert_eq!(project.error_log("errors.jsonl").len(), 1);
}

#[test]
fn an_api_key_is_announced_or_removed() {
    let agent = r#"echo "key=$ANTHROPIC_API_KEY nested=$CLAUDECODE" > seen; say "$done""#;
    let new = || Project::with_plan(&plan(1)).env("ANTHROPIC_API_KEY", "k").env("CLAUDECODE", "1");
    let (kept, removed) = (new(), new());
    kept.fake_claude(agent).wf(&["build", "plan.md"]).code(0).says("billed to that key");
    removed.fake_claude(agent).wf(&["build", "plan.md", "--set", "agent.api_key=remove"]).code(0).never_says("billed");
    assert_eq!([kept.read("seen"), removed.read("seen")], ["key=k nested=\n", "key= nested=\n"]);
}
