//! Whole builds through the real CLIs.

use serde_json::{Value, json};

use super::rig::{Rig, for_each_agent};
use crate::common::{Project, ids, phase, plan, plan_of};

for_each_agent!(
    a_failed_check_is_mended_in_the_same_conversation,
    phases_are_built_in_linked_worktrees,
    a_plan_is_built_outside_git,
    a_lost_conversation_is_replaced,
    a_conversation_that_is_too_long_is_replaced,
    a_message_reaches_the_phase_in_hand,
);

const DONE: &str = "Finished. <phase-status>done</phase-status>";

/// Each phase takes two requests, of 21,000 and 21,200 tokens, and 42,280 in all.
pub fn worker() -> Value {
    json!({ "match": r"Implement phase (\d+)", "steps": [
        { "shell": "echo {{1}} > phase-{{1}}.txt", "usage": { "input": 1000, "cache_write": 20000, "output": 50 } },
        { "say": DONE, "usage": { "input": 200, "cache_read": 21000, "output": 30 } },
    ]})
}

fn a_failed_check_is_mended_in_the_same_conversation(agent: &str) {
    let plan = plan_of([phase(1, ""), phase(2, "**Verify**: `cat mended.txt`")]);
    let mend = json!({ "match": "not accepted", "steps": [{ "shell": "echo yes > mended.txt" }, { "say": DONE }] });
    let rig = Rig::new(Project::with_plan(&plan), agent, &json!([mend, worker()]));
    let output = rig.build("", "--model chosen").code(0).says("context 21k, 42k tokens").says("echo 2 > phase-2.txt");
    assert_eq!(output.says("context 100, 220 tokens").phases(), "1:unverified:1 2:verified:2");
    assert_eq!(rig.project.committed_phases(), ids(2));
    assert_eq!(
        rig.project.sh("git status --porcelain --ignored; git ls-files | xargs"),
        "README mended.txt phase-1.txt phase-2.txt plan.md"
    );

    assert_eq!(rig.requests().len(), 6);
    let history = rig.sent(0);
    for earlier in ["echo 1 > phase-1.txt", "echo 2 > phase-2.txt", "mended.txt: No such file"] {
        assert!(history.contains(earlier), "the model was not sent {earlier:?}");
    }
}

fn phases_are_built_in_linked_worktrees(agent: &str) {
    let plan = plan_of([phase(1, "dependencies: []"), phase(2, "dependencies: []")]);
    let rule = json!({ "match": r"Implement phase (\d+)", "steps": [
        { "shell": "git rev-parse --git-dir > phase-{{1}}.txt" }, { "say": DONE },
    ]});
    let rig = Rig::new(Project::with_plan(&plan), agent, &json!([rule]));
    assert_eq!(rig.build("", "--jobs 2").code(0).phases(), "1:unverified:1 2:unverified:1");
    assert_eq!(rig.project.sh("grep -l worktrees/ phase-*.txt | xargs"), "phase-1.txt phase-2.txt");
}

fn a_plan_is_built_outside_git(agent: &str) {
    let rig = Rig::new(Project::without_git(), agent, &json!([worker()]));
    rig.project.write("plan.md", plan(1));
    assert_eq!(rig.build("", "").code(0).phases(), "1:unverified:1");
    assert_eq!(rig.project.read("phase-1.txt"), "1\n");
}

fn a_lost_conversation_is_replaced(agent: &str) {
    let forget = "**Verify**: `rm -rf ~/.claude/projects ~/.codex/sessions ~/.codex/*.sqlite* ~/.gemini/tmp`";
    let plan = plan_of([phase(1, forget), phase(2, "")]);
    let rig = Rig::new(Project::with_plan(&plan), agent, &json!([worker()]));
    let output = rig.build("", "").code(0).says("the conversation is lost");
    assert_eq!(output.phases(), "1:verified:1 2:unverified:1");
    let history = rig.sent(0);
    assert!(history.contains("This is a fresh conversation") && !history.contains("echo 1 > phase-1.txt"));
}

