use crate::common::{Project, WORKER, ids, plan};

#[test]
fn the_default_costs_give_ten_phases_to_an_iteration() {
    for (phases, iterations) in [(4, 1), (12, 2), (22, 3), (40, 4)] {
        let project = Project::with_plan(&plan(phases));
        assert_eq!(project.wf(&["build", "plan.md", "--dry-run", "--json"]).code(0).result()["iterations"], iterations);
        let output = project.build(WORKER, &[]).code(0).reason("completion").never_warns();
        assert_eq!(output.result()["iterations"], iterations);
        assert_eq!(project.committed_phases(), ids(phases));
        assert_eq!(project.sh("git status --short"), "");
    }
}

#[test]
fn a_hundred_phases_stop_at_the_limit_and_a_resume_raises_it() {
    let project = Project::with_plan(&plan(100));
    let output = project.build(WORKER, &[]).code(1).reason("max_iterations").says("need about 10 iterations");
    assert_eq!(output.result()["iterations"], 5);
    assert_eq!(project.read("plan.md").matches("[COMPLETE]").count(), 50);
    assert_eq!(project.wf(&["resume", "--json"]).code(0).result()["iterations"], 10);
    assert_eq!(project.notes("calls"), ids(100));
}

#[test]
fn halting_at_the_threshold_leaves_a_checkpoint_and_stays_in_force() {
    let project = Project::with_plan(&plan(30));
    let output =
        project.build(WORKER, &["--on-threshold", "halt"]).code(0).reason("context_threshold").says("wf resume");
    assert_eq!(output.json()["status"], "paused");
    let path = output.result()["checkpoint"].as_str().unwrap().to_owned();
    let checkpoint: serde_json::Value = serde_json::from_str(&project.read(&path)).unwrap();
    let fields = ["version", "iteration", "max_iterations", "context_estimate", "halt_reason", "run_id"];
    let expected = serde_json::json!(["2.1", 1, 5, 187_000, "context_threshold", output.json()["run_id"]]);
    assert_eq!(serde_json::json!(fields.map(|name| &checkpoint[name])), expected);
    assert_eq!(
        (&checkpoint["work_remaining"][0], &checkpoint["last_work_remaining"][0]),
        (&"phase_11".into(), &"phase_1".into())
    );
    assert!(project.read(checkpoint["continuation_context"].as_str().unwrap()).contains("10 of the 30"));
    assert!(project.error_log("errors.jsonl")[0]["error_message"].as_str().unwrap().contains("Context threshold halt"));

    project.wf(&["resume", &path, "--json"]).code(0).reason("context_threshold").never_says("invalid");
    assert_eq!(project.wf(&["resume", "--json"]).code(0).reason("completion").result()["iterations"], 3);
    assert_eq!((project.notes("calls"), project.committed_phases()), (ids(30), ids(30)));
    assert_eq!(project.sh(&format!("ls {} | grep -c checkpoint", project.run_dir().display())), "3");
}

#[test]
fn a_coefficient_in_a_copy_of_the_scripts_changes_the_next_run() {
    let project = Project::with_plan(&plan(4));
    project.sh(&format!("cp -r {}/scripts ..", env!("CARGO_MANIFEST_DIR")));
    let formula = project.read("../scripts/lib/context.lua");
    project.write("../scripts/lib/context.lua", formula.replace("per_completed = 15000", "per_completed = 80000"));
    let output = project.wf(&["run", "../scripts/workflows/build.lua", "plan.md", "--agent-cmd", WORKER, "--json"]);
    assert_eq!(output.code(0).result()["iterations"], 2);
}

#[test]
fn the_threshold_is_a_share_or_a_percentage_and_one_phase_always_fits() {
    let project = Project::with_plan(&plan(12));
    for (threshold, iterations) in [("0.5", 3), ("50", 3), ("0.01", 12)] {
        let output = project.wf(&["build", "plan.md", "--dry-run", "--json", "--context-threshold", threshold]);
        assert_eq!(output.code(0).result()["iterations"], iterations);
    }
}

#[test]
fn a_bad_transition_says_where_it_is_and_what_to_do() {
    let project = Project::with_plan(&plan(1));
    project.write(
        "../home/.config/wf/config.lua",
        "return { machine = { transitions = { test = { 'debug', 'complete' } },
          states = { test = function() return 'document' end } } }",
    );
    let output = project.build(WORKER, &[]).code(1).says("the current state is test, the requested state is document");
    output.says("valid next states are: debug, complete").says("test -> debug -> document");
    assert_eq!(project.error_log("errors.jsonl")[0]["error_type"], "state_error");
}
