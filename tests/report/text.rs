use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{assert_has, html, markdown};
use crate::common::Project;

/// Puts markup and terminal escapes in every field that a report shows.
const EVERY_FIELD: &str = r#"
local x = '<img src=x> | [a](b) "><b>\27[31m``` **z**\n```\n# h </details>'
wf.emit("tasks", { noun = x, tasks = { { id = x, title = x, status = x, note = x }, { id = 2, parked = x } },
  criteria = { { text = x } }, questions = { x } })
wf.emit("for_you", { task = x, text = x .. "\n- " .. x })
wf.emit("task", { id = x, status = "running", lane = x })
wf.emit("check", { task = x, command = x, failure = x, output = x })
wf.emit("task", { id = x, status = x, note = x, commit = x, files = { x } })
wf.emit("check", { command = x, failure = x, output = x })
wf.emit("context", { task = x, estimated = 10, measured = 20 })
wf.emit("wait", { agent = x, reason = x, ends = wf.now() })
wf.emit("document", { title = x, path = x })
wf.emit("question", { question = { key = x, question = x } })
wf.emit("answer", { key = x, text = x })
wf.log(x, "warn")
wf.step(x, function() end)
wf.fail(x)"#;

#[test]
fn markup_stays_text_in_markdown() {
    let project = Project::new();
    project.lua(EVERY_FIELD).code(1);
    let report = markdown(&project);
    assert!(!report.contains('\x1b'));
    let (mut markup, mut seen) = (String::new(), String::new());
    for event in Parser::new_ext(&report, Options::ENABLE_TABLES) {
        match event {
            Event::Html(text) | Event::InlineHtml(text) => markup += &text,
            Event::Text(text) => seen += &text,
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("a link in:\n{report}"),
            Event::Start(Tag::Heading { level, .. }) => assert_ne!(level as usize, 1, "{report}"),
            _ => {}
        }
    }
    assert_eq!(markup, "<details><summary>Attempts, files and check output</summary>\n</details>\n");
    assert_has(&seen, &[r#"The run failed: <img src=x> | [a](b) "><b>"#]);
}

#[test]
fn markup_stays_text_in_a_page_that_fetches_nothing() {
    let project = Project::new();
    project.lua(EVERY_FIELD).code(1);
    let page = html(&project);
    assert_has(&page, &["&lt;img src=x&gt;", "default-src 'none'"]);
    for unwanted in ["<img", "\"><b>`", "\x1b", "<script", "<link", "url(", "://"] {
        assert!(!page.contains(unwanted), "{unwanted:?} in:\n{page}");
    }
    assert_eq!(page.matches("</details>").count(), page.matches("<details").count());
    assert!(!project.wf(&["status"]).code(0).text().contains('\x1b'));
}

#[test]
fn a_long_run_still_fits_a_pull_request_and_keeps_what_went_wrong() {
    let report = |count: usize| {
        let project = Project::new();
        let body = r#"
          wf.emit("task", { id = id, title = "A task with a title", status = "running" })
          wf.emit("check", { task = id, command = "test", ok = id ~= 7, output = ("output of " .. id .. "\n"):rep(99) })
          wf.emit("task", { id = id, status = id == 7 and "failed" or "verified" })"#;
        project.lua(&format!("for id = 1, {count} do {body} end")).code(0);
        let report = markdown(&project);
        assert!(report.len() < 65_536, "{} bytes", report.len());
        assert_has(&report, &["**1 failed** (7)", "Some detail is left out"]);
        assert_has(&html(&project), &[&format!("output of {count}\n")]);
        report
    };
    assert_has(&report(200), &["output of 7\n", "| 200: A task"]);
    report(1500);
}
