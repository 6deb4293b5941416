//! Tools written in Lua, called by the real CLIs.

use serde_json::{Value, json};

use super::rig::{Rig, for_each_agent};
use crate::common::Project;

for_each_agent!(
    the_example_in_the_manual_works,
    tools_last_for_one_call,
    a_kill_leaves_the_configuration_and_the_tree_untouched
);

/// Every setting of the three CLIs that mentions a server or an extension, and the state of the work tree.
const TRACES: &str = r#"cat ~/.codex/config.toml ~/.gemini/settings.json; ls -A ~/.gemini/extensions 2>/dev/null
    grep -s __tools ~/.claude.json ~/.claude/*.json ~/.gemini/*.json; git status --porcelain --ignored"#;

fn tool(name: &str, input: &Value) -> Value {
    json!({ "mcp": name, "server": "wf", "args": input })
}

/// The workflow in the manual is the one that is run.
fn the_example_in_the_manual_works(agent: &str) {
    let note = |file| tool("note_todo", &json!({ "file": file, "what": "more" }));
    let rules = json!([{ "match": "Find", "steps": [note("absent"), note("README"), { "say": "Done." }] }]);
    let rig = Rig::new(Project::new(), agent, &rules);
    let example = include_str!("../../docs/tools.md").split("```").nth(1).unwrap();
    rig.project.write(".wf/workflows/todos.lua", example.strip_prefix("lua").unwrap());
    let output = rig.sh(r#"WF_TRUST=1 "$WF" todos --agent "$AGENT" --json"#).code(0);
    assert_eq!(output.result(), json!([{ "file": "README", "what": "more" }]));
    assert!(rig.sent(0).contains("there is no file absent"));
}

fn tools_last_for_one_call(agent: &str) {
    let steps = json!([tool("add", &json!({ "a": 40, "b": 2 })), tool("refuse", &json!({})), { "say": "Done." }]);
    let rules = json!([{ "match": "Use", "steps": steps }, { "match": "Thanks", "steps": [{ "say": "Bye." }] }]);
    let rig = Rig::new(Project::new(), agent, &rules);
    let flow = r#"local talk, seen = {}, {}
        local number = { type = "number" }
        local tools = {
          { name = "add", description = "Adds two numbers", schema = { properties = { a = number, b = number } },
            run = function(input)
              seen[#seen + 1] = wf.exec({ "echo", "-n", input.a }).stdout
              return "the sum is " .. input.a + input.b
            end },
          { name = "refuse", description = "Refuses", run = function() wf.fail("not on a Tuesday") end },
        }
        return {
          call({ prompt = "Use them", tools = tools, conversation = talk, read_only = true }).text,
          call({ prompt = "Use them again", tools = tools, conversation = talk }).text,
          call({ prompt = "Thanks", conversation = talk }).text,
          seen,
        }"#;
    let setup = format!("traces() {{ {TRACES}; }}; traces > ../before; trap 'traces > ../after' EXIT;");
    assert_eq!(rig.lua(&setup, flow), json!(["Done.", "Done.", "Bye.", ["40", "40"]]));
    let history = rig.sent(1);
    assert!(history.matches("the sum is 42").count() >= 2 && history.contains("not on a Tuesday"));
    assert!(!history.contains("Adds two numbers"));
    // Codex's default model looks tools up instead of being sent them.
    assert!(agent == "codex" || rig.sent(0).contains("Adds two numbers"));
    assert_eq!(rig.project.read("../after"), rig.project.read("../before"));
    assert_eq!(rig.sh("ls $TMPDIR $WF_HOME/projects/*/runs/* | grep -c ^wf-").stdout, "0\n");
}

fn a_kill_leaves_the_configuration_and_the_tree_untouched(agent: &str) {
    let rig = Rig::new(Project::new(), agent, &json!([{ "match": "Use", "steps": [tool("hang", &json!({}))] }]));
    let before = rig.sh(TRACES).stdout;
    rig.write_flow(
        r#"call({ prompt = "Use it", tools = { { name = "hang", description = "Hangs", run = function()
            wf.exec({ "sh", "-c", 'touch "$SCRATCH/called"; sleep 600' })
        end } } })"#,
    );
    let script = format!(
        r#""$WF" run ../flow.lua >&2 & pid=$!
        until [ -e "$SCRATCH/called" ]; do kill -0 $pid || exit 1; sleep 0.05; done
        kill -9 $pid
        for _ in $(seq 1200); do ps -eo stat=,comm= | grep -v ^Z | grep -qE ' (wf|exe|claude|codex|node|sleep)' || break; sleep 0.05; done
        ps -eo stat=,comm= | grep -v ^Z | grep -E ' (wf|exe|claude|codex|node|sleep)'
        {TRACES}"#
    );
    assert_eq!(rig.sh(&script).code(0).stdout, before);
}
