//! What the real CLIs do when their service refuses them or is out of reach.

use serde_json::{Value, json};

use super::real_builds::worker;
use super::rig::{Rig, for_each_agent};
use crate::common::{Project, plan};

for_each_agent!(
    bad_credentials_stop_the_run_with_the_remedy,
    a_distant_reset_pauses_the_run,
    an_impatient_call_does_not_wait_for_retries,
    an_unreachable_service_is_an_outage,
);

/// Points each CLI at a port of the rig's private loopback on which nothing listens.
const UNREACHABLE: &str = r#"sed -i s/:8765/:8766/ ~/.codex/config.toml
    export ANTHROPIC_BASE_URL=http://127.0.0.1:8766 GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:8766 MODEL=pro;"#;

/// Only with a subscription does Claude Code say when a limit ends.
const SUBSCRIPTION: &str = "ANTHROPIC_API_KEY= CLAUDE_CODE_OAUTH_TOKEN=dummy";

fn claude_limit(reset: i64) -> Value {
    json!({ "error": 429, "headers": {
        "retry-after": 3600,
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": reset,
    }})
}

fn bad_credentials_stop_the_run_with_the_remedy(agent: &str) {
    let rig = Rig::new(Project::with_plan(&plan(1)), agent, &json!([{ "match": "", "steps": [{ "error": 401 }] }]));
    rig.build("", "")
        .code(1)
        .says("refused for its credentials")
        .says(&format!("run `{agent}"))
        .never_says("attempt 2)");
    // Left alone, Claude Code makes 11 and Codex 6.
    assert!(rig.requests().len() < 6);
}

fn a_distant_reset_pauses_the_run(agent: &str) {
    let reset = jiff::Timestamp::now().as_second() / 3600 * 3600 + 48 * 3600 + 1800;
    let delay = format!("{}s", reset - jiff::Timestamp::now().as_second());
    let step = match agent {
        "claude" => claude_limit(reset),
        "codex" => json!({ "error": 429, "body": { "error": { "type": "usage_limit_reached", "resets_at": reset } } }),
        _ => json!({ "error": 429, "body": { "error": { "code": 429, "message": "Quota exceeded", "details": [
            { "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay },
        ]}}}),
    };
    let rig = Rig::new(Project::with_plan(&plan(1)), agent, &json!([{ "match": "", "steps": [step] }]));
    let until = jiff::Timestamp::from_second(reset).unwrap().strftime("usage limit until %a %d %b %Y %H:3").to_string();
    assert_eq!(rig.build(SUBSCRIPTION, "").code(3).reason("budget").says(&until).phases(), "1:pending:1");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn a_near_reset_is_waited_for_and_costs_no_attempt() {
    let reset = jiff::Timestamp::now().as_second() + 12;
    let (mut rule, mut limit) = (worker(), claude_limit(reset));
    limit["times"] = 1.into();
    rule["steps"].as_array_mut().unwrap().insert(0, limit);
    let rig = Rig::new(Project::with_plan(&plan(1)), "claude", &json!([rule]));
    assert_eq!(rig.build(SUBSCRIPTION, "").code(0).says("usage limit; waiting").phases(), "1:unverified:1");
    assert!(rig.requests()[1]["time"].as_f64().unwrap() >= reset as f64);
}

fn an_impatient_call_does_not_wait_for_retries(agent: &str) {
    let rules = json!([{ "match": "", "steps": [{ "error": 429, "headers": { "retry-after": 30 } }] }]);
    let rig = Rig::new(Project::new(), agent, &rules);
    assert_eq!(rig.lua("", "return call({ prompt = 'Hello', patient = false })")["error"]["kind"], "usage_limit");
    assert!(rig.requests().len() <= 2);
}

fn an_unreachable_service_is_an_outage(agent: &str) {
    let rig = Rig::new(Project::new(), agent, &json!([]));
    let reply = rig.lua(UNREACHABLE, "return call({ prompt = 'Hello', patient = false })");
    assert_eq!(reply["error"]["kind"], "unavailable", "{reply}");
}

#[test]
#[ignore = "needs WF_SHARED"]
fn a_build_waits_for_an_unreachable_service_and_then_pauses() {
    for agent in ["claude", "codex"] {
        let rig = Rig::new(Project::with_plan(&plan(1)), agent, &json!([worker()]));
        let output = rig.build(&format!("{UNREACHABLE} CLAUDE_CODE_MAX_RETRIES=1"), "--set agent.max_wait=1");
        assert_eq!(output.code(3).says("is unavailable until").phases(), "1:pending:1");
        assert_eq!(rig.sh(r#""$WF" resume --json"#).code(0).phases(), "1:unverified:1");
    }
}
