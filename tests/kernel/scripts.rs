use crate::common::Project;

const WHERE: &str = "return { run = function() return require('where') end }";

#[test]
fn the_nearest_library_wins() {
    let project = Project::new().env("WF_TRUST", "1");
    project.write("kit/workflows/flow.lua", WHERE);
    let found = || project.wf(&["run", "kit/workflows/flow.lua", "--json"]);
    found().code(2).says("there is no library `where`");
    for (path, name) in [("../home/.config/wf/lib", "user"), (".wf/lib", "project"), ("kit/lib", "beside")] {
        project.write(&format!("{path}/where.lua"), format!("return '{name}'"));
        assert_eq!(found().code(0).result(), name);
    }
}

#[test]
fn a_projects_scripts_need_trust_and_are_never_ignored() {
    let project = Project::new();
    project.write(".wf/workflows/hello.lua", "return { description = 'Greets', run = function() print('hi') end }");
    for command in ["hello", "list", "demo"] {
        project.wf(&[command]).code(2).says("wf trust");
    }
    project.wf(&["trust"]).code(0);
    project.wf(&["hello"]).code(0).says("hi");
    project.wf(&["list"]).code(0).says("Greets").says(".wf/workflows/hello.lua").says("build");
    project.wf(&["helo"]).code(2).says("did you mean `wf hello`?");
    project.wf(&["stauts"]).code(2).says("did you mean `wf status`?");
}

#[test]
fn a_script_that_does_not_load_is_refused_and_leaves_no_run() {
    let project = Project::new();
    for (source, problem) in [
        ("local x = = 1", "flow.lua:1"),
        ("return 3", "must return a table with a `run` function"),
        ("return { run = print, arg = {} }", "did you mean `args`?"),
        ("return { run = print, args = { { '--json' } } }", "an option of wf itself"),
        ("return { run = print, args = { { '--x', typ = 'flag' } } }", "did you mean `type`?"),
        ("return { run = print, args = { { '--x', setting = 'no.such' } } }", "which is no setting"),
        ("return { run = print, args = { { '--x', choices = { 'a' }, default = 'b' } } }", "does not fit"),
        ("return { run = print, args = { { '--x', type = 'flag', default = true } } }", "does not fit"),
        ("return { run = print, args = { { '--x', type = 'integer', choices = { '1' } } } }", "has `choices`"),
        ("return { run = print, needs = { git = true } }", "must be a list of programs"),
        ("return { run = print, needs = { 'frobnicate' } }", "needs `frobnicate`"),
        ("wf.exec({ 'touch', 'x' }) return { run = print }", "cannot act while it is being loaded"),
        ("local list = require('list')\nreturn { run = function()\nlist.mop({}) end }", "has no function `mop`"),
    ] {
        project.write("flow.lua", source).wf(&["run", "flow.lua"]).code(2).says(problem);
    }
    assert_eq!(project.wf(&["runs", "--json"]).json(), serde_json::json!([]));
}

#[test]
fn a_script_saved_on_windows_runs() {
    let project = Project::new();
    project.write("flow.lua", "\u{feff}#!/usr/bin/env wf\r\nreturn {\r\nrun = function() return 1 end }");
    assert_eq!(project.wf(&["flow.lua", "--json"]).code(0).result(), 1);
}

#[test]
fn files_that_are_no_scripts_are_passed_over() {
    let project = Project::new().env("WF_TRUST", "1");
    project
        .write(".wf/workflows/._a.lua", b"\xff")
        .write(".wf/workflows/old/a.lua", "")
        .write(".wf/lib/a.lua~", b"\xff");
    project.wf(&["list"]).code(0).never_says("a.lua");
}

#[test]
fn a_library_is_one_whichever_way_it_is_named() {
    let project = Project::new().env("WF_TRUST", "1");
    project.write(".wf/lib/list/init.lua", "return { mine = true }");
    let output = project.lua("return require('list').mine and require('list') == require('list/init')");
    assert_eq!(output.code(0).result(), true);
}

#[test]
fn a_default_has_the_form_of_a_typed_value() {
    let project = Project::new();
    let args = "{ '--wait', type = 'duration', default = '2m' }, { '--tag', many = true, default = { 'a', 'b' } }";
    project.write("flow.lua", format!("return {{ run = function(args) return args end, args = {{ {args} }} }}"));
    assert_eq!(project.wf(&["flow.lua", "--json"]).result(), serde_json::json!({ "wait": 120, "tag": ["a", "b"] }));
    project.wf(&["flow.lua", "--help"]).code(0).says("[default: 2m]").says("[default: a, b]");
}

#[test]
fn declared_arguments_are_parsed_and_documented() {
    let project = Project::new();
    project.write(
        "flow.lua",
        "return { description = 'Tries things', run = function(args) return args end, args = {
          { 'name', help = 'Who' }, { '--max-tries', type = 'integer', default = 3, help = 'How often' },
          { '--wait', type = 'duration' }, { '--tag', many = true }, { '--loud', type = 'flag' },
          { '--mode', choices = { 'a', 'b' } } } }",
    );
    let args =
        project.wf(&["run", "flow.lua", "x", "--wait", "2m", "--tag", "p", "--tag=q", "--json"]).code(0).result();
    assert_eq!(args, serde_json::json!({ "name": "x", "max_tries": 3, "wait": 120, "tag": ["p", "q"], "loud": false }));
    project
        .wf(&["run", "flow.lua", "--help"])
        .code(0)
        .says("Tries things")
        .says("How often [default: 3]")
        .says("--set");
    project.wf(&["run", "flow.lua"]).code(2).says("<NAME>");
    project.wf(&["run", "flow.lua", "x", "--mode", "c"]).code(2).says("a, b");
    project.wf(&["run", "flow.lua", "x", "--max-trys", "1"]).code(2).says("--max-tries");
    project.wf(&["run", "flow.lua", "x", "--wait", "soon"]).code(2).says("90s");
}
