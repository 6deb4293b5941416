//! The real CLIs inside the sandbox.

use serde_json::json;

use crate::common::{Project, phase, plan_of};
use crate::rig::{Rig, for_each_agent};

for_each_agent!(a_build_is_confined_and_its_conversation_goes_on, lua_tools_and_read_only_calls_work);

const DONE: &str = "Finished. <phase-status>done</phase-status>";

/// Shell text that puts bubblewrap on PATH.
fn with_bubblewrap() -> String {
    let usual = || format!("{}/.cache/wf-engines", std::env::var("HOME").unwrap());
    format!("PATH=$PATH:'{}/bin'", std::env::var("WF_ENGINES_DIR").unwrap_or_else(|_| usual()))
}

fn a_build_is_confined_and_its_conversation_goes_on(agent: &str) {
    let work = "cat ~/.ssh/id > seen.txt; touch ~/stray .git/stray; node --version > node.txt";
    let mend = json!({ "match": "not accepted", "steps": [{ "shell": "echo yes > mended.txt" }, { "say": DONE }] });
    let first = json!({ "match": "Implement phase", "steps": [{ "shell": work }, { "say": DONE }] });
    let project = Project::with_plan(&plan_of([phase(1, "**Verify**: `cat mended.txt`")]));
    let rig = Rig::new(project, agent, &json!([mend, first]));
    let setup = format!("mkdir ~/.ssh; echo MADE-UP > ~/.ssh/id; {}", with_bubblewrap());
    let output = rig.build(&setup, "--sandbox --model chosen").code(0).never_says("a fresh one starts");
    assert_eq!(output.phases(), "1:verified:2");
    assert!(rig.sent(0).contains("node.txt"), "the second call resumes the first");
    assert_eq!(rig.project.sh("cat seen.txt; cut -c1 node.txt; git status --porcelain"), "v");
    rig.sh("test ! -e ~/stray -a ! -e .git/stray").code(0);
}

fn lua_tools_and_read_only_calls_work(agent: &str) {
    let steps = json!([{ "mcp": "secret", "server": "wf", "args": {} }, { "say": "Done." }]);
    let rig = Rig::new(Project::new(), agent, &json!([{ "match": "Use", "steps": steps }]));
    rig.write_flow(
        r#"local uses = 0
        local tools = { { name = "secret", description = "Tells it", run = function() uses = uses + 1 return "swordfish" end } }
        local texts = { call({ prompt = "Use it", tools = tools, read_only = true }).text, call({ prompt = "Use it", tools = tools }).text }
        return { uses, texts }"#,
    );
    let output = rig.sh(&format!(r#"{} "$WF" run ../flow.lua --json --set sandbox.enabled=true"#, with_bubblewrap()));
    assert_eq!(output.code(0).result(), json!([2, ["Done.", "Done."]]));
    assert!(rig.sent(0).contains("swordfish"));
}
