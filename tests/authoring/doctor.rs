use crate::common::{Output, Project};

/// The status and message of the first finding about `subject`.
fn finding(output: &Output, subject: &str) -> String {
    let findings = output.json();
    let found = findings.as_array().unwrap().iter().find(|finding| finding["subject"] == subject);
    let found = found.unwrap_or_else(|| panic!("nothing about {subject} in {findings:#}"));
    format!("{}: {}", found["status"].as_str().unwrap(), found["message"].as_str().unwrap())
}

#[test]
fn it_reports_programs_keys_settings_and_state_and_leaves_nothing() {
    let project = Project::new().env("ANTHROPIC_API_KEY", "sk-secret");
    project.executable("../bin/claude", r#"[ "$*" = --version ] && echo '9.9.9 (Claude Code)'"#);
    let output = project.wf(&["doctor", "--json"]).code(0);
    for (subject, beginning) in [
        ("git", "ok: git version 2."),
        ("claude", "ok: 9.9.9 (Claude Code)"),
        ("codex", "absent: "),
        ("gemini", "absent: "),
        ("agent", "ok: a build would use claude"),
        ("ANTHROPIC_API_KEY", "warning: is set, so calls are billed to that key"),
        ("settings", "ok: the defaults"),
        ("state", &format!("ok: {}", project.scratch.join("state").display())),
    ] {
        assert!(finding(&output, subject).starts_with(beginning), "{subject}: {}", finding(&output, subject));
    }
    project.wf(&["doctor"]).code(0).says("hint: unset it").never_says("sk-secret");
    assert!(!project.exists("../state"));
}

#[test]
fn settings_that_are_untrusted_or_broken_are_reported_with_the_rest() {
    let project = Project::new();
    project.write(".wf/config.lua", "return { context = { treshold = 1 } }");
    let output = project.wf(&["doctor", "--json"]).code(1);
    assert!(finding(&output, "scripts").contains("have not trusted") && finding(&output, "git").starts_with("ok"));
    project.wf(&["trust"]).code(0);
    project.wf(&["doctor"]).code(1).says("git version").says("did you mean `context.threshold`?");
    project.write(".wf/config.lua", "return {{").wf(&["doctor"]).code(1).says(".wf/config.lua:1: syntax error");
}

#[test]
fn an_adapter_of_the_users_is_examined_like_the_others() {
    let project = Project::new().env("WF_TRUST", "1").env("MY_KEY", "1");
    project.write(".wf/lib/agents/mine.lua", "return { program = 'my-cli', api_key = 'MY_KEY', command = print }");
    let output = project.executable("../bin/my-cli", "echo 0.1").wf(&["doctor", "--json"]).code(0);
    assert!(finding(&output, "mine").starts_with("ok: 0.1") && finding(&output, "MY_KEY").starts_with("warning"));
}

#[test]
fn a_state_directory_that_cannot_be_made_is_an_error() {
    let project = Project::new();
    project.write("../state", "a file").wf(&["doctor"]).code(1).says("set WF_HOME");
}

#[test]
fn definitions_from_another_version_are_noticed_and_init_renews_them() {
    let project = Project::new();
    project.sh("wf init && sed -i '2s/.*/# older/' .wf/editor/.gitignore && touch .wf/editor/removed.lua");
    project.wf(&["doctor"]).code(0).says("run `wf init`");
    project.wf(&["init"]).code(0);
    project.wf(&["doctor"]).code(0).never_says("run `wf init`");
    assert!(!project.exists(".wf/editor/removed.lua"));
}
