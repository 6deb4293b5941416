use rustix::process::Signal;

use crate::common::Project;

#[test]
fn withheld_globals_are_errors_with_the_line_and_a_remedy() {
    let project = Project::new();
    for name in ["io", "os", "load", "loadfile", "dofile", "debug", "package", "coroutine", "collectgarbage"] {
        let usage = if ["io", "os", "debug", "package", "coroutine"].contains(&name) { ".open" } else { "()" };
        let output = project.lua(&format!("assert({name} == nil)\nreturn {name}{usage}")).code(1);
        let error = &output.says(&format!("`{name}` is not available")).says("flow.lua:3").json()["error"];
        assert_eq!((&error["kind"], &error["line"]), (&"sandbox".into(), &3.into()));
        assert!(error["hint"].is_string());
    }
    assert_eq!(project.lua("return string.dump == nil").code(0).result(), true);
    project.lua("setmetatable({}, { __gc = function() end })").code(1).says("`__gc` is not available");
}

#[test]
fn a_misspelt_name_gets_the_nearest_real_one() {
    let project = Project::new();
    project.lua("pirnt(1)").code(1).says("did you mean `print`?");
    project.lua("wf.exce({})").code(1).says("did you mean `exec`?");
    project.lua("wf.exec({ 'true' }, { timout = 1 })").code(1).says("did you mean `timeout`?");
    project.lua("wf.exec({ 'true' }, { cwd = 3 })").code(1).says("option `cwd`");
    project.lua("wf.parallel({}, { limt = 1 })").code(1).says("did you mean `limit`?");
}

#[test]
fn a_busy_loop_ends_even_inside_pcall() {
    let project = Project::new();
    project.write("../home/.config/wf/config.lua", "return { limits = { compute = 1 } }");
    for body in [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "while true do xpcall(function() while true do end end, function() while true do end end) end",
        "wf.parallel({ function() table.sort({ 1, 2 }, function() while true do end end) end })",
    ] {
        project.lua(body).code(1).says("without waiting for anything").says("flow.lua:2");
    }
}

#[test]
fn runaway_memory_and_recursion_name_the_line() {
    let project = Project::new();
    project.write("../home/.config/wf/config.lua", "return { limits = { memory_mb = 48, compute = 0 } }");
    for body in [
        "local t = {} while true do t[#t + 1] = { #t } end",
        "local s = 'x' while true do s = s .. s end",
        "local s = ('x'):rep(1 << 40)",
        "local t = {} for i = 1, math.huge do t[i] = ('x'):rep(100000) .. i end",
    ] {
        project.lua(body).code(1).says("ran out of memory").says("flow.lua:2");
    }
    project.write("../home/.config/wf/config.lua", "return {}");
    project.lua("local function f() return 1 + f() end f()").code(1).says("stack overflow").says("flow.lua:2");
}

#[test]
fn ctrl_c_works_inside_a_slow_pattern() {
    let project = Project::new();
    let body = "wf.exec({ 'sh', '-c', 'echo > ../started' }) local x = ('a'):rep(100000):find('(.-)(.-)(.-)b')";
    project.write("flow.lua", format!("return {{ run = function() {body} end }}"));
    let run = project.start(&["run", "flow.lua", "--set", "limits.compute=0"]);
    project.wait_for_notes("started");
    run.signal(Signal::INT);
    run.wait().code(130).says("wf resume");
    assert_eq!(project.wf(&["status", "--json"]).json()["status"], "interrupted");
}

#[test]
fn every_error_has_one_shape() {
    let project = Project::new();
    let body = "local seen = {}
        for _, f in ipairs({
          function() error('plain') end,
          function() wf.fs.read('absent') end,
          function() wf.step('s', function() error({ kind = 'mine', message = 'm', extra = 7 }) end) end,
          function() wf.parallel({ function() wf.fail({ kind = 'branch', message = 'b' }) end }) end,
        }) do
          local _, e = pcall(f)
          seen[#seen + 1] = ('%s %s:%d %s %s'):format(e.kind, e.file, e.line, e.extra, type(e.traceback .. e))
        end
        return seen";
    let expected = [
        "runtime flow.lua:4 nil string",
        "file flow.lua:5 nil string",
        "mine flow.lua:6 7 string",
        "branch flow.lua:7 nil string",
    ];
    assert_eq!(project.lua(body).code(0).result(), serde_json::json!(expected));
}

#[test]
fn an_error_shows_the_source_and_no_frame_of_the_kernel() {
    let output =
        Project::new().lua("local function inner(t)\n  return t.a.b\nend\nwf.step('s', function()\n  inner({})\nend)");
    let output = output.code(1).says("flow.lua:3").says("return t.a.b").says("flow.lua:6").says("hint");
    output.never_says("mlua").never_says("wf/steps").never_says(".rs");
}

#[test]
fn escapes_never_reach_the_terminal() {
    let project = Project::new();
    let output = project.lua(r#"print("a\27[2J\27]0;title\7b") wf.fail("c\27[31md")"#).code(1).says("ab").says("cd");
    assert!(!output.text().contains('\x1b'));
    for command in ["logs", "status"] {
        assert!(!project.wf(&[command]).code(0).says("cd").text().contains('\x1b'));
    }
}