fn a_conversation_that_is_too_long_is_replaced(agent: &str) {
    // The second rule answers whatever else the CLI asks, such as a summary with which to compact the conversation.
    let mut fresh = worker();
    fresh["match"] = r"(?s)Implement phase (1|2(?=.*This is a fresh conversation))".into();
    let too_long = json!({ "match": "", "steps": [{ "error": 400 }] });
    let rig = Rig::new(Project::with_plan(&plan(2)), agent, &json!([fresh, too_long]));
    let output = rig.build("", "").code(0).says("the conversation is too long");
    assert_eq!(output.phases(), "1:unverified:1 2:unverified:1");
    assert_eq!(rig.project.read("phase-2.txt"), "2\n");
}

fn a_message_reaches_the_phase_in_hand(agent: &str) {
    let done = json!({ "say": "Done. <phase-status>done</phase-status>" });
    let taken_up =
        r#"until grep -qs '"type":"message"' "$WF_HOME"/projects/*/runs/*/events.jsonl; do sleep 0.05; done"#;
    let rules = json!([
        { "match": "Use tabs", "steps": [done] },
        { "match": "Implement phase", "steps": [{ "shell": format!("touch begun; {taken_up}") }, done] },
    ]);
    let rig = Rig::new(Project::with_plan(&plan(1)), agent, &rules);
    let output = rig.build(r#"(until [ -e begun ]; do sleep 0.05; done; "$WF" tell Use tabs >&2) &"#, "").code(0);
    assert_eq!(output.phases(), "1:unverified:1");
    assert!(rig.requests().last().unwrap()["body"].to_string().contains("Use tabs"));
    assert_eq!(output.text().contains("goes back to the agent"), agent != "claude");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn claude_has_a_message_that_comes_while_it_writes_its_last_answer() {
    let claim = "<phase-status>done</phase-status>";
    let last_answer = json!({ "say": format!("<for-you>Migrate.</for-you>{claim}"), "delay": 8 });
    let rules = json!([
        { "match": "Use tabs", "steps": [{ "say": format!("I do. {claim}") }] },
        { "match": "Implement phase", "steps": [{ "shell": "touch begun" }, last_answer] },
    ]);
    let rig = Rig::new(Project::with_plan(&plan(1)), "claude", &rules);
    let asked_again = format!(r#"[ "$(grep -cs '"rule": *1' '{}')" = 2 ]"#, rig.request_log().display());
    let tell = format!(r#"(until {asked_again}; do sleep 0.05; done; "$WF" tell Use tabs >&2) &"#);
    rig.build(&tell, "").code(0).says("for you, from phase 1: Migrate.").never_says("goes back");
    assert!(rig.sent(0).contains("Use tabs"));
}

fn cost(phases: usize, flags: &str) -> f64 {
    let rig = Rig::new(Project::with_plan(&plan(phases)), "claude", &json!([worker()]));
    rig.build("", flags).code(0).result()["cost_usd"].as_f64().unwrap()
}

#[test]
#[ignore = "needs WF_SHARED"]
fn a_resumed_conversation_is_not_paid_for_twice() {
    let (one, three) = (cost(1, ""), cost(3, ""));
    assert!(one > 0.01 && (three - 3.0 * one).abs() < 0.001, "one phase cost {one} and three cost {three}");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn the_cost_budget_pauses_a_call_and_a_higher_one_resumes_it() {
    let rig = Rig::new(Project::with_plan(&plan(2)), "claude", &json!([worker()]));
    let paused = rig.build("", "--max-cost 0.01").code(3).reason("budget").says("wf resume --max-cost");
    assert_eq!(rig.requests().len(), 1);
    let spent = paused.result()["cost_usd"].as_f64().unwrap();

    let resumed = rig.sh(r#""$WF" resume --max-cost 5 --json"#).code(0);
    assert_eq!(resumed.phases(), "1:unverified:1 2:unverified:1");
    let total = resumed.result()["cost_usd"].as_f64().unwrap();
    assert!(spent > 0.01 && (total - spent - cost(2, "")).abs() < 0.001, "{spent} and then {total}");
}
