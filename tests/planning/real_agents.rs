//! The whole cycle through the real agent CLIs, against a scripted model.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::greeting_plan;
use crate::common::{Output, Project, WF, shared};

const PLAN: &str = "specs/001_greeting/plans/001_greeting_plan.md";

const SCRIPT: &str = r#"
wf() { name=$1; shift; "$WF" "$@" --json > "$SCRATCH/$name.json"; echo "$name $?" >> "$SCRATCH/codes"; }
wf plan plan "Add a greeting" --agent codex --reviewer claude --reviewer gemini:tests --reviewer codex
wf accept answer accept
wf build build specs/*/plans/*.md --agent gemini --review claude
wf verify verify specs/*/plans/*.md --set agent.roles.verify.name=claude --set agent.roles.fix.name=codex
"#;

fn scenario() -> Value {
    let submit = |verdict: &str, summary: &str| {
        json!([
            { "mcp": "get_plan", "server": "wf", "args": {} },
            { "mcp": "submit_review", "server": "wf", "args": { "verdict": verdict, "summary": summary } },
            { "say": "Submitted." },
        ])
    };
    let say = |text: &str| json!([{ "say": text }]);
    let approve = r#"<plan-feedback verdict="approve">Fine.</plan-feedback>"#;
    json!({ "rules": [
        { "match": "Revise the plan", "steps": say(&greeting_plan("Second draft")) },
        { "match": "Name this piece", "steps": say("greeting") },
        { "match": "Research this project", "steps": say("Nothing greets yet.") },
        { "match": "Write an implementation plan", "steps": say(&greeting_plan("First draft")) },
        { "match": "First draft", "api": "anthropic", "steps": submit("NEEDS_REVISION", "Name the language.") },
        { "match": "First draft", "api": "gemini", "steps": say("<plan-feedback>Overall Assessment: APPROVED</plan-feedback>") },
        { "match": "First draft", "steps": [{ "shell": "touch by-reviewer.txt" }, { "say": approve }] },
        { "match": "Review this implementation plan", "steps": submit("APPROVED", "Good now.") },
        { "match": "Implement phase", "steps": [{ "shell": "echo hi > greeting.txt" }, { "say": "<phase-status>done</phase-status>" }] },
        { "match": "Review the work[\\s\\S]*\\+hi", "steps": say(approve) },
        { "match": "Verify that[\\s\\S]*grep -q hello greeting.txt` passed", "steps": say("Verdict: APPROVED") },
        { "match": "Verify that", "steps": say("Verdict: NEEDS REVISION") },
        { "match": "Fix what verification", "steps": [{ "shell": "echo hello > greeting.txt" }, { "say": "Fixed." }] },
    ] })
}

#[test]
#[ignore = "needs WF_SHARED"]
fn plan_rejection_revision_approval_build_and_verification() {
    let project = Project::new();
    project.write("../scenario.json", scenario().to_string());
    // Codex objects to a home in the system's temporary directory.
    let rig = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let script = format!("{} --check 'grep -q hello greeting.txt'", SCRIPT.trim());
    let mut command = Command::new(shared().join("agents/with-agents"));
    command.arg(project.scratch.join("scenario.json")).args(["--", "bash", "-c", &script]);
    command.env("WF_AGENTS_RUN", rig.path()).env("WF_AGENTS_PASS", "WF WF_HOME SCRATCH").env("WF", WF);
    command.env("WF_HOME", project.scratch.join("state")).env("SCRATCH", &project.scratch);
    let output = Output::from(command.current_dir(&project.root).stdin(Stdio::null()).output().unwrap()).code(0);
    assert_eq!(project.notes("codes"), ["plan 3", "accept 0", "build 0", "verify 0"], "{}", output.text());

    let result =
        |name: &str| serde_json::from_str::<Value>(&project.read(format!("../{name}.json"))).unwrap()["result"].take();
    let planned = result("accept");
    assert_eq!((&planned["plan"], &planned["rounds"]), (&json!(PLAN), &json!(2)));
    for reviewer in ["claude", "gemini", "codex"] {
        let feedback = project.read(format!("specs/001_greeting/reports/feedback_2_{reviewer}.md"));
        assert!(feedback.contains("Good now."), "{feedback}");
    }
    assert!(project.read(PLAN).starts_with("# Second draft"));
    assert_eq!(result("build")["phases"][0]["outcome"], "verified");
    assert_eq!(result("verify")["changed"], json!(["greeting.txt"]));

    let log = project.read(rig.path().join("requests.jsonl"));
    let requests: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let sent = |rule: usize| requests.iter().rfind(|request| request["rule"] == rule).unwrap()["body"].to_string();
    // The revision continues the conversation in which the plan was written.
    assert!(sent(0).contains("Write an implementation plan") && sent(0).contains("Name the language."));
    assert!(sent(6).contains("by-reviewer.txt") && !project.exists("by-reviewer.txt"));
    assert!(sent(9).contains("+++ b/greeting.txt"));
}
