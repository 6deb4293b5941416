//! One workflow of the release in `.wf/workflows/`, on the bundled libraries.

use serde_json::Value;

use super::rig::{NEEDS_A_FIX, agent_first, calls, eject, planned_project};
use crate::common::{Project, phase, plan_of};

const ADVISER: &str = r#"case $id in
  name) echo greeting_file; exit;;
  plan | revise) cat "$SCRATCH/proposal.md"; exit;;
  review) echo '<plan-feedback verdict="approve">Sound.</plan-feedback>'; exit;;
  research | analyse) echo "The cause is a typo."; exit;;
esac"#;

fn proposal() -> String {
    plan_of([phase(1, "**Verify**: `grep -q whole work-1.txt`")])
}

fn project_with(workflow: &str) -> Project {
    let project = planned_project();
    eject(&project, &format!("workflows/{workflow}.lua"));
    project.wf(&["check"]).code(0);
    agent_first(&project, ADVISER);
    project.write("../proposal.md", proposal());
    project
}

#[track_caller]
fn run_with_agent(project: &Project, words: &[&str]) -> Value {
    project.wf(&[words, &["--json", "--agent-cmd", "agent"]].concat()).code(0).result()
}

#[track_caller]
fn read_named(project: &Project, path: &Value) -> String {
    project.read(path.as_str().unwrap()).trim().to_owned()
}

fn log_an_error(project: &Project) {
    project.lua("wf.errors.record({ type = 'execution_error', message = 'the gears are stuck' })").code(0);
}

#[test]
fn plan_writes_a_plan_and_builds_it() {
    let project = project_with("plan");
    let result = run_with_agent(&project, &["plan", "Add a greeting", "--yes", "--build"]);
    assert!(read_named(&project, &result["plan"]).contains("Part 1 [COMPLETE]"));
    assert_eq!(calls(&project), "name research plan review 1");
    assert_eq!(project.committed_phases(), ["1"]);
}

#[test]
fn revise_changes_the_plan_and_keeps_a_backup() {
    let project = project_with("revise");
    let original = project.read("plan.md");
    let result = run_with_agent(&project, &["revise", "plan.md", "Shorten it"]);
    assert_eq!(read_named(&project, &result["plan"]), proposal().trim());
    assert_eq!(read_named(&project, &result["backup"]), original.trim());
}

#[test]
fn debug_writes_a_cause_and_a_plan() {
    let project = project_with("debug");
    let result = run_with_agent(&project, &["debug", "The greeting is wrong"]);
    assert!(read_named(&project, &result["report"]).contains("The cause is a typo."));
    assert!(read_named(&project, &result["plan"]).contains("Write part 1"));
}

#[test]
fn repair_plans_for_the_logged_errors() {
    let project = project_with("repair");
    log_an_error(&project);
    let result = run_with_agent(&project, &["repair"]);
    assert!(read_named(&project, &result["plan"]).contains("Write part 1"));
    assert_eq!(project.error_log("errors.jsonl")[0]["status"], "FIX_PLANNED");
}

#[test]
fn verify_fixes_and_commits_nothing() {
    let project = project_with("verify");
    project.sh("echo whole | tee work-1.txt work-2.txt work-3.txt");
    let result = run_with_agent(&project, &["verify", "plan.md", "--check", NEEDS_A_FIX]);
    assert_eq!(result["changed"], serde_json::json!(["work-fix.txt"]));
    assert_eq!(calls(&project), "verify fix verify");
    assert_eq!(project.sh("git rev-list --count HEAD"), "1");
}

#[test]
fn audit_finds_and_mends() {
    let project = project_with("audit");
    project.write(".claude/commands/go.md", "```bash\nif ! grep -q a file; then\n  echo absent\nfi\n```\n");
    project.wf(&["audit"]).code(1).says("go.md:2");
    project.wf(&["audit", "--fix"]).code(0);
    assert!(!project.read(".claude/commands/go.md").contains("if !"));
}

#[test]
fn errors_lists_and_summarises() {
    let project = project_with("errors");
    log_an_error(&project);
    project.wf(&["errors"]).code(0).says("the gears are stuck");
    assert_eq!(project.wf(&["errors", "--summary", "--json"]).code(0).result()["total"], 1);
}

#[test]
fn outline_shows_the_waves() {
    let project = project_with("outline");
    let result = project.wf(&["outline", "plan.md", "--json"]).code(0).result();
    assert_eq!(result["waves"], serde_json::json!([["1", "2"], ["3"]]));
}

#[test]
fn demo_builds_its_example() {
    project_with("demo").wf(&["demo"]).code(0).says("verified");
}
