//! `agent.call`, with scripted agents.

use serde_json::json;

use super::rig::CALL;
use crate::common::{Project, plan};

fn with_claude(body: &str) -> Project {
    let project = Project::without_git().env("AGENT", "claude");
    project.fake_claude(body);
    project
}

#[test]
fn a_command_gets_the_system_prompt_and_the_arguments_and_no_tools() {
    let flow = r#"local agent = require("agent")
        local chosen = agent.choose("plan", { agent_cmd = 'cat; printf "|%s" "$@"' })
        local tools = { { name = "unused", description = "Unused", run = print } }
        return {
          agent.call(chosen, { role = "plan", prompt = "Go.", system = "Be brief.", args = { "a b", "$c" }, tools = tools }).text,
          agent.call(chosen, { role = "plan", prompt = "/as/it/is" }).text,
        }"#;
    let expected = json!(["<system-context>\nBe brief.\n</system-context>\n\nGo.|a b|$c", "/as/it/is|"]);
    assert_eq!(Project::without_git().lua(flow).code(0).result(), expected);
}

#[test]
fn a_wrong_field_is_refused_before_the_agent_starts() {
    let project = with_claude("say Hello");
    for (fields, message) in [
        ("prompt = 'x', readonly = true", "unknown field `readonly`"),
        ("prompt = 'x', read_only = 'yes'", "`read_only` must be a boolean, not string"),
        ("prompt = 'x', max_turns = 0", "`max_turns` must be a whole number"),
        ("system = 'x'", "needs a `role` and a `prompt`"),
    ] {
        project.lua(&format!("{CALL} call({{ {fields} }})")).code(1).says(message);
    }
    assert_eq!(project.notes("argv"), [""; 0]);
}

#[test]
fn an_impatient_call_returns_what_would_wait_or_stop_the_run() {
    let project = with_claude(r#"fail '"api_error_status":'$prompt"#);
    let calls = [401, 429, 529].map(|status| format!("call({{ prompt = '{status}', patient = false }}).error.kind"));
    let output = project.lua(&format!("{CALL} return {{ {} }}", calls.join(", "))).code(0).never_says("waiting");
    assert_eq!(output.result(), json!(["credentials", "usage_limit", "unavailable"]));
    assert_eq!(project.notes("argv").len(), 3);
}

#[test]
fn a_call_that_times_out_while_retrying_is_an_outage() {
    let project = with_claude(r#"begin; echo '{"type":"system","subtype":"api_retry","attempt":1}'; sleep 600"#);
    let flow = "require('wf.agent.settings').max_wait = 0; call({ prompt = 'x', timeout = 5 })";
    project.lua(&format!("{CALL} {flow}")).code(3).says("claude is unavailable until");
}

#[test]
fn a_fallback_with_another_program_gets_neither_the_arguments_nor_the_conversation() {
    let project = with_claude(r#"fail '"api_error_status":429'"#);
    project.executable("../bin/codex", r#"printf '{"type":"item.completed","item":{"type":"agent_message","text":"%s"}}\n' "${*: -3}"; echo '{"type":"turn.completed"}'"#);
    project
        .write("../home/.config/wf/config.lua", "return { agent = { backoff = 600, fallback = { name = 'codex' } } }");
    let output = project.lua(&format!("{CALL} return call({{ prompt = 'x', args = {{ '--mine' }} }}).text")).code(0);
    assert_eq!(output.says("codex stands in").result(), "--sandbox workspace-write -");
    assert!(project.notes("argv")[0].ends_with("--mine"));
}

/// The adapter in the manual is the one that is run.
#[test]
fn one_file_adds_an_agent() {
    let manual = include_str!("../../docs/adapters.md");
    let adapter = manual.split("```lua\n").find(|block| block.starts_with("-- .wf/lib/agents/mine.lua")).unwrap();
    let project = Project::with_plan(&plan(2)).env("WF_TRUST", "1");
    project.write(".wf/lib/agents/mine.lua", adapter.split("```").next().unwrap()).commit().executable(
        "../bin/mine",
        r#"echo "$*" >> "$SCRATCH/argv"; touch "p$WF_PHASE"
        echo '{"type":"start","id":"c1"}'; echo '{"type":"tool","name":"touch","input":"a file"}'
        echo '{"type":"end","text":"<phase-status>done</phase-status>","tokens":1200}'"#,
    );
    let output = project.wf(&["build", "plan.md", "--agent", "mine", "--json"]).code(0).says("touch a file");
    assert_eq!(output.phases(), "1:unverified:1 2:unverified:1");
    assert_eq!(project.notes("argv"), ["--json", "--json --resume c1"]);
}
