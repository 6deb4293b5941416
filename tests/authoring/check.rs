use crate::common::Project;

fn trusted() -> Project {
    Project::new().env("WF_TRUST", "1")
}

/// Each problem as `FILE:LINE`.
fn places(project: &Project, args: &[&str]) -> Vec<String> {
    let report = project.wf(&[&["check", "--json"], args].concat()).code(2).json();
    let place = |problem: &serde_json::Value| format!("{}:{}", problem["file"].as_str().unwrap(), problem["line"]);
    report["problems"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn mistakes_that_a_run_would_meet_only_later_are_all_found() {
    let project = Project::new();
    let body = "wf.fs.write('ran', '')\nrequire('nope')\nwf.fs.raed('a')\nprint(os.getenv('A'))\nwf.call('biuld')";
    project.write("flow.lua", format!("return {{ run = function()\n{body}\nend }}"));
    assert_eq!(places(&project, &["flow.lua"]), ["flow.lua:3", "flow.lua:4", "flow.lua:5", "flow.lua:6"]);
    assert!(!project.exists("ran") && !project.exists("../state"));
}

#[test]
fn loading_can_have_no_effect() {
    let project = Project::new();
    for effect in
        ["wf.exec({ 'touch', 'x' })", "wf.fs.write('x', '')", "wf.fs.remove('README')", "wf.memory.set('a', 1)"]
    {
        project.write("flow.lua", format!("{effect} return {{ run = print }}"));
        project.wf(&["check", "flow.lua"]).code(2).says("cannot act while it is being loaded");
    }
    assert_eq!(project.sh("git status --porcelain"), "?? flow.lua");
}

#[test]
fn comments_strings_and_names_of_ones_own_are_no_mistakes() {
    let project = Project::new();
    project.write(
        "flow.lua",
        r#"local list = require("list")
        -- don't call list.nope() or require("nope")
        --[[ os.exit()
        ]]
        return { run = function(args)
          local io = { write = print }
          io.write('wf.nope() \' list.nope()', [==[ ]] os.exit() ]==], args.os.name, wf.run.id, wf.now().."s")
          function list.later() end
          list.later()
          return require("agents." .. args.name), wf.json.null
        end }"#,
    );
    project.wf(&["check", "flow.lua"]).code(0).says("No problems in flow.lua");
}

#[test]
fn with_no_name_every_script_is_checked_and_each_problem_is_told_once() {
    let project = trusted();
    project.write(".wf/config.lua", "return { hooks = { on_finish = function()\nio.write('x') end } }");
    project.write(".wf/lib/broken.lua", "local a = 1\nif a != 2 then end");
    project.write(".wf/workflows/a.lua", "require('broken') return { run = print }");
    project
        .write(".wf/workflows/b.lua", "return { run = print, args = {\n{ '--n', type = 'integer', default = 'x' } } }");
    project.write(".wf/workflows/c_test.lua", "test('a', function()\n");
    let expected = [".wf/config.lua:2", ".wf/lib/broken.lua:2", ".wf/workflows/b.lua:2", ".wf/workflows/c_test.lua:1"];
    assert_eq!(places(&project, &[]), expected);
    project.write(".wf/config.lua", "return {}");
    assert_eq!(places(&project, &[".wf/lib/broken.lua"]), [".wf/lib/broken.lua:2"]);
    project.wf(&["check", "a"]).code(2).says("Lua writes `!=` as `~=`");
    project.wf(&["check", "build", ".wf/config.lua"]).code(0);
    project.wf(&["check", "absent"]).code(2).says("no command or workflow");
}

#[test]
fn a_script_that_never_ends_loading_hides_no_other_problem() {
    let project = trusted();
    project.write(".wf/config.lua", "return { limits = { compute = 1 } }");
    project.write(".wf/workflows/a.lua", "while true do end");
    project.write(".wf/workflows/b.lua", "\nrequire('nope')");
    assert_eq!(places(&project, &[]), [".wf/workflows/a.lua:1", ".wf/workflows/b.lua:2"]);
}

#[test]
fn a_copy_that_lacks_what_the_bundled_scripts_call_is_found() {
    let project = trusted();
    project.wf(&["eject", "context"]).code(0);
    project.sh("sed -i 's/^function context.is_full/function context.full/' .wf/lib/context.lua");
    project.wf(&["check"]).code(2).says(".wf/lib/context.lua has no function `is_full`");
}

#[test]
fn a_workflow_that_a_command_hides_and_an_untrusted_folder_are_problems() {
    let project = Project::new();
    project.write(".wf/workflows/status.lua", "return { run = print }");
    project.wf(&["check"]).code(2).says("wf trust");
    project.wf(&["trust"]).code(0);
    project.wf(&["check"]).code(2).says("`wf status` is a command of wf itself");
}

#[test]
fn the_bundled_scripts_have_no_problems() {
    let project = trusted();
    project.sh(&format!("cp -r '{}' .wf", super::repository().join("scripts").display()));
    project.wf(&["check"]).code(0).says(".wf/workflows/build.lua");
}

#[test]
fn an_error_at_run_time_has_its_line_and_a_hint() {
    let project = Project::new();
    for line in [
        "return args.a.b",
        "return 'a' .. {}",
        "return 1 < 'a'",
        "return ('%d'):format({})",
        "return wf.fs.read({})",
        "return wf.step('a')",
        "return wf.exec({ 'frobnicate' })",
        "return undefined",
    ] {
        project.lua(line).code(1).says("flow.lua:2").says(&format!("2 | {line}")).says("= hint: ").never_says(".rs");
    }
}
