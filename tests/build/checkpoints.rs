use serde_json::{Value, json};

use crate::common::{Project, WORKER, ids, plan, shared};

#[test]
fn an_invalid_checkpoint_gives_a_warning_and_the_plan_decides() {
    let spoil = |field: &'static str, value: Value| {
        move |mut checkpoint: Value| {
            checkpoint[field] = value.clone();
            checkpoint.to_string()
        }
    };
    let cases: [(&dyn Fn(Value) -> String, &str); 5] = [
        (&|_| "{\"version\": \"2.".to_owned(), "invalid JSON"),
        (&spoil("iteration", Value::Null), "it has no `iteration`"),
        (&spoil("iteration", json!(9)), "past its limit of 5"),
        (&spoil("plan_path", json!("/nowhere/plan.md")), "its plan, /nowhere/plan.md, does not exist"),
        (&spoil("continuation_context", json!("/nowhere/s.md")), "its continuation file"),
    ];
    for (damage, warning) in cases {
        let project = Project::with_plan(&plan(2));
        let halted = project.build(WORKER, &["--on-threshold", "halt", "--context-threshold", "0.1"]).code(0);
        let path = halted.result()["checkpoint"].as_str().unwrap().to_owned();
        project.write(&path, damage(serde_json::from_str(&project.read(&path)).unwrap()));
        project.wf(&["resume", &path, "--json"]).code(0).reason("completion").says(warning).says("Falling back");
        assert_eq!(project.notes("calls"), ids(2));
    }
}

#[test]
fn the_shell_tools_checkpoints_load() {
    let general = |version: &str, plan: &str| {
        json!({ "schema_version": version, "checkpoint_id": "c", "workflow_type": "implement", "project_name": "p",
            "created_at": "2025-11-01T00:00:00Z", "status": "in_progress", "completed_phases": [1],
            "workflow_state": { "plan_path": plan }, "state_machine": null })
    };
    for (kind, iterations) in [("2.0", 1), ("2.1", 1), ("iteration", 4)] {
        let project = Project::with_plan(&plan(2).replace("Part 1 [NOT STARTED]", "Part 1 [COMPLETE]"));
        let path = project.root.join("plan.md").display().to_string();
        let of_iteration = json!({ "version": "2.1", "timestamp": "2025-11-20T12:34:56Z", "plan_path": path, "iteration": 3,
            "max_iterations": 5, "continuation_context": project.scratch.join("summary.md"), "work_remaining": "phase_2",
            "last_work_remaining": "phase_1 phase_2", "context_estimate": 185_000, "halt_reason": "context_threshold" });
        project.write("../summary.md", "The parser is done.");
        project.write("../old.json", if kind == "iteration" { of_iteration } else { general(kind, &path) }.to_string());
        let output =
            project.wf(&["resume", "../old.json", "--json", "--agent-cmd", "cat > prompt"]).code(0).never_warns();
        assert_eq!(
            (output.phases().as_str(), &output.result()["iterations"]),
            ("1:skipped:0 2:unverified:1", &iterations.into())
        );
        assert_eq!(project.read("prompt").contains("The parser is done."), kind == "iteration");
    }
}

#[test]
fn a_corrupt_file_needs_the_plan_to_be_named() {
    let project = Project::with_plan(&plan(1));
    project.write("../bad.json", "nonsense");
    project.wf(&["resume", "../bad.json"]).code(2).says("name the plan");
    project.build(WORKER, &["--resume", "../bad.json"]).code(0).says("Falling back");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn public_checkpoints_load() {
    for (name, warns) in [("checkpoint-2.0-doc-example.json", false), ("checkpoint-1.2.json", true)] {
        let path = shared().join("legacy").join(name);
        let output = Project::with_plan(&plan(1)).build(WORKER, &["--resume", path.to_str().unwrap()]).code(0);
        // The older one names a plan on its author's machine.
        assert_eq!(output.stderr.contains("does not exist"), warns);
        assert_eq!(output.stderr.contains("is invalid"), warns);
    }
}
