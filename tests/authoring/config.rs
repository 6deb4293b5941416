use serde_json::json;

use crate::common::Project;

#[test]
fn each_value_is_shown_with_its_origin() {
    let project = Project::new().env("WF_TRUST", "1");
    project.write("../home/.config/wf/config.lua", "return { context = { base = 1, window = 2 } }");
    project.write(".wf/config.lua", "return { context = { window = 3 }, mine = { on = false } }");
    project.write(".wf/workflows/mine.lua", "print('noise') wf.settings('mine', { on = true }) return { run = print }");
    let rows = project.wf(&["config", "--json", "--set", "checks=make"]).code(0).json();
    let user = project.scratch.join("home/.config/wf/config.lua");
    for (name, value, origin) in [
        ("context.threshold", json!(0.9), "default"),
        ("context.base", json!(1), user.to_str().unwrap()),
        ("context.window", json!(3), ".wf/config.lua"),
        ("mine.on", json!(false), ".wf/config.lua"),
        ("checks", json!(["make"]), "--set"),
        ("hooks.after_phase", json!(null), "default"),
        ("claude.args", json!([]), "default"),
        ("agent.prices", json!({}), "default"),
    ] {
        let row = rows.as_array().unwrap().iter().find(|row| row["name"] == name);
        assert_eq!(row, Some(&json!({ "name": name, "value": value, "origin": origin })));
    }
}

#[test]
fn a_name_selects_a_section_or_a_whole_value() {
    let project = Project::new();
    project.wf(&["config", "agent"]).code(0).says("2h").never_says("context.");
    assert!(project.wf(&["config", "prompts.phase"]).code(0).stdout.contains("<phase>\n{{ body }}\n</phase>"));
    project.wf(&["config", "contxt"]).code(2).says("did you mean `context`?");
}

#[test]
fn set_reads_each_kind_from_text() {
    let project = Project::new();
    for (set, value) in [
        ("agent.model=3.5", json!("3.5")),
        ("agent.command=A=b c", json!("A=b c")),
        ("agent.timeout=90", json!(90)),
        ("build.fresh = true", json!(true)),
        ("checks=[ -f x ]", json!(["[ -f x ]"])),
        (r#"checks=["a", "b"]"#, json!(["a", "b"])),
        ("checks=", json!([])),
    ] {
        let name = set.split('=').next().unwrap().trim();
        assert_eq!(project.wf(&["config", name, "--json", "--set", set]).code(0).json()[0]["value"], value, "{set}");
    }
    for (set, problem) in [
        ("build.fresh=yes", "must be a boolean"),
        ("context=3", "`wf config context` lists them"),
        ("context.base.x=3", "must be a whole number"),
        ("context..base=3", "there is no setting"),
        ("context.estimate=3", "in a settings file"),
        ("build.memory_mb=3", "did you mean `limits.memory_mb`?"),
        ("=3", "is not KEY=VALUE"),
    ] {
        project.wf(&["config", "--set", set]).code(2).says(problem);
    }
}
