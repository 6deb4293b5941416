use serde_json::json;

use crate::common::{Project, is_alive};

#[test]
fn a_failing_program_is_a_result_and_a_missing_one_an_error() {
    let project = Project::new();
    let body = "local r = wf.exec({ 'sh', '-c', 'cat; echo $A$PWD; echo err >&2; exit 3' }, { stdin = 'in ', env = { A = 7 }, cwd = '/' })
        local killed = wf.exec({ 'sh', '-c', 'kill -9 $$' })
        return { r.ok, r.code, r.stdout, r.stderr, r.timed_out, wf.fs.read(r.log), killed.signal, killed.code == nil }";
    assert_eq!(project.lua(body).code(0).result(), json!([false, 3, "in 7/\n", "err\n", false, "in 7/\n", 9, true]));
    project.lua("wf.exec({ 'no-such-program' })").code(1).says("cannot start `no-such-program`").says("PATH");
    project.lua("wf.exec('ls -l')").code(1).says("list of strings");
}

#[test]
fn lines_arrive_while_the_program_runs() {
    let body = r#"local seen = {}
        local script = [[echo notice; echo '{"n":1}'; until [ -e go ]; do sleep 0.01; done; printf 'last\377']]
        wf.exec({ 'bash', '-c', script }, {
          on_line = function(line) seen[#seen + 1] = line end,
          on_json = function(value) seen[#seen + 1] = value.n; wf.exec({ 'touch', 'go' }) end,
        })
        return seen"#;
    assert_eq!(Project::new().lua(body).code(0).result(), json!(["notice", r#"{"n":1}"#, 1, "last\u{fffd}"]));
}

#[test]
fn a_huge_line_is_logged_whole_and_what_follows_is_read() {
    let body = r#"local last
        local r = wf.exec({ 'sh', '-c', [[head -c 6000000 /dev/zero | tr '\0' x; echo; echo '{"ok":true}']] }, {
          on_json = function(value) last = value end,
        })
        return { last.ok, r.truncated, #r.stdout, wf.fs.stat(r.log).size }"#;
    assert_eq!(
        Project::new().lua(body).code(0).says("line of over 4 MiB").result(),
        json!([true, true, 1 << 20, 6_000_013])
    );
}

#[test]
fn a_large_input_arrives_byte_for_byte_and_need_not_be_read() {
    let body = "local text = ('é\\0\\r\\n'):rep(100000)
        return { wf.exec({ 'cat' }, { stdin = text }).stdout == text, wf.exec({ 'true' }, { stdin = text, log = false }).ok }";
    assert_eq!(Project::new().lua(body).code(0).result(), json!([true, true]));
}

#[test]
fn standard_input_is_never_inherited() {
    let project = Project::new();
    project.write("flow.lua", "return { run = function() print('got:' .. wf.exec({ 'cat' }).stdout .. ':') end }");
    assert!(project.sh("echo typed | wf run flow.lua").contains("got::"));
}

#[test]
fn deadlines_are_reported_as_fields() {
    let body = "local total = wf.exec({ 'sh', '-c', 'while :; do echo; done' }, { timeout = 0.2, idle_timeout = '1h', log = false })
        local idle = wf.exec({ 'sleep', '600' }, { idle_timeout = 0.1, notice_after = 0.01, label = 'nap' })
        return { total.timed_out, total.deadline, total.ok, idle.timed_out, idle.deadline }";
    let output = Project::new().lua(body).code(0).says("nap is still running");
    assert_eq!(output.result(), json!([true, "total", false, true, "idle"]));
}

#[test]
fn an_error_in_a_callback_ends_the_program_first() {
    let body = "local pid
        pcall(wf.exec, { 'sh', '-c', 'echo $$; exec sleep 600' }, { on_line = function(line) pid = line; error('no') end })
        return wf.exec({ 'sh', '-c', 'kill -0 ' .. pid }).ok";
    assert_eq!(Project::new().lua(body).code(0).result(), false);
}

#[test]
fn a_daemon_lives_on_only_when_that_is_asked_for() {
    let body = "local start = { 'sh', '-c', 'sleep 600 & echo $!' }
        return { wf.exec(start).stdout, wf.exec(start, { keep_background = true }).stdout, wf.exec({ 'true' }).stdout }";
    let project = Project::new();
    let pids = project.lua(body).code(0).result();
    let [swept, kept] = [0, 1].map(|index| pids[index].as_str().unwrap().trim().to_owned());
    let alive = (is_alive(&swept), is_alive(&kept));
    project.sh(&format!("kill {kept}"));
    assert_eq!(alive, (false, true));
}
