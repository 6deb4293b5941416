use serde_json::json;

use crate::common::Project;

const STEPS: &str = "local function note(name) wf.exec({ 'sh', '-c', 'echo $0 >> ../ran', name }) end
    local a = wf.step({ 'a', 6 / 2 }, function() note('a') return { n = 2.0 } end)
    local b = wf.step('b', function(step)
      note('b')
      if not step.interrupted and not wf.run.resumed then wf.pause('half way') end
      return step.interrupted
    end)
    return { math.type(a.n), b }";

#[test]
fn a_finished_step_is_kept_and_an_interrupted_one_is_told() {
    let project = Project::new();
    project.lua(STEPS).code(3).reason("needs_input");
    assert_eq!(project.wf(&["resume", "--json"]).code(0).result(), json!(["integer", true]));
    assert_eq!(project.notes("ran"), ["a", "b", "b"]);
    assert_eq!(project.wf(&["resume", "--json"]).code(0).result(), json!(["integer", true]));
    assert_eq!(project.notes("ran").len(), 3);
}

#[test]
fn a_dry_run_says_how_the_run_stands() {
    let project = Project::new();
    project.lua("wf.fail('no')").code(1);
    project.wf(&["resume", "--dry-run"]).code(0).says(" has failed.");
}

#[test]
fn a_script_may_be_edited_between_a_stop_and_a_resume() {
    let project = Project::new();
    project.lua(STEPS).code(3);
    let edited = project.read("flow.lua").replace("local a =", "wf.step('new', function() note('new') end)\nlocal a =");
    project.write("flow.lua", edited);
    let plan = project.wf(&["resume", "--dry-run", "--json"]).code(0).result();
    assert_eq!(plan, json!({ "kept": ["a/3"], "will_run": ["b"], "scripts_changed": ["flow.lua"] }));
    project.wf(&["resume", "--redo", "a/4"]).code(2).says("did you mean `a/3`?");
    project.wf(&["resume", "--redo", "a/3"]).code(0);
    assert_eq!(project.notes("ran"), ["a", "b", "new", "a", "b"]);
}

#[test]
fn a_repeated_key_is_an_error_but_a_failed_step_may_be_tried_again() {
    let project = Project::new();
    project.lua("wf.step('k', print)\nwf.step('k', print)").code(1).says("`k` has run already").says("flow.lua:3");
    let retry = "pcall(wf.step, 'k', error) return wf.step('k', function(step) return step.interrupted end)";
    assert_eq!(project.lua(retry).code(0).result(), true);
}

#[test]
fn a_result_that_was_set_on_the_way_survives_a_failure() {
    let project = Project::new();
    let output = project.lua("wf.result({ items = { 'a' } }) wf.result('b', 'items', 2) wf.fail('no')").code(1);
    assert_eq!(output.reason("error").result(), json!({ "items": ["a", "b"] }));
    assert_eq!(project.wf(&["status", "--json"]).result(), json!({ "items": ["a", "b"] }));
}

#[test]
fn a_question_pauses_the_run_until_it_is_answered() {
    let project = Project::new();
    let body = "return { wf.ask({ question = 'Ship it?', choices = { 'yes', 'no' } }), wf.ask('Why?') }";
    project.lua(body).code(3).reason("needs_input").says("Ship it?").says("wf answer");
    project.wf(&["resume"]).code(3);
    project.wf(&["answer", "maybe"]).code(2).says("one of: yes, no");
    project.wf(&["answer", "Y"]).code(3).says("Why?");
    assert_eq!(project.wf(&["answer", "--json", "it", "works"]).code(0).result(), json!(["yes", "it works"]));
    project.wf(&["answer", "more"]).code(2).says("no run is waiting");
}

#[test]
fn a_called_workflow_keeps_its_steps_apart() {
    let project = Project::new().env("WF_TRUST", "1");
    let inner = "return { args = { { '--n', type = 'integer' } }, run = function(args) return wf.step('s', function() return args.n * 2 end) end }";
    project.write(".wf/workflows/double.lua", inner);
    let body = "return { wf.call('double', { '--n', '2' }), wf.call('double', { '--n', '5' }, { key = 'again' }), wf.step('s', function() return 1 end) }";
    assert_eq!(project.lua(body).code(0).result(), json!([4, 10, 1]));
}

#[test]
fn memory_outlives_the_run() {
    let project = Project::new();
    project.lua("wf.memory.set('k', { 1 })").code(0);
    assert_eq!(project.lua("return wf.memory.get('k')").result(), json!([1]));
}
