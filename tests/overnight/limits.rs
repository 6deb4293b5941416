use rustix::process::Signal;

use crate::common::{Project, plan, wait_until};

/// Reports a spent quota that resets in `$1` seconds.
const LIMITED: &str = r#"limited() {
    echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + $1))'}}'
    fail '"api_error_status":429'
}; calls=$(wc -l < ../conversations)"#;

fn with_claude(phases: usize, body: &str) -> Project {
    let project = Project::with_plan(&plan(phases));
    project.fake_claude(&format!("{LIMITED}\n{body}\ntouch p$WF_PHASE; say \"$done\""));
    project
}

#[test]
fn a_usage_limit_is_waited_out_at_no_cost_in_attempts() {
    let project = with_claude(1, r#"case $calls in 1) limited 3;; [2-5]) fail '"api_error_status":529';; esac"#);
    let output = project.wf(&["build", "plan.md", "--json", "--set", "agent.backoff=0.01"]).code(0);
    let output = output.says("is at its usage limit; waiting").says("is unavailable; waiting");
    assert_eq!((output.phases().as_str(), &output.result()["iterations"]), ("1:unverified:1", &1.into()));
}

#[test]
fn the_wait_survives_a_restart_and_can_be_paused() {
    let project = with_claude(1, "limited 3600");
    let waits = || project.wf(&["logs"]).stdout.matches("waiting").count();
    let run = project.start(&["build", "plan.md"]);
    wait_until("the wait", || waits() == 1);
    run.signal(Signal::KILL);
    run.wait();
    let run = project.start(&["resume", "--json"]);
    wait_until("the same wait again", || waits() == 2);
    project.wf(&["pause"]).code(0);
    assert_eq!(run.wait().code(3).phases(), "1:pending:1");
    assert_eq!(project.notes("conversations").len(), 1);
}

#[test]
fn a_wait_past_the_maximum_pauses_the_run() {
    let project = with_claude(1, "[ $calls = 1 ] && limited 600000");
    project.wf(&["build", "plan.md", "--json"]).code(3).reason("budget").says("agent.max_wait");
    assert_eq!(project.wf(&["resume", "--json"]).code(0).phases(), "1:unverified:1");
}

#[test]
fn a_fallback_model_stands_in() {
    let project = with_claude(2, r#"[[ "$*" = *'--model spare'* ]] || limited 3600"#);
    project.wf(&["build", "plan.md", "--set", "agent.fallback.model=spare"]).code(0).says("claude (spare) stands in");
    assert_eq!(project.notes("argv").len(), 3);
}

#[test]
fn prose_about_limits_is_no_limit() {
    let project = with_claude(1, r#"touch work; say "API Error: 429 rate limit, usage limit reached. $done""#);
    project.wf(&["build", "plan.md"]).code(0).never_says("waiting");
}

#[test]
fn bad_credentials_stop_the_run_at_once_with_the_remedy() {
    let project = with_claude(2, r#"[ $calls = 1 ] && fail '"api_error_status":401'"#);
    project.wf(&["build", "plan.md", "--json"]).code(1).reason("error").says("/login");
    assert_eq!(project.wf(&["build", "plan.md", "--json"]).code(0).phases(), "1:unverified:1 2:unverified:1");
}

#[test]
fn an_overflowing_or_lost_conversation_is_replaced() {
    let lost = r#"echo '{"type":"result","subtype":"error_during_execution","is_error":true,"errors":["No conversation"]}'; exit 1"#;
    for failure in [r#"fail '"terminal_reason":"prompt_too_long"'"#, lost] {
        let project = with_claude(2, &format!("[ $turn = 2 ] && {{ {failure}; }}"));
        let output = project.wf(&["build", "plan.md", "--json"]).code(0).says("a fresh one starts");
        assert_eq!(output.phases(), "1:unverified:1 2:unverified:1");
        assert!(project.read("../prompts").contains("1 of the 2 phases"));
    }
}

#[test]
fn a_corrupt_conversation_id_is_never_passed_on() {
    let project = with_claude(2, r#"id='one\none --dangerous'"#);
    project.wf(&["build", "plan.md"]).code(0);
    assert!(!project.read("../argv").contains("--resume"));
}
