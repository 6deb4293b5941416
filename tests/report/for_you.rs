//! What a report opens with.

use serde_json::{Value, json};

use crate::common::{Project, WORKER, phase, plan, plan_of};
use crate::{assert_has, html, markdown};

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
fn many_long_messages_still_fit_a_pull_request() {
    let project = Project::new();
    project.lua("for id = 1, 500 do wf.emit('for_you', { task = id, text = ('<a> '):rep(2000) }) end").code(0);
    let report = markdown(&project);
    assert!(report.len() < 65_536, "{} bytes", report.len());
    assert_has(&report, &["And 490 more"]);
}
