//! What a report opens with.

use serde_json::{Value, json};

use super::{assert_has, html, markdown};
use crate::common::{Project, WORKER, phase, plan, plan_of};

fn for_you(project: &Project) -> String {
    let report = markdown(project);
    let first = report.split("\n### ").nth(1).unwrap_or_default();
    first.strip_prefix("For you\n").unwrap_or_default().to_owned()
}

#[test]
fn success_criteria_and_the_plans_questions_come_first() {
    let ending =
        "\n## Success Criteria\n\n- [ ] It is **fast**\n- [x] It exists\n\n## Open Questions\n\n- Which <b>port?\n";
    let project = Project::with_plan(&(plan(1) + ending));
    project.build(WORKER, &[]).code(0).says("the plan has 1 success criterion to judge and 1 open question");
    assert_has(&for_you(&project), &["\n- [ ] It is fast\n- [x] It exists\n", "\n- Which \\<b\\>port?\n"]);
    let page = html(&project);
    assert_has(page.split("<h1>").next().unwrap(), &["For you", "☐ It is fast", "Which &lt;b&gt;port?"]);
}

#[test]
fn an_agents_message_reaches_the_status_and_the_report() {
    let project = Project::with_plan(&plan(1));
    project.build(&format!("{WORKER}; echo '<for-you>Run `make migrate`.</for-you>'"), &[]).code(0);
    project.wf(&["status"]).code(0).says("for you, from phase 1: Run `make migrate`.");
    assert_has(&for_you(&project), &["\n- **Phase 1:** Run `make migrate`.\n"]);
}

#[test]
fn every_blocked_phase_is_heard_once_and_only_until_it_is_answered() {
    let project = Project::with_plan(&plan_of([1, 2].map(|id| phase(id, "dependencies: []"))));
    let ask = r#"echo "Which port for $WF_PHASE? <phase-status>blocked</phase-status>""#;
    project.build(&format!("if grep -q 8080; then {WORKER}; else {ask}; fi"), &[]).code(3);
    let asked = for_you(&project);
    assert_eq!(["for 1?", "for 2?"].map(|question| asked.matches(question).count()), [1, 1], "{asked}");
    project.wf(&["answer", "8080"]).code(3);
    assert!(!for_you(&project).contains("for 1?") && for_you(&project).contains("for 2?"));
    project.wf(&["answer", "8080"]).code(0);
    assert!(!markdown(&project).contains("For you"));
}

#[test]
fn messages_are_gathered_from_every_part_and_not_repeated() {
    let project = Project::new().env("WF_TRUST", "1");
    let part = r#"return { run = function()
          local name = wf.scope().name
          wf.emit("tasks", { noun = "phase", path = name .. ".md", tasks = { { id = 1 } }, criteria = { { text = name } } })
          for _ = 1, 2 do wf.emit("for_you", { task = 1, text = "Migrate " .. name }) end
        end }"#;
    project.write(".wf/workflows/part.lua", part);
    project.lua("for _, key in ipairs({ 'a', 'b' }) do wf.call('part', {}, { key = key }) end").code(0);
    let messages = "\n- **Phase 1 of a.md:** Migrate a\n- **Phase 1 of b.md:** Migrate b\n\n";
    assert_has(&for_you(&project), &[messages, "of a.md, which are yours to judge:\n\n- [ ] a\n\nThe success"]);
    let items = project.wf(&["report", "--json"]).code(0).json()["for_you"].take();
    assert_eq!(items[2], json!({ "kind": "message", "text": "Migrate b", "scope": "b", "task": "1", "done": false }));
    assert_eq!(items.as_array().map(Vec::<Value>::len), Some(4));
}

#[test]
fn a_question_that_was_also_a_message_is_shown_once_and_not_after_its_answer() {
    let project = Project::new();
    let body = "wf.emit('task', { id = 1, status = 'failed' }) wf.emit('for_you', { task = 1, text = 'Migrate' })
        wf.emit('for_you', { text = 'Which port?' }) wf.ask('Blocked. Which port?')";
    project.lua(body).code(3);
    assert_eq!(for_you(&project).matches("Which port?").count(), 1);
    project.wf(&["answer", "8080"]).code(0);
    assert_eq!(for_you(&project).trim(), "From the agents:\n\n- **Failed task 1:** Migrate");
}

#[test]
fn a_queue_has_one_list_and_a_later_build_takes_up_its_plan() {
    let project = Project::new();
    let text = |name: &str| format!("{}\n## Success Criteria\n\n- {name} works\n", plan(2));
    project.write("a.md", text("Alpha")).write("b.md", text("Beta"));
    let agent = format!("[ $WF_PHASE = 2 -a -e b.md ] && exit 0; {WORKER}");
    project.wf(&["queue", "a.md", "b.md", "--agent-cmd", &agent, "--check", "true"]).code(1);
    assert_has(&for_you(&project), &["Alpha works", "Beta works"]);
    assert_has(&markdown(&project), &["\n### build a.md\n"]);
    project.wf(&["build", "b.md", "--worktree", "--agent-cmd", WORKER, "--check", "true"]).code(0);
    assert_has(&html(&project), &["All 2 phases are verified", "<summary><code>phase-1.txt"]);
}

#[test]
fn many_long_messages_still_fit_a_pull_request() {
    let project = Project::new();
    project.lua("for id = 1, 500 do wf.emit('for_you', { task = id, text = ('<a> '):rep(2000) }) end").code(0);
    let report = markdown(&project);
    assert!(report.len() < 65_536, "{} bytes", report.len());
    assert_has(&report, &["And 490 more"]);
}
