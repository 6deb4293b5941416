//! `wf test`, as its user meets it.

use serde_json::json;

use crate::common::{Output, Project, is_alive, wait_until};

/// A workflow that asks the agent once, and returns its reply's text and error.
const ASK: &str = r#"local agent = require("agent")
return { args = { agent.args }, run = function(args)
  local reply = agent.call(agent.choose("review", args), { role = "review", prompt = "Well?" })
  return { text = reply.text, error = reply.error and reply.error.kind }
end }
"#;

fn project() -> Project {
    let project = Project::new().env("WF_TRUST", "1");
    project.write(".wf/workflows/ask.lua", ASK);
    project
}

/// Runs `body` as a test. It starts on line 2 of its file.
fn run_test(project: &Project, body: &str, args: &[&str]) -> Output {
    project.write(".wf/tests/a_test.lua", format!("require('test')('the test', function(t)\n{body}\nend)\n"));
    project.wf(&[&["test"], args].concat())
}

#[test]
fn a_failure_names_its_line_and_shows_the_last_command() {
    let body = "t.agent('Fine.')\nt.like(t.run('ask'), { result = { text = 'Bad.' } })";
    run_test(&project(), body, &[])
        .code(1)
        .says("at result.text: expected \"Bad.\", got \"Fine.\"")
        .says("--> .wf/tests/a_test.lua:3")
        .says("3 | t.like(")
        .says("$ wf run ask")
        .says("0 passed, 1 failed");
}

#[test]
fn every_assertion_and_every_mistake_in_a_script_fails_its_test() {
    let failures = [
        ("t.equal({ a = 1, b = 2 }, { a = 1 })", "at b: expected nil, got 2"),
        ("t.equal('1', 1)", "expected 1, got \"1\""),
        ("t.like({ 1, 2 }, { 1 })", "expected { 1 }, got { 1, 2 }"),
        ("t.like({}, { a = false })", "at a: expected false, got nil"),
        ("t.contains('abc', '.')", "expected \".\" in \"abc\""),
        ("t.contains({ { a = 1 } }, { a = 2 })", "expected { a = 2 } in"),
        ("t.lacks('abc', 'b')", "did not expect \"b\""),
        ("t.lacks({ output = 'b' }, 'b')", "not in a table of fields"),
        ("t.raises(function() end)", "expected an error"),
        ("t.raises(function() error('one') end, 'two')", "expected \"two\" in \"one\""),
        ("assert(false, 'so')", "so"),
        ("t.sh('echo why; exit 4')", "exit code 4\nwhy"),
        ("t.fixture('none')", "there is no none"),
        ("t.agent({ txet = 'a' })", "unknown option `txet`"),
        ("t.agent({ error = 'limit' }) t.run('ask')", "no way to report the error `limit`"),
        ("t.agent('plan', 'a') t.run('ask')", "call 1, of claude, has no reply (role review"),
        ("t.agent({ 'a' }) t.run('ask') t.run('ask')", "call 2, of claude, has no reply"),
        ("t.agent({ sh = 'echo oops; false' }) t.run('ask')", "failed\noops"),
        ("t.agent({ { sh = 'false', error = 'unavailable' } }) t.run('ask')", "call 1, `false` failed"),
        ("t.agent(function(call) t.equal(call.role, 'x') end) t.run('ask')", "got \"review\""),
    ];
    let tests = failures.iter().enumerate().map(|(at, (body, _))| format!("test('{at}', function(t) {body} end)\n"));
    let project = project();
    project.write(".wf/a_test.lua", format!("local test = require('test')\n{}", tests.collect::<String>()));
    let report = project.wf(&["test", "--json"]).code(1).json();
    assert_eq!(report["failed"], failures.len());
    for (at, (body, message)) in failures.iter().enumerate() {
        let error = &report["tests"][at]["error"];
        assert!(error["message"].as_str().unwrap().contains(message), "{body}: {error}");
        assert_eq!((&error["file"], &error["line"]), (&json!(".wf/a_test.lua"), &json!(at + 2)), "{body}");
    }
}

#[test]
fn files_that_do_not_load_fail_and_the_others_still_run() {
    let project = project();
    project.write(".wf/empty_test.lua", "").write(".wf/syntax_test.lua", "\nlocal = 1");
    project.write(".wf/saved_test.lua", "\u{feff}require('test')('crlf', function(t)\r\nt.equal(1, 1)\r\nend)\r\n");
    let output = project.wf(&["test"]).code(1).says("declares no test").says("1 passed, 2 failed");
    output.says("syntax error").says("--> .wf/syntax_test.lua:2");
}

#[test]
fn having_nothing_to_run_is_refused() {
    let project = project();
    project.wf(&["test"]).code(2).says("there are no tests");
    project.wf(&["test", "absent"]).code(2).says("there is no absent");
    run_test(&project, "", &["--filter", "other"]).code(2).says("no test has `other`");
    run_test(&project, "", &["--filter", "the t"]).code(0).says("1 passed");
}

