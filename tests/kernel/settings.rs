use serde_json::json;

use crate::common::{Project, plan};

const FLOW: &str = "local s = wf.settings('mine', { a = 0, b = 0, c = 0, d = 0, e = 0, on = true, tags = { 'x' } })
    return { args = { { '--e', type = 'number', setting = 'mine.e' } }, run = function() return s end }";

#[test]
fn each_layer_overrides_the_one_before() {
    let project = Project::new().env("WF_TRUST", "1");
    project.write("flow.lua", FLOW);
    project.write(
        "../home/.config/wf/config.lua",
        "return { mine = { b = 1, c = 1, d = 1, e = 1 }, context = { base = 1 } }",
    );
    project.write(".wf/config.lua", "return { mine = { c = 2, d = 2, e = 2, tags = {} } }");
    let sets = ["--set", "mine.d=3", "--set=mine.e=3", "--set", "mine.on=false"];
    let output = project.wf(&[&["run", "flow.lua", "--json", "--e", "4"], &sets[..]].concat()).code(0);
    assert_eq!(output.result(), json!({ "a": 0, "b": 1, "c": 2, "d": 3, "e": 4, "on": false, "tags": {} }));
}

#[test]
fn a_wrong_setting_is_refused_with_its_file_and_the_nearest_name() {
    let project = Project::with_plan(&plan(1)).env("WF_TRUST", "1");
    for (settings, problem) in [
        ("{ context = { treshold = 0.5 } }", "did you mean `context.threshold`?"),
        ("{ contxt = { threshold = 0.5 } }", "did you mean `context`?"),
        ("{ max_iterations = 3 }", "did you mean `build.max_iterations`?"),
        ("{ context = { window = 'big' } }", "`context.window` must be a whole number"),
        ("{ checks = 'make test' }", "`checks` must be a list of strings"),
        ("{ agent = { roles = { review = { nme = 'x' } } } }", "did you mean `agent.roles.review.name`?"),
        ("3", "must return a table"),
    ] {
        project.write(".wf/config.lua", format!("return {settings}"));
        project.wf(&["build", "plan.md", "--dry-run"]).code(2).says(".wf/config.lua").says(problem);
    }
    project.write(".wf/config.lua", "return {}");
    project.wf(&["build", "plan.md", "--dry-run", "--set", "nonsense"]).code(2).says("KEY=VALUE");
    project.wf(&["build", "plan.md", "--dry-run", "--context-threshold", "0"]).code(2).says("--context-threshold");
}
