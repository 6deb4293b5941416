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
        ("{ max_iterations = 3 }", "`build.max_iterations` or"),
        ("{ context = { window = 'big' } }", "`context.window` must be a whole number"),
        ("{ checks = 'make test' }", "`checks` must be a list of strings"),
        ("{ agent = { roles = { review = { nme = 'x' } } } }", "did you mean `agent.roles.review.name`?"),
        ("{ prompts = { debug = '{% if plan %}{{ problm }}{% endif %}' } }", "did you mean `problem`?"),
        ("{ prompts = { rejected = '{{ problem' } }", "`prompts.rejected` is no valid template"),
        ("3", "must return a table"),
    ] {
        project.write(".wf/config.lua", format!("return {settings}"));
        project.wf(&["build", "plan.md", "--dry-run"]).code(2).says(".wf/config.lua").says(problem);
    }
    project.write(".wf/config.lua", "return { prompts = { debug = '{% for n in range(2) %}{{ n }}{% endfor %}' } }");
    project.wf(&["build", "plan.md", "--dry-run", "--set", "prompts.debug={{ problem }}"]).code(0);
    project.wf(&["build", "plan.md", "--dry-run", "--set", "nonsense"]).code(2).says("KEY=VALUE");
    project.wf(&["build", "plan.md", "--dry-run", "--context-threshold", "0"]).code(2).says("--context-threshold");
}

#[test]
fn a_file_as_people_save_it_is_read_or_explained() {
    let project = Project::new().env("WF_TRUST", "1");
    let run =
        |settings: &[u8]| project.write("flow.lua", FLOW).write(".wf/config.lua", settings).wf(&["flow.lua", "--json"]);
    for nothing in ["", "\u{feff}-- return { mine = { a = 1 } }\r\n", "--[[ a\nb ]]"] {
        assert_eq!(run(nothing.as_bytes()).code(0).result()["a"], 0);
    }
    assert_eq!(run("\u{feff}return {\r\n\tmine = { a = 1 },\r\n}".as_bytes()).code(0).result()["a"], 1);
    for (settings, problem) in [
        (&b"mine = { a = 1 }"[..], "must return a table"),
        (b"\xff\xfer\0e\0", "save it as UTF-8"),
        (b"{ \"mine\": 1 }", ".wf/config.lua:1"),
        (b"return { \"mine\": 1 }", "`name = value`"),
        (b"return { ['mine.a'] = 1 }", "mine = { a = ... }"),
        (b"return { 'make test' }", "there is no setting `1`"),
        (b"return { mine = { a = 0/0 } }", "must be a number"),
        (b"-- mine = { z = 1 }\nreturn { mine = {\nz = 1 } }", ".wf/config.lua:3: there is no setting `mine.z`"),
    ] {
        run(settings).code(2).says(problem);
    }
    project.sh("rm .wf/config.lua && ln -s moved .wf/config.lua");
    project.wf(&["flow.lua"]).code(2).says("is a link to nothing");
}

#[test]
fn the_settings_of_a_script_that_is_not_loaded_are_checked_too() {
    let project = Project::new().env("WF_TRUST", "1");
    project.write("flow.lua", FLOW).write(".wf/workflows/broken.lua", "wf.settings('broken', { a = 1 }) return = 1");
    project.write(".wf/lib/computed.lua", "wf.settings('com' .. 'puted', { a = 1 })");
    let run = |set| project.wf(&["flow.lua", "--set", set]);
    run("claude.program=other").code(0);
    run("claude.progam=other").code(2).says("did you mean `claude.program`?");
    run("computed.a=2").code(0);
    run("broken.a=2").code(0);
    run("mien.a=2").code(2).says("did you mean `mine`?");
}

#[test]
fn a_workflow_given_by_path_may_share_its_section_with_the_one_it_copies() {
    let project = Project::new().env("WF_TRUST", "1");
    project.write("flow.lua", FLOW).write(".wf/workflows/flow.lua", FLOW);
    let output = project.wf(&["run", "--json", "--set", "mine.a=1", "flow.lua", "--set", "context.base=1"]).code(0);
    assert_eq!(output.result()["a"], 1);
    project.wf(&["check", "flow.lua"]).code(0);
}

#[test]
fn help_shows_the_default_that_the_settings_give() {
    let project = Project::new();
    let help = project.wf(&["build", "--help", "--set", "build.max_iterations=77", "--set", "agent.timeout=3m"]);
    help.code(0).says("77]").says("3m]");
}

#[test]
fn the_options_of_a_call_last_only_until_it_returns() {
    let project = Project::new().env("WF_TRUST", "1");
    project.write(
        ".wf/workflows/inner.lua",
        "local s, l = wf.settings('inner', { n = 1 }), wf.settings('items', { 'a' }, 'list')
        return { run = function() return s.n .. table.concat(l) end, args = {
          { '--n', type = 'integer', setting = 'inner.n' }, { '--item', many = true, setting = 'items' } } }",
    );
    let calls =
        "return { wf.call('inner', { '--n', 2, '--item=b', '--item=c' }), wf.call('inner', {}, { key = 'again' }) }";
    assert_eq!(project.lua(calls).code(0).result(), json!(["2bc", "1a"]));
}

#[test]
fn calls_that_run_at_once_each_keep_their_own_settings() {
    let project = Project::new().env("WF_TRUST", "1");
    project.write(
        ".wf/lib/seen.lua",
        "local s, l = wf.settings('seen', { n = 0, m = 0 }), wf.settings('items', { 'a', 'b' }, 'list')
        return function() return s.n .. s.m .. table.concat(l) end",
    );
    // It waits in each way: for its branches, for a program, and until another branch's failure cancels it.
    project.write(
        ".wf/workflows/inner.lua",
        "local seen = require('seen')
        return { args = { { '--n', type = 'integer', setting = 'seen.n' }, { '--deeper', type = 'flag' } }, run = function(args)
          local log = { seen() }
          local function note() table.insert(log, seen()) end
          pcall(wf.parallel, {
            function() local _ <close> = setmetatable({}, { __close = note }) wf.sleep(600) end,
            function() wf.exec({ 'echo' }, { on_line = note }) wf.fail('enough') end,
          })
          local inner = args.deeper and wf.call('inner', { '--set', 'seen.m=7' })
          note()
          return table.concat(log, ' ') .. (inner and ' / ' .. inner or '')
        end }",
    );
    let calls = "local seen = require('seen')
        local results = wf.parallel({
          function() return wf.call('inner', { '--n', 1, '--deeper' }, { key = 'one', settings = { items = { 'x' } } }) end,
          function() return wf.call('inner', { '--n', 2, '--set', 'seen.m=5' }, { key = 'two' }) end,
          function() local before = seen() wf.exec({ 'true' }) return before .. ' ' .. seen() end,
        })
        pcall(wf.call, 'inner', { '--set', 'seen.n=3', '--set', 'seen.m=many' })
        return { results, seen() }";
    let each = ["10x 10x 10x 10x / 17x 17x 17x 17x", "25ab 25ab 25ab 25ab", "00ab 00ab"];
    assert_eq!(project.lua(calls).code(0).result(), json!([each, "00ab"]));
}