#[test]
fn tests_in_an_untrusted_folder_are_refused() {
    let project = Project::new();
    run_test(&project, "", &[]).code(2).says("wf trust");
    project.wf(&["trust"]).code(0);
    project.wf(&["test"]).code(0);
}

#[test]
fn a_test_reaches_no_real_agent_home_state_or_variable() {
    let project = project().env("ANTHROPIC_API_KEY", "secret");
    let real = format!("echo \"$0\" >> {}/reached", project.scratch.display());
    for name in ["bin/claude", "bin/codex", "bin/gemini", "bin/aider", "opt/wrapper"] {
        project.executable(&format!("../{name}"), &real);
    }
    project.write("../home/.config/wf/config.lua", "return { agent = { model = 'of the user' } }");
    let config = format!(
        "return {{ notify = {{ command = '{0}/opt/wrapper' }}, claude = {{ program = '{0}/opt/wrapper' }}, agent = {{ roles = {{ review = {{ command = 'aider --yes' }} }} }} }}",
        project.scratch.display()
    );
    project.write(".wf/config.lua", config);
    let body = r#"
        t.agent("Fine.")
        for _, choice in ipairs({ {}, "--agent=claude", "--agent=codex", "--agent=gemini", "--agent-cmd=claude -p" }) do
          local run = t.run("ask", choice)
          t.equal(#run.calls, 1)
          t.contains(run.result.text, "Fine.")
          t.equal({ run.calls[1].model, run.calls[1].env.ANTHROPIC_API_KEY }, {})
        end
        t.agent({ error = "failed" })
        t.like(t.run("ask").errors, { { environment = "test" } })
        t.sh('touch "$HOME/left" left')"#;
    run_test(&project, body, &[]).code(0);
    assert_eq!(project.notes("reached"), [""; 0]);
    assert_eq!(project.sh("cd ..; find home/left project/left state tmp/* 2>/dev/null || true"), "");
}

#[test]
fn a_test_that_never_ends_is_stopped_with_all_that_it_started() {
    let project = project();
    let pid = project.scratch.join("pid");
    let body = format!("t.agent({{ sh = 'echo $PPID > {}', hang = true }})\nt.run('ask')", pid.display());
    project.write(".wf/a_test.lua", format!("require('test')('hangs', function(t)\n{body}\nend)"));
    let running = project.start(&["test"]);
    let agent = project.wait_for_notes("pid").remove(0);
    running.signal(rustix::process::Signal::INT);
    running.wait().code(130);
    wait_until("the agent to end", || !is_alive(&agent));
    assert_eq!(project.sh("ls ../tmp"), "");

    project.wf(&["test", "--timeout", "3s"]).code(1).says("took longer than 3s");
}

#[test]
fn the_repository_of_a_failed_test_is_kept_on_request() {
    let project = project();
    let report = run_test(&project, "t.write({ clue = 'here' }) error('no')", &["--keep", "--json"]).code(1).json();
    assert_eq!(project.read(format!("{}/clue", report["tests"][0]["kept"].as_str().unwrap())), "here");
}

#[test]
fn coverage_counts_lines_in_tests_in_their_workflows_and_in_files_that_never_load() {
    let project = project();
    project.write(".wf/lib/unused.lua", "-- Never loaded.\nreturn function()\n  return 1\nend\n");
    project.write(".wf/editor/list.lua", "return 'a copy for the language server'");
    let sign = "return function(n)\n  if n < 0 then\n    n = -n\n\n    return -1\n  end\n  return 1\nend\n";
    project.write(".wf/lib/sign.lua", sign).write(".wf/lib/types/sign.lua", "---@meta\nlocal x = 1\n");
    let body = "t.equal(require('sign')(1), 1) t.agent({ interrupt = 'KILL' }) t.equal(t.run('ask').code, nil)";
    let output = run_test(&project, body, &["--missed", "--json"]).code(0).says("2/4      50.0%  3-5");
    let coverage = json!([
        { "file": ".wf/lib/sign.lua", "lines": 4, "covered": 2, "missed": [3, 5] },
        { "file": ".wf/lib/unused.lua", "lines": 1, "covered": 0, "missed": [3] },
        { "file": ".wf/workflows/ask.lua", "lines": 4, "covered": 3, "missed": [4] },
    ]);
    assert_eq!(output.json()["coverage"], coverage);
}

#[test]
fn a_test_without_git_does_not_fall_into_a_repository_around_its_scratch_directory() {
    let project = project();
    project.sh("git init -q ../tmp");
    run_test(&project, "t.write({ ['.git'] = false }) t.run('ask')", &[]).code(1).says("set TMPDIR");
}

#[test]
fn too_many_files_to_copy_are_refused() {
    let project = project();
    project.sh("mkdir .wf/data; cd .wf/data; seq 2000 | xargs touch");
    run_test(&project, "", &[]).code(2).says("more than 2000 files");
}
