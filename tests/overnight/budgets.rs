use crate::common::{Project, WORKER, plan};

#[test]
fn an_agent_that_reports_no_cost_is_called_out() {
    Project::with_plan(&plan(1))
        .build(WORKER, &["--max-cost", "1"])
        .code(0)
        .says("--max-cost cannot count")
        .says("no cost reported");
}
