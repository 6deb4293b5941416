use serde_json::json;

use crate::common::Project;

#[test]
fn status_runs_and_logs_tell_of_a_stored_run() {
    let project = Project::new();
    project.wf(&["status"]).code(2).says("no runs");
    project.wf(&["resume"]).code(2).says("no runs");
    let first = project.lua("print('hello') return 7").code(0).json();
    let id = first["run_id"].as_str().unwrap();
    assert_eq!(first, json!({ "run_id": id, "status": "done", "reason": "completion", "result": 7 }));
    project.lua("wf.fail({ message = 'broke', hint = 'glue it' })").code(1);

    let mut stored = project.wf(&["status", id, "--json"]).code(0).json();
    assert!(stored.as_object_mut().unwrap().remove("dir").unwrap().as_str().unwrap().ends_with(id));
    assert_eq!(stored, first);
    project.wf(&["status"]).code(0).says("broke").says("glue it").says("wf resume");
    project.wf(&["logs", id]).code(0).says("hello").says("is done");
    let runs = project.wf(&["runs", "--json"]).json();
    assert_eq!((&runs[0]["status"], &runs[1]["status"]), (&json!("failed"), &json!("done")));
    project.wf(&["status", "nope"]).code(2).says("wf runs");
}

#[test]
fn gc_removes_finished_runs_that_are_old_enough() {
    let project = Project::new();
    project.lua("return 1").code(0);
    project.lua("wf.pause()").code(3);
    let count = || project.wf(&["runs", "--json"]).json().as_array().unwrap().len();
    project.wf(&["gc", "--older-than", "1d"]).code(0);
    project.wf(&["gc", "--older-than", "0s", "--dry-run"]).code(0);
    assert_eq!(count(), 2);
    project.wf(&["gc", "--older-than", "0s"]).code(0).says("Removed 1 run");
    assert_eq!((count(), &project.wf(&["status", "--json"]).json()["status"]), (1, &json!("paused")));
}

#[test]
fn failures_go_to_the_error_log_with_test_runs_apart() {
    let project = Project::new();
    let id = project.lua("wf.fs.read('absent')").code(1).json()["run_id"].take();
    let [entry] = &project.error_log("errors.jsonl")[..] else { panic!("expected one entry") };
    let fields = ["environment", "command", "workflow_id", "user_args", "error_type", "source", "status"];
    let expected = json!(["production", "/flow", id, "--json", "file_error", "flow.lua", "ERROR"]);
    assert_eq!(json!(fields.map(|name| &entry[name])), expected);
    assert!(entry["timestamp"].as_str().unwrap().ends_with('Z') && entry["context"].is_object());
    assert_eq!(entry["stack"], json!(["flow.lua:2: in run"]));

    let project = project.env("WF_TEST_MODE", "1");
    project.lua("error('x')").code(1);
    assert_eq!(project.error_log("test-errors.jsonl")[0]["environment"], "test");
    assert_eq!(project.error_log("errors.jsonl").len(), 1);
}

#[test]
fn the_demo_builds_its_example_where_git_is_not_set_up() {
    let project = Project::without_git();
    project.write("../home/.gitconfig", "");
    let result = project.wf(&["demo", "--json"]).code(0).says("3 verified").result();
    let dir = result["dir"].as_str().unwrap();
    assert_eq!(project.sh(&format!("cd {dir} && git status --short && echo 'b a b' | sh top.sh 1 | xargs")), "2 b");
}
