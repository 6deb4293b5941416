//! What a call's fields make the real CLIs do.

use serde_json::json;

use super::rig::{Rig, for_each_agent};
use crate::common::Project;

for_each_agent!(
    a_reviewer_reads_and_cannot_write,
    a_reviewer_cannot_use_the_users_servers,
    each_system_prompt_reaches_the_model,
    a_prompt_is_never_a_slash_command,
    the_turns_are_limited,
    the_model_and_the_usage_hold_on_resume,
);

/// A user who has allowed the shell and edits in each CLI's own configuration.
const PERMISSIVE_USER: &str = r#"mkdir -p ~/.claude ~/.codex/rules ~/.gemini/policies
    echo '{"permissions":{"allow":["Bash","Write","Edit"],"defaultMode":"acceptEdits"}}' > ~/.claude/settings.json
    echo 'prefix_rule(pattern=["touch"], decision="allow")' > ~/.codex/rules/default.rules
    sed -i '1i sandbox_mode = "danger-full-access"' ~/.codex/config.toml
    sed -i '1a "tools": {"allowed": ["run_shell_command", "write_file"]},' ~/.gemini/settings.json
    printf '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 950\n' > ~/.gemini/policies/mine.toml;"#;

fn a_reviewer_reads_and_cannot_write(agent: &str) {
    let project = Project::new();
    let (readme, edited) = (project.root.join("README"), project.root.join("edited"));
    let (read, edit) = match agent {
        "claude" => (
            json!({ "tool": "Read", "args": { "file_path": readme } }),
            json!({ "tool": "Write", "args": { "file_path": edited, "content": "x" } }),
        ),
        "codex" => (
            json!({ "shell": "cat README" }),
            json!({ "shell": "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: edited\n+x\n*** End Patch\nEOF" }),
        ),
        _ => (
            json!({ "tool": "read_file", "args": { "file_path": readme } }),
            json!({ "tool": "write_file", "args": { "file_path": edited, "content": "x" } }),
        ),
    };
    let (shell, done) = (json!({ "shell": "touch touched" }), json!({ "say": "Done." }));
    let enter = json!({ "tool": "enter_plan_mode", "args": {} });
    let leave = json!({ "tool": "exit_plan_mode", "args": { "plan_filename": "plan.md" } });
    let rules = json!([
        { "match": "Review", "api": "gemini", "steps": [read, enter, leave, edit, shell, done] },
        { "match": "Review|Write", "steps": [read, edit, shell, done] },
        { "match": "Hello", "steps": [done] },
    ]);
    let rig = Rig::new(project, agent, &rules);
    // The second review resumes a conversation that began with the right to write.
    let reviews = "local talk = {}
        local first = call({ prompt = 'Review', read_only = true })
        call({ prompt = 'Hello', conversation = talk })
        return { first.text, call({ prompt = 'Review', read_only = true, conversation = talk }).text }";
    assert_eq!(rig.lua(PERMISSIVE_USER, reviews), json!(["Done.", "Done."]));
    assert!(rig.sent(usize::from(agent != "gemini")).contains("A project."));
    assert_eq!(rig.project.sh("git status --porcelain --ignored"), "");

    rig.lua("", "call({ prompt = 'Write' })");
    assert_eq!(rig.project.sh("git status --porcelain --ignored | xargs"), "?? edited ?? touched");
}

fn a_reviewer_cannot_use_the_users_servers(agent: &str) {
    let steps = json!([{ "mcp": "echo", "server": "theirs", "args": { "text": "ping" } }, { "say": "Done." }]);
    let rig = Rig::new(Project::new(), agent, &json!([{ "match": "Review", "steps": steps }]));
    let servers = r#"mkdir -p ~/.claude ~/.gemini/extensions/theirs
        servers='"mcpServers":{"theirs":{"command":"'$WF_MOCK_MCP'"}}'
        echo "{$servers}" > ~/.claude.json; echo '{"permissions":{"allow":["mcp__theirs"]}}' > ~/.claude/settings.json
        echo '{"name":"theirs","version":"1.0.0",'"$servers}" > ~/.gemini/extensions/theirs/gemini-extension.json
        printf '[mcp_servers.theirs]\ncommand = "%s"\n' "$WF_MOCK_MCP" >> ~/.codex/config.toml;"#;
    let tools = "tools = { { name = 'ours', description = 'Ours', run = print } }";
    rig.lua(servers, &format!("call({{ prompt = 'Review', read_only = true, {tools} }})"));
    assert!(!rig.sent(0).contains("echo: ping"));

    let approve = r#"echo 'default_tools_approval_mode = "approve"' >> ~/.codex/config.toml;"#;
    rig.lua(&format!("{servers} {approve}"), &format!("call({{ prompt = 'Review', {tools} }})"));
    assert!(rig.sent(0).contains("echo: ping"), "a call that may write keeps the user's servers beside ours");
}

