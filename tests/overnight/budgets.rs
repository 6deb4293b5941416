use crate::common::{Project, WORKER, ids, plan};

#[test]
fn the_cost_budget_counts_across_resumes_and_can_be_raised() {
    let project = Project::with_plan(&plan(5));
    project.fake_claude(r#"touch p$WF_PHASE; cost=$turn; say "$done""#);
    let output =
        project.wf(&["build", "plan.md", "--json", "--max-cost", "1.5"]).code(3).reason("budget").says("--max-cost");
    assert_eq!((&output.result()["cost_usd"], project.committed_phases()), (&2.into(), ids(2)));
    assert!(project.notes("argv")[1].contains("--max-budget-usd 0.5"));

    project.wf(&["resume", "--json"]).code(3).reason("budget");
    let result = project.wf(&["resume", "--json", "--max-cost", "10"]).code(0).result();
    let last = &result["phases"][4];
    assert_eq!((&result["cost_usd"], &last["cost_usd"], &last["tokens"]), (&5.into(), &1.into(), &100.into()));
    assert_eq!(project.notes("conversations").len(), 5);
}

#[test]
fn the_time_budget_pauses_and_can_be_raised() {
    let project = Project::with_plan(&plan(2));
    project.build(WORKER, &["--max-time", "1ms"]).code(3).reason("budget").says("--max-time");
    project.wf(&["resume"]).code(3);
    assert!(project.notes("calls").is_empty());
    project.wf(&["resume", "--max-time", "1h"]).code(0);
}

#[test]
fn an_agent_that_reports_no_cost_is_called_out() {
    Project::with_plan(&plan(1))
        .build(WORKER, &["--max-cost", "1"])
        .code(0)
        .says("--max-cost cannot count")
        .says("no cost reported");
}
