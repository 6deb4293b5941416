use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::common::Project;

/// A project in which each pair is a workflow's name and the body of its `run`.
fn project_with(workflows: &[(&str, &str)]) -> Project {
    let project = Project::new().env("WF_TRUST", "1");
    for (name, body) in workflows {
        project.write(&format!(".wf/workflows/{name}.lua"), format!("return {{ run = function() {body} end }}"));
    }
    project
}

#[test]
fn each_call_is_a_scope_that_its_branches_inherit() {
    let inner = "local scope = wf.scope()
        assert(wf.parallel({ wf.scope })[1] == scope and next(scope.locals) == nil)
        scope.locals.seen = true
        return { scope.name, scope.parent.name, scope.root.name, scope.dir:sub(#wf.run.dir + 1) }";
    let project = project_with(&[("inner", inner), ("outer", "return wf.call('inner')"), ("broken", "error('no')")]);
    let body = "local scope = wf.scope()
        assert(scope.dir == wf.run.dir and scope.root == scope and not scope.parent)
        assert(not pcall(wf.call, 'broken') and wf.scope() == scope)
        return { wf.call('inner'), wf.call('outer', {}, { key = 'o' }) }";
    let expected = json!([["inner", "", "", "/calls/inner"], ["o/inner", "o", "", "/calls/o/calls/inner"]]);
    assert_eq!(project.lua(body).code(0).result(), expected);
}

#[test]
fn the_runs_scope_is_there_from_loading_on_and_has_no_directory_if_nothing_is_recorded() {
    let project = project_with(&[("inner", "return wf.scope().dir == nil")]);
    let flow = "wf.scope().locals.loaded = true
        return {
          ephemeral = true,
          subject = function() wf.scope().locals.asked = true end,
          run = function() return { wf.scope().locals, wf.scope().dir == nil, wf.call('inner') } end,
        }";
    let output = project.write("flow.lua", flow).wf(&["run", "flow.lua", "--json"]).code(0);
    assert_eq!(output.result(), json!([{ "loaded": true, "asked": true }, true, true]));
}

#[test]
fn any_key_gets_a_directory_of_its_own() {
    let project = project_with(&[("inner", "return wf.checkpoint.export({})")]);
    let body = "local paths = {}
        for _, key in ipairs({ 'a/b', 'a_b', 'a b', 'A_b', '..', '.', '', 'é', ('x'):rep(300), ('x'):rep(301) }) do
          table.insert(paths, wf.call('inner', {}, { key = key }))
        end
        return paths";
    let paths: Vec<String> = serde_json::from_value(project.lua(body).code(0).result()).unwrap();
    assert_eq!(paths.iter().map(|path| path.to_lowercase()).collect::<BTreeSet<_>>().len(), 10);
    assert_eq!(project.sh(&format!("ls {}/calls/*/checkpoint.json | wc -l", project.run_dir().display())), "10");
    assert!(!project.run_dir().join("checkpoint.json").exists());
}

#[test]
fn a_call_sees_its_own_values_of_the_replaced_run() {
    let inner = "wf.checkpoint.save({ mine = wf.scope().name }) return wf.checkpoint.previous()";
    let project = project_with(&[("inner", inner)]);
    let run = "wf.checkpoint.save({ mine = 'run', ['/shared'] = 1 })
        return { wf.call('inner', {}, { key = 'a' }), wf.call('inner', {}, { key = 'ab' }), wf.checkpoint.previous() }";
    project.write("flow.lua", format!("return {{ subject = function() return 's' end, run = function() {run} end }}"));
    project.wf(&["run", "flow.lua"]).code(0);
    let expected = json!([
        { "mine": "a", "/shared": 1 },
        { "mine": "ab", "/shared": 1 },
        { "mine": "run", "/shared": 1, "a/mine": "a", "ab/mine": "ab" },
    ]);
    assert_eq!(project.wf(&["run", "flow.lua", "--json"]).code(0).result(), expected);
}

#[test]
fn an_event_names_its_scope_even_while_calls_take_turns() {
    let inner = "local function say() wf.exec({ 'true' }) wf.log(wf.scope().name) end say() wf.parallel({ say })";
    let project = project_with(&[("inner", inner)]);
    let body = "local function call(key) return function() wf.call('inner', {}, { key = key }) end end
        wf.parallel({ call('a'), call('b') })
        wf.log('run')";
    project.lua(body).code(0);
    let stream = project.read(project.run_dir().join("events.jsonl"));
    let events = stream.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut logged: Vec<_> = events
        .filter(|event| event["type"] == "log")
        .map(|log| format!("{} {}", log["message"], log["scope"]))
        .collect();
    logged.sort();
    assert_eq!(logged, [r#""a" "a""#, r#""a" "a""#, r#""b" "b""#, r#""b" "b""#, r#""run" null"#]);
}