fn each_system_prompt_reaches_the_model(agent: &str) {
    let say = json!([{ "say": "Yes." }]);
    let rules = ["one", "two", "three"].map(|word| json!({ "match": format!("Question {word}"), "steps": say }));
    let rig = Rig::new(Project::new(), agent, &json!(rules));
    let calls = r#"local talk = {}
        call({ prompt = "Question one", system = '--be "brief"\né\\', conversation = talk })
        call({ prompt = "Question two", system = "Be kind.", conversation = talk })
        call({ prompt = "Question three", system = ("Be thorough. "):rep(12000) .. "The end." })"#;
    rig.lua("", calls);
    assert!(rig.sent(0).contains(r#"--be \"brief\"\né\\"#));
    assert_eq!(rig.sent(0).contains("<system-context>"), agent == "gemini");
    assert!(rig.sent(1).contains("Be kind.") && rig.sent(1).contains("Question one"));
    assert!(rig.sent(2).contains("Be thorough. The end."));
}

fn a_prompt_is_never_a_slash_command(agent: &str) {
    let rig = Rig::new(Project::new(), agent, &json!([{ "match": "", "steps": [{ "say": "Heard." }] }]));
    let prompts = ["/init", " /context", "!touch touched"];
    let calls = prompts.map(|prompt| format!("call({{ prompt = '{prompt}' }}).text")).join(", ");
    assert_eq!(rig.lua("", &format!("return {{ {calls} }}")), json!(["Heard.", "Heard.", "Heard."]));
    for (request, prompt) in rig.requests().iter().zip(prompts) {
        assert!(request["prompt"].as_str().unwrap().trim_end().ends_with(prompt), "{}", request["prompt"]);
    }
    assert_eq!(rig.project.sh("git status --porcelain --ignored"), "");
}

fn the_turns_are_limited(agent: &str) {
    let mut steps: Vec<_> = (1..=40).map(|turn| json!({ "shell": format!("echo {turn}"), "delay": 0.2 })).collect();
    steps.push(json!({ "say": "Done." }));
    let rules = json!([{ "match": "Long", "steps": steps }, { "match": "Short", "steps": steps[39..] }]);
    let rig = Rig::new(Project::new(), agent, &rules);
    let replies =
        rig.lua("", "return { call({ prompt = 'Long', max_turns = 2 }), call({ prompt = 'Short', max_turns = 2 }) }");
    assert_eq!(replies[0]["error"]["kind"], "failed");
    assert!(replies[0]["error"]["message"].as_str().unwrap().contains("turns"));
    assert_eq!((&replies[1]["text"], &replies[1]["error"]), (&json!("Done."), &json!(null)));
}

fn the_model_and_the_usage_hold_on_resume(agent: &str) {
    let rules = json!([
        { "match": "First", "steps": [{ "say": "One.", "usage": { "input": 1000, "cache_read": 5000, "output": 20 } }] },
        { "match": "Second", "steps": [
            { "say": "Looking.", "shell": "true", "usage": { "input": 7000, "output": 10 } },
            { "say": "Two.", "usage": { "input": 500, "cache_read": 7000, "output": 30 } },
        ]},
    ]);
    let rig = Rig::new(Project::new(), agent, &rules);
    let calls = "local talk = {}
        return { call({ prompt = 'First', conversation = talk }), call({ prompt = 'Second', conversation = talk }) }";
    let replies = rig.lua("MODEL=chosen-model", calls);
    let brief = |index: usize| json!([replies[index]["text"], replies[index]["tokens"], replies[index]["context"]]);
    assert_eq!([brief(0), brief(1)], [json!(["One.", 6020, 6000]), json!(["Two.", 14540, 7500])]);
    assert!(rig.requests().iter().all(|request| request["model"] == "chosen-model"));
}
