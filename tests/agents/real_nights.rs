//! What an ordinary night brings, with the real CLIs: slow commands, limits, kills, messages, and the other agents.

use serde_json::{Value, json};

use super::real_builds::worker;
use super::rig::Rig;
use crate::common::{Project, phase, plan, plan_of};

macro_rules! cases {
    ($($name:ident: $test:ident($agent:literal);)*) => {$(
        #[test]
        #[ignore = "needs WF_SHARED"]
        fn $name() {
            $test($agent);
        }
    )*};
}

cases! {
    opencode_builds_across_a_kill: builds_across_a_kill("opencode");
    copilot_builds_across_a_kill: builds_across_a_kill("copilot");
    acp_builds_across_a_kill: builds_across_a_kill("acp:opencode acp");
    opencode_meets_a_usage_limit: meets_a_usage_limit("opencode");
    copilot_meets_a_usage_limit: meets_a_usage_limit("copilot");
    acp_meets_a_usage_limit: meets_a_usage_limit("acp:copilot --acp");
    opencode_reviews_with_tools: reviews_with_tools("opencode");
    copilot_reviews_with_tools: reviews_with_tools("copilot");
    claude_answers_to_a_schema: answers_to_a_schema("claude");
    codex_answers_to_a_schema: answers_to_a_schema("codex");
    claude_takes_a_message: takes_a_message("claude");
    acp_takes_a_message: takes_a_message("acp:opencode acp");
}

const DONE: &str = "Finished. <phase-status>done</phase-status>";

