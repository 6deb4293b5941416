use std::path::PathBuf;

use serde_json::Value;

use super::{greeting_plan, project_with_agent};
use crate::common::{Project, shared};

const LOG: &str = include_str!("fixtures/errors-v1.jsonl");

fn fail_once(project: &Project) {
    project.lua("wf.fail('it broke')").code(1);
    project.sh("rm flow.lua");
}

/// The project's state directory, whose log then has one entry.
fn state(project: &Project) -> PathBuf {
    fail_once(project);
    project.run_dir().ancestors().nth(2).unwrap().to_owned()
}

fn entries(project: &Project, args: &[&str]) -> Vec<Value> {
    let result = project.wf(&[&["errors", "--json", "--limit", "0"], args].concat()).code(0).result();
    result["entries"].as_array().unwrap().clone()
}

fn statuses(project: &Project, args: &[&str]) -> Vec<Value> {
    entries(project, args).iter().map(|entry| entry["status"].clone()).collect()
}

fn parse(log: &str) -> Vec<Value> {
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn version_1_is_what_is_written_and_can_be_read_and_resolved() {
    let project = Project::new();
    let state = state(&project);
    let keys = |entry: &Value| entry.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(keys(&entries(&project, &[])[0]), keys(&parse(LOG)[0]));

    let others =
        include_str!("fixtures/other-error-logs-v1.json").replace("SCRATCH", project.scratch.to_str().unwrap());
    std::fs::write(state.join("other-error-logs.json"), others).unwrap();
    std::fs::write(state.join("errors.jsonl"), LOG).unwrap();
    assert_eq!(entries(&project, &[]), parse(LOG));
    project.write("../old.jsonl", LOG).write("repair.md", greeting_plan("Repair"));
    project.wf(&["build", "repair.md", "--agent-cmd", "touch greeting.txt"]).code(0).says("2 logged error(s)");
    assert_eq!(statuses(&project, &[]), ["ERROR", "RESOLVED"]);
}

#[test]
fn a_full_log_rotates_and_five_old_files_are_kept_read_and_marked() {
    let (project, agent) = project_with_agent("true");
    let state = state(&project);
    let entry = |name: &str| format!("{{\"error_message\":\"{name}\"}}\n");
    for age in 1..=5 {
        std::fs::write(state.join(format!("errors.jsonl.{age}")), entry(&format!("old {age}"))).unwrap();
    }
    let full =
        format!("{{\"error_message\":\"full\",\"status\":\"RESOLVED\",\"source\":\"{}\"}}\n", "x".repeat(10 << 20));
    std::fs::write(state.join("errors.jsonl"), full).unwrap();
    fail_once(&project);

    assert_eq!(project.error_log("errors.jsonl").len(), 1);
    project.wf(&["repair", "--agent-cmd", &agent]).code(0);
    let planned = entries(&project, &["--status", "FIX_PLANNED"]);
    let messages: Vec<_> = planned.iter().map(|entry| &entry["error_message"]).collect();
    assert_eq!(messages, ["old 4", "old 3", "old 2", "old 1", "it broke"]);
    assert!(project.read(state.join("errors.jsonl.1")).starts_with(r#"{"error_message":"full""#));
}

#[test]
fn a_log_outside_the_project_is_resolved_by_a_later_build() {
    let (project, agent) = project_with_agent("true");
    project.write("../old.jsonl", LOG);
    let result =
        project.wf(&["repair", "--log-file", "../old.jsonl", "--agent-cmd", &agent, "--json"]).code(0).result();
    project.wf(&["build", result["plan"].as_str().unwrap(), "--agent-cmd", &agent]).code(0);
    assert_eq!(statuses(&project, &["--log-file", "../old.jsonl"]), ["RESOLVED", "FIX_PLANNED"]);
    project.lua("wf.errors.entries('../old.jsonl')").code(1).says("outside the project");
}

#[test]
fn a_log_that_cannot_be_marked_does_not_fail_a_finished_build() {
    let project = Project::with_plan(&greeting_plan("Greeting"));
    std::fs::write(state(&project).join("other-error-logs.json"), "{").unwrap();
    project.build("touch greeting.txt", &[]).code(0).says("could not mark");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn the_shell_tools_logs_read_as_they_are() {
    let project = Project::new();
    for name in ["errors-proofchecker.jsonl", "errors-two-shapes.jsonl"] {
        let path = shared().join("legacy").join(name);
        let mut expected = parse(&project.read(&path));
        expected
            .iter_mut()
            .filter(|entry| entry["status"].is_null())
            .for_each(|entry| entry["status"] = "ERROR".into());
        assert_eq!(entries(&project, &["--log-file", path.to_str().unwrap()]), expected);
        let summary = project.wf(&["errors", "--summary", "--log-file", path.to_str().unwrap()]).code(0);
        summary.says(&format!("{} error(s)", expected.len()));
    }
}
