use serde_json::{Value, json};

use super::{assert_has, html, markdown};
use crate::common::Project;

#[test]
fn a_workflow_with_only_steps_has_a_report() {
    let project = Project::new();
    project.wf(&["report"]).code(2).says("no runs");
    let body = r#"wf.step("fetch", function() end)
        wf.emit("summary", { message = "Fetched three." })
        wf.step("publish", function() wf.fail("no network") end)"#;
    project.lua(body).code(1);
    let expected = ["nothing here is verified", "The run failed: no network", "Fetched three."];
    assert_has(&markdown(&project), &[&expected[..], &["| fetch | done |", "| publish | unfinished |"]].concat());
    assert_has(&html(&project), &expected);
}

#[test]
fn an_earlier_run_is_chosen_by_its_id_and_a_bad_path_is_named() {
    let project = Project::new();
    let first = project.lua(r#"wf.log("the first", "warn")"#).code(0).json();
    project.lua("").code(0).never_says("the first");
    project.wf(&["report"]).code(0).never_says("the first");
    project.wf(&["report", first["run_id"].as_str().unwrap(), "--html", "-"]).code(0).says("<html").says("the first");
    project.wf(&["report", "nope"]).code(2).says("wf runs");
    project.wf(&["report", "--html", "missing/a.html"]).code(1).says("cannot write missing/a.html");
}

#[test]
fn fields_of_any_type_and_a_torn_line_leave_the_rest_readable() {
    let project = Project::new();
    let body = r#"
        for _, x in ipairs({ true, -1, 1e300, 0, "text", { 1 }, { a = { {} } } }) do
          for kind in ("tasks task check step usage context iteration wait question answer document"):gmatch("%a+") do
            local fields = {}
            for key in ([[id tasks status attempt cost files file_count task seconds tokens estimated measured completed
              iteration number formula threshold ends key path lane]]):gmatch("%S+") do fields[key] = x end
            wf.emit(kind, fields)
          end
        end
        wf.emit("task", { id = "last", status = "verified" })"#;
    project.lua(body).code(0);
    let path = project.run_dir().join("events.jsonl");
    std::fs::write(&path, project.read(&path) + r#"{"version":1,"ti"#).unwrap();
    assert_has(&markdown(&project), &["**1 verified** (last)"]);
    assert_has(&html(&project), &["1 verified"]);
}

#[test]
fn the_timeline_is_to_scale_and_leaves_out_the_time_between_sessions() {
    let project = Project::new();
    project.lua("").code(0);
    let task = |id: &str, status: &str, lane: u8| json!({ "id": id, "status": status, "lane": lane });
    let events: [(u32, &str, Value); 10] = [
        (0, "started", json!({})),
        (0, "task", task("a", "running", 1)),
        (100, "task", task("b", "running", 2)),
        (200, "task", task("a", "failed", 1)),
        (200, "wait", json!({ "reason": "limit", "ends": 5000 })),
        (360, "finished", json!({})),
        (9000, "started", json!({})),
        (9000, "task", task("b", "running", 1)),
        (9300, "task", task("b", "verified", 1)),
        (9360, "finished", json!({})),
    ];
    let line = |(time, kind, data)| json!({ "version": 1, "time": time, "type": kind, "level": "info", "data": data });
    let lines = events.map(|event| format!("{}\n", line(event)));
    std::fs::write(project.run_dir().join("events.jsonl"), lines.concat()).unwrap();
    let drawing = "
lane 1 |[axxxxxxxxxxxxxxxxxx                [b============================      |
lane 2 |          [b........................                                    |
waits  |                    [limit..........                                    |
";
    assert_has(&markdown(&project), &[drawing, "12m, 1 resume."]);
    assert_has(&html(&project), &["left: 50.0%; width: 41.67%"]);
}

#[test]
fn the_reviews_before_a_build_are_not_counted_among_its_phases() {
    let project = Project::new();
    let body = r#"wf.emit("tasks", { noun = "review", tasks = { { id = "style" } } })
        wf.emit("task", { id = "style", status = "running", lane = 4 })
        wf.emit("usage", { task = "style", cost = 1 })
        wf.emit("task", { id = "style", status = "done" })
        wf.emit("document", { title = "Plan", path = wf.fs.absolute("specs/plan.md") })"#;
    project.lua(body).code(0);
    assert_has(&markdown(&project), &["Every review is done, but this run verified none.", "Plan: `specs/plan.md`"]);
    let build = r#"wf.emit("tasks", { noun = "phase", tasks = { { id = 1, status = "verified", cost = 2 } } })"#;
    project.lua(&format!("{body} {build}")).code(0);
    assert_has(&markdown(&project), &["**The one phase is verified.**", ", $3.00.", "\nlane 4 |"]);
}

#[test]
fn reviews_are_counted_as_reviews() {
    let project = Project::new();
    let tasks = "{ { id = 'a', status = 'approved' }, { id = 'b', status = 'rejected' } }";
    project.lua(&format!("wf.emit('tasks', {{ noun = 'review', tasks = {tasks} }})")).code(0);
    assert_has(
        &markdown(&project),
        &["1 of 2 reviews approved.", "**1 rejected** (b): the reviewer asked for changes"],
    );
}