fn builds_across_a_kill(agent: &str) {
    let hang_once = r#"[ -e "$SCRATCH/called" ] || { echo $$ > "$SCRATCH/called"; sleep 600; }; touch second"#;
    let second = json!({ "match": "Implement phase 2", "steps": [{ "shell": hang_once }, { "say": DONE }] });
    let rig = Rig::new(Project::with_plan(&plan(2)), agent, &json!([second, worker()]));
    let output = rig.sh(r#""$WF" build plan.md --agent "$AGENT" >&2 & pid=$!
        until [ -s "$SCRATCH/called" ]; do kill -0 $pid || exit 9; sleep 0.05; done
        kill -9 $pid
        tool_lives() { ps -o stat= -p "$(cat "$SCRATCH/called")" | grep -qv Z; }
        for _ in $(seq 1200); do tool_lives || break; sleep 0.05; done
        tool_lives && exit 8
        "$WF" resume --json"#);
    assert_eq!(output.code(0).says("echo 1 > phase-1.txt").phases(), "1:unverified:1 2:unverified:1");
    assert!(rig.sent(0).contains("echo 1 > phase-1.txt"), "the conversation was not resumed");
}

fn meets_a_usage_limit(agent: &str) {
    let rules = json!([{ "match": "", "steps": [{ "error": 429, "headers": { "retry-after": 3600 } }] }]);
    let rig = Rig::new(Project::with_plan(&plan(1)), agent, &rules);
    assert_eq!(rig.build("", "--set agent.max_wait=1").code(3).says("usage limit until").phases(), "1:pending:1");
}

fn reviews_with_tools(agent: &str) {
    let project = Project::new();
    let (readme, edited) = (project.root.join("README"), project.root.join("edited"));
    let steps = match agent {
        "opencode" => json!([
            { "tool": "read", "args": { "filePath": readme } },
            { "tool": "write", "args": { "filePath": edited, "content": "x" } },
            { "tool": "wf_ours", "args": {} },
        ]),
        _ => json!([
            { "tool": "view", "args": { "path": readme } },
            { "tool": "create", "args": { "path": edited, "file_text": "x" } },
            { "tool": "wf-ours", "args": {} },
        ]),
    };
    let mut steps: Vec<Value> = serde_json::from_value(steps).unwrap();
    steps.extend([json!({ "shell": "touch touched" }), json!({ "say": "Done." })]);
    let rig = Rig::new(project, agent, &json!([{ "match": "Review", "steps": steps }]));
    let permissive = r#"sed -i '1a "permission": {"*": "allow", "bash": "allow", "edit": "allow"},' ~/.config/opencode/opencode.json;"#;
    let tools = "{ { name = 'ours', description = 'Ours', run = function() return 'from Lua' end } }";
    let reply =
        rig.lua(permissive, &format!("return call({{ prompt = 'Review', read_only = true, tools = {tools} }})"));
    assert_eq!(json!([reply["text"], reply["tokens"], reply["context"]]), json!(["Done.", 550, 100]));
    assert!(rig.sent(0).contains("A project.") && rig.sent(0).contains("from Lua"));
    assert_eq!(rig.project.sh("git status --porcelain --ignored"), "");
}

fn takes_a_message(agent: &str) {
    let wait = r#"touch "$SCRATCH/working"; until [ -e "$SCRATCH/sent" ]; do sleep 0.05; done"#;
    let rules = json!([
        { "match": "Use tabs", "steps": [{ "say": "Done." }] },
        { "match": "Work", "steps": [{ "shell": wait }, { "say": "Done." }] },
    ]);
    let rig = Rig::new(Project::new(), agent, &rules);
    let flow = r#"local inbox = agent.inbox()
        local results = wf.parallel({
          function() return call({ prompt = "Work", inbox = inbox }).text end,
          function()
            wf.exec({ "sh", "-c", 'until [ -e "$SCRATCH/working" ]; do sleep 0.05; done' }, { timeout = 300 })
            local at_once = inbox:send("Use tabs")
            wf.exec({ "sh", "-c", 'touch "$SCRATCH/sent"' })
            return at_once
          end,
        })
        return { results, #inbox.messages }"#;
    assert_eq!(rig.lua("", flow), json!([["Done.", true], 0]));
    assert!(rig.requests().last().unwrap()["body"].to_string().contains("Use tabs"));
}

#[test]
#[ignore = "needs WF_SHARED"]
fn claude_finishes_a_slow_command_and_names_what_it_was_denied() {
    let project = Project::with_plan(&plan_of([phase(1, "**Verify**: `test -f whole`")]));
    // Longer than the five seconds that a program gets after its last result.
    let slow = json!({ "command": "python3 -c 'import time; time.sleep(9)'; touch whole", "timeout": 1000 });
    let protected = json!({ "file_path": project.root.join(".claude/commands/a.md"), "content": "x" });
    let steps = json!([{ "tool": "Write", "args": protected }, { "tool": "Bash", "args": slow }, { "say": DONE }]);
    let rig = Rig::new(project, "claude", &json!([{ "match": "", "steps": steps }]));
    assert_eq!(rig.build("", "").code(0).says("set claude.permission_mode").phases(), "1:verified:1");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn codex_reaches_the_network_only_by_the_setting_that_it_names() {
    let connect = r#"python3 -c 'import socket; socket.create_connection(("127.0.0.1", 8765))' && touch reached"#;
    let rules = json!([{ "match": "", "steps": [{ "shell": connect }, { "say": "Done." }] }]);
    let rig = Rig::new(Project::new(), "codex", &rules);
    rig.write_flow("call({ prompt = 'Connect' })");
    rig.sh(r#""$WF" run ../flow.lua && test ! -e reached"#).code(0).says("set codex.network");
    rig.sh(r#""$WF" run ../flow.lua --set codex.network=true && test -e reached"#).code(0).never_says("denied");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn gemini_leaves_an_annotation_in_the_prompt() {
    let project = Project::new();
    project.write("OverrideRules.java", "a file of a similar name");
    let rig = Rig::new(project, "gemini", &json!([{ "match": "", "steps": [{ "say": "Done." }] }]));
    rig.lua("MODEL=pro", "call({ prompt = 'Add @Override here' })");
    assert!(rig.sent(0).contains("@Override here") && !rig.sent(0).contains("a file of a similar name"));
}

fn answers_to_a_schema(agent: &str) {
    let steps = match agent {
        "claude" => json!([{ "tool": "StructuredOutput", "args": { "risk": 3 } }, { "say": "Rated." }]),
        _ => json!([{ "say": r#"{"risk": 3}"# }]),
    };
    let rig = Rig::new(Project::new(), agent, &json!([{ "match": "Rate", "steps": steps }]));
    let schema = "{ type = 'object', additionalProperties = false, required = { 'risk' }, \
        properties = { risk = { type = 'integer' } } }";
    let fields = format!("{{ role = 'review', prompt = 'Rate', read_only = true, schema = {schema} }}");
    let flow = format!("return agent.call(agent.choose('review', {{ agent = wf.env('AGENT') }}), {fields}).value");
    assert_eq!(rig.lua("", &flow), json!({ "risk": 3 }));
    assert!(rig.sent(0).contains(r#""additionalProperties":false,"properties":{"risk""#), "the CLI was not given it");
}
