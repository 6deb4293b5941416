use serde_json::{Value, json};

use super::*;

/// The account of events given as scope (empty for the run), type and data.
fn account_of<const N: usize>(events: [(&str, &str, Value); N]) -> Account {
    let mut account = Account::new(Extent::Whole);
    for (scope, kind, data) in events {
        let scope = Some(scope.to_owned()).filter(|scope| !scope.is_empty());
        let data = serde_json::from_value(data).unwrap();
        account.apply(&Event { scope, data, ..Event::new(kind, Level::Info, None) });
    }
    account
}

fn list(noun: &str) -> Value {
    json!({ "noun": noun, "tasks": [{ "id": 1, "status": "pending" }] })
}

fn scopes_with_tasks(account: &Account) -> Vec<&str> {
    account.parts.with_tasks().iter().map(|part| part.scope.as_deref().unwrap_or_default()).collect()
}

#[test]
fn a_long_stream_takes_bounded_room_on_a_screen() {
    let mut account = Account::new(Extent::Screen);
    for number in 0..tasks::MOST + 50 {
        let name = number.to_string();
        let event = |kind| Event::new(kind, Level::Warn, Some(name.clone()));
        account.apply(&event("step").with("key", &name).with("status", "done"));
        account.apply(&event("activity").with("task", &name).with("text", "x"));
        account.apply(&event("activity").with("task", "one").with("text", "x"));
        account.apply(&event("task").with("id", "one").with("status", "running"));
        account.apply(&Event { scope: Some(name.clone()), ..event("scope") });
    }
    account.apply(&Event::log(Level::Info, "é".repeat(1 << 20)));
    assert_eq!(account.steps.iter().count(), tasks::MOST);
    assert!(account.steps.get("49").is_none() && account.steps.get("50").is_some());
    assert_eq!(account.feeds.iter().count(), feeds::MOST);
    assert_eq!(account.feeds.get(None, "one").unwrap().lines.len(), feeds::LINES);
    let own = account.parts.get(None).unwrap();
    let sizes = [account.parts.iter().count(), own.notices.len(), own.tasks.get("one").unwrap().turns.len()];
    assert!(sizes.iter().all(|size| *size <= 200), "{sizes:?}");
    assert_eq!(account.last_message.unwrap().chars().count(), extent::TEXT_CHARS + 1);
}

#[test]
fn the_time_between_sessions_does_not_count() {
    let mut account = Account::default();
    for (kind, time) in [("started", 100.0), ("log", 110.0), ("started", 500.0), ("log", 499.0), ("log", 503.0)] {
        account.apply(&Event { time, ..Event::new(kind, Level::Info, None) });
    }
    assert_eq!((account.seconds, account.seconds_at(505.0)), (13.0, 15.0));
}

#[test]
fn a_new_list_keeps_what_is_known_of_its_tasks() {
    let running = json!({ "id": "1", "status": "running", "cost": 2 });
    let account = account_of([("", "tasks", list("phase")), ("", "task", running), ("", "tasks", list("phase"))]);
    let task = account.parts.get(None).unwrap().tasks.get("1").unwrap();
    assert_eq!((task.status.as_str(), task.cost), ("running", Some(2.0)));
}

#[test]
fn a_list_gives_way_only_to_a_later_one_of_another_noun_in_a_call_of_its_own() {
    let reviews = |scope| (scope, "tasks", list("review"));
    let phases = |scope| (scope, "tasks", list("phase"));
    let task = |status| ("", "task", json!({ "id": 1, "status": status }));
    assert_eq!(scopes_with_tasks(&account_of([reviews(""), phases("a"), phases("b")])), ["a", "b"]);
    assert_eq!(scopes_with_tasks(&account_of([reviews("a"), phases("a/b")])), ["a/b"]);
    assert_eq!(scopes_with_tasks(&account_of([reviews("a"), phases("ab")])), ["a", "ab"]);
    assert_eq!(scopes_with_tasks(&account_of([phases(""), phases("a")])), ["", "a"]);
    assert_eq!(scopes_with_tasks(&account_of([task("failed"), phases("a")])), ["", "a"]);
    assert_eq!(scopes_with_tasks(&account_of([reviews(""), task("running"), phases("a")])), ["", "a"]);
    assert_eq!(scopes_with_tasks(&account_of([reviews(""), phases("a"), task("failed")])), ["", "a"]);
}

#[test]
fn a_call_that_began_without_scopes_goes_on_with_its_tasks() {
    let step = |key| ("", "step", json!({ "key": key, "status": "running" }));
    let account = account_of([
        step("plan"),
        step("plan/build"),
        ("", "tasks", list("phase")),
        ("", "task", json!({ "id": 1, "status": "running" })),
        ("", "started", json!({})),
        ("plan", "scope", json!({ "status": "running" })),
        ("plan/build", "task", json!({ "id": 1, "status": "running" })),
    ]);
    assert_eq!(scopes_with_tasks(&account), ["plan/build"]);
    assert_eq!(account.parts.with_tasks()[0].tasks.get("1").unwrap().turns.len(), 2);
}

#[test]
fn an_answer_finds_its_question_among_several_and_after_a_resume() {
    let ask = |key| ("", "question", json!({ "question": { "key": key, "question": format!("{key}?") } }));
    let answer = ("", "answer", json!({ "key": "a", "text": "yes" }));
    let account = account_of([ask("a"), ask("b"), ask("c"), ("", "started", json!({})), answer, ask("b")]);
    assert_eq!(json!(account.answers), json!([{ "question": "a?", "text": "yes" }]));
    assert_eq!(account.open_questions().map(|question| &question.key).collect::<Vec<_>>(), ["b"]);
}
