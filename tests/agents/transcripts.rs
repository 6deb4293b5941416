//! Each adapter against every recording of its CLI.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::common::Project;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/fixtures");

const PLAYER: &str =
    r#"cat > /dev/null; printf %s "$SAID" >&2; cat "$RECORDING"; [ "$EXIT" -lt 0 ] && kill -9 $$; exit "$EXIT""#;

/// The reply to each recording of `agent`, by name.
fn replies(agent: &str) -> Value {
    let project = Project::without_git().env("AGENT", agent).env("RECORDINGS", &format!("{FIXTURES}/{agent}"));
    project.executable(&format!("../bin/{agent}"), PLAYER);
    project.write("index.json", project.read(format!("{FIXTURES}/{agent}/index.json")));
    let flow = r#"local chosen, replies = require("agent").choose("review", { agent = wf.env("AGENT") }), {}
        for name, case in pairs(wf.json.decode(wf.fs.read("index.json"))) do
          local env = { RECORDING = ("%s/%s.jsonl"):format(wf.env("RECORDINGS"), name), EXIT = case.exit, SAID = case.stderr }
          local conversation = { id = name:find("^resume%-unknown") and "unknown" or nil }
          local reply = require("wf.agent.process").run(chosen, { role = "review", prompt = "", env = env }, conversation)
          replies[name] = { text = reply.text, error = reply.error, tokens = reply.tokens, context = reply.context,
            cost = reply.cost, conversation = conversation.id, now = wf.now() }
        end
        return replies"#;
    project.lua(flow).code(0).never_says("could not read an event").result()
}

/// `expected` gives, for each final message or kind of error, the recordings that must end in it.
#[track_caller]
fn assert_outcomes(replies: &Value, expected: &[(&str, &str)]) {
    let outcome = |reply: &Value| reply["error"]["kind"].as_str().or(reply["text"].as_str()).unwrap().to_owned();
    let seen: BTreeMap<_, _> = replies.as_object().unwrap().iter().map(|(name, it)| (&**name, outcome(it))).collect();
    let wanted = expected.iter().flat_map(|(outcome, names)| names.split(' ').map(|name| (name, (*outcome).into())));
    assert_eq!(seen, wanted.collect());
}

#[test]
fn claude() {
    let replies = replies("claude");
    assert_outcomes(
        &replies,
        &[
            ("Hello.", "success json partial-messages"),
            ("Again.", "resume"),
            ("Done.", "tool-shell tool-edit tool-denied mcp"),
            ("Recovered.", "rate-limit-once"),
            ("MOCK: no rule matched", "compaction structured-ignored"),
            (r#"{"approved":true}"#, "structured"),
            ("credentials", "auth no-key"),
            ("usage_limit", "rate-limit quota quota-subscription"),
            ("unavailable", "overload"),
            ("overflow", "prompt-too-long"),
            ("lost_conversation", "resume-unknown"),
            ("budget", "max-budget"),
            ("failed", "max-turns sigint-model sigint-tool"),
            ("crash", "sigterm-model sigterm-tool sigterm-tool-pid sigkill-tool sigkill-tool-pid"),
        ],
    );
    let shell = &replies["tool-shell"];
    assert_eq!(json!([shell["context"], shell["tokens"], shell["cost"]]), json!([21200, 42280, 0.1106]));
    assert_eq!(replies["compaction"]["context"], 100);
    assert_eq!(replies["quota-subscription"]["error"]["reset_at"], 1_893_456_000);
    assert_eq!(replies["resume"]["conversation"].as_str().unwrap(), replies["success"]["conversation"]);
}

#[test]
fn codex() {
    let replies = replies("codex");
    assert_outcomes(
        &replies,
        &[
            ("Hello.", "success"),
            ("Again.", "resume"),
            ("Done.", "tool-shell tool-edit tool-denied commit-denied mcp mcp-unapproved"),
            ("Recovered.", "rate-limit-once"),
            ("MOCK: no rule matched", "compaction"),
            (r#"{"approved": true}"#, "structured"),
            ("Looks fine to me.", "structured-ignored"),
            ("credentials", "auth no-key"),
            ("usage_limit", "rate-limit quota"),
            ("unavailable", "overload"),
            ("overflow", "prompt-too-long"),
            ("lost_conversation", "resume-unknown resume-unknown-name"),
            (
                "crash",
                "sigint-model sigint-tool sigterm-model sigterm-tool sigterm-tool-pid sigkill-tool sigkill-tool-pid",
            ),
        ],
    );
    assert_eq!(replies["tool-shell"]["tokens"], 42280);
    assert_eq!(replies["quota"]["error"]["reset_at"], 1_893_456_059);
    assert_eq!(replies["resume"]["conversation"].as_str().unwrap(), replies["success"]["conversation"]);
}

#[test]
fn gemini() {
    let replies = replies("gemini");
    assert_outcomes(
        &replies,
        &[
            ("Hello.", "success auto-model"),
            ("Again.", "resume"),
            ("Done.", "tool-shell tool-edit tool-denied mcp"),
            ("Recovered.", "rate-limit-once"),
            ("credentials", "auth no-key"),
            ("usage_limit", "rate-limit quota"),
            ("unavailable", "overload"),
            ("overflow", "prompt-too-long"),
            ("lost_conversation", "resume-unknown"),
            ("failed", "max-turns sigint-model sigterm-model"),
            // `json` is another output format, which has no events.
            ("crash", "json untrusted sigint-tool sigterm-tool sigterm-tool-pid sigkill-tool sigkill-tool-pid"),
        ],
    );
    assert_eq!(replies["tool-shell"]["tokens"], 42280);
    let quota = &replies["quota"];
    let wait = quota["error"]["reset_at"].as_f64().unwrap() - quota["now"].as_f64().unwrap();
    assert!((3500.0..=3600.0).contains(&wait), "{wait}");
    assert_eq!(replies["resume"]["conversation"].as_str().unwrap(), replies["success"]["conversation"]);
}
