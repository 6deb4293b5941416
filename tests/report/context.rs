use super::{assert_has, html, markdown};
use crate::common::{Project, WORKER, plan};

#[test]
fn the_fitted_coefficients_are_those_of_the_agent_and_remove_the_error() {
    let build = |settings: &str| {
        let project = Project::with_plan(&plan(5));
        project.fake_claude(&format!(
            r#"{WORKER}; context=$((25000 + 10000 * (turn - 1) + (WF_PHASE > 3 ? 2000 : 0))); say "$done""#
        ));
        project.sh(&format!("wf build plan.md {settings}"));
        project
    };
    // 32,000, 47,000 and 62,000 are estimated for the first iteration; 77,000 would pass the threshold.
    let project = build("--set context.window=80000");
    let settings = "--set context.base=13000 --set context.per_completed=10000 --set context.continuation=2000";
    let report = markdown(&project);
    assert_has(&report, &["| 1 | 3 | 62,000 | 45,000 | +38% |", "| 2 | 2 | 52,000 | 37,000 | +41% |"]);
    assert_has(&report, &["off by 36% on average, and within 15% for 0 of 5", settings]);
    assert_has(&html(&project), &["<td>62,000</td><td>45,000</td><td>+38%</td>", settings]);

    let refitted = build(&format!("--set context.window=60000 {settings}"));
    assert_has(&markdown(&refitted), &["off by 0% on average, and within 15% for 5 of 5"]);
    assert!(!markdown(&refitted).contains("--set context"));
}

#[test]
fn what_a_run_cannot_determine_is_said() {
    let report = |phases: usize, args: &[&str]| {
        let project = Project::with_plan(&plan(phases));
        project.fake_claude(&format!(r#"{WORKER}; context=30000; say "$done""#));
        project.wf(&[&["build", "plan.md"], args].concat()).code(0);
        markdown(&project)
    };
    assert!(!report(1, &[]).contains("--set context"));
    assert_has(&report(2, &["--fresh"]), &["`--set context.base=18000`"]);
    assert_has(&report(1, &["--agent-cmd", WORKER]), &["did not report the size", "| 1 | 1 | 32,000 |  |  |"]);
}
