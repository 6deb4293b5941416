//! The real CLIs inside the sandbox, and in a mirror of a lane.

use serde_json::json;

use super::real_builds::worker;
use super::rig::{Rig, for_each_agent};
use crate::common::{Project, phase, plan, plan_of};

for_each_agent!(
    a_build_is_confined_and_its_conversation_goes_on,
    lua_tools_and_read_only_calls_work,
    a_far_build_knows_its_context
);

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

/// The "machine" is this one, since only here can the scripted model be reached.
fn a_far_build_knows_its_context(agent: &str) {
    let project = Project::with_plan(&plan(2));
    let place = r#"return { program = "env", command = function(_, argv) return argv end }"#;
    project.write(".wf/lib/places/near.lua", place).commit();
    let rig = Rig::new(project, agent, &json!([worker()]));
    let output = rig.build("WF_TRUST=1", "--on near:by --model chosen").code(0).says("context 21k, 42k tokens");
    assert_eq!(output.says("lane 1 is on near:by").phases(), "1:unverified:1 2:unverified:1");
    assert_eq!(rig.project.sh("cat phase-?.txt"), "1\n2");
}
