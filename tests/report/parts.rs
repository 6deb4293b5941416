//! Runs in which several `wf.call`s do the work.

use serde_json::{Value, json};

use super::{assert_has, html, markdown};
use crate::common::{Project, plan};

/// Builds `a.md`, whose second phase fails; pauses once; and builds `b.md`.
const NIGHT: &str = r#"local function build(name)
  local agent = ("test ${WF_PHASE}%s = 2a || touch %s$WF_PHASE"):format(name, name)
  pcall(wf.call, "build", { name .. ".md", "--agent-cmd", agent, "--check", "true " .. name }, { key = name })
end
return { run = function()
  wf.step("first", function() build("a") end)
  if not wf.run.resumed then wf.pause() end
  build("b")
end }"#;

/// What stands in `text` after the last `from`, and before the first `to` after that.
fn between<'a>(text: &'a str, from: &str, to: &str) -> &'a str {
    let (_, rest) = text.rsplit_once(from).unwrap_or_else(|| panic!("expected {from:?} in:\n{text}"));
    rest.split(to).next().unwrap()
}

#[track_caller]
fn assert_apart(text: &str, heading: &str, end: &str) {
    let first = between(text, &format!("{heading}a: build a.md"), &format!("{heading}b: "));
    let second = between(text, &format!("{heading}b: build b.md"), end);
    assert!(first.contains("Alpha 2") && !first.contains("Beta"), "{text}");
    assert!(second.contains("Beta 2") && !second.contains("Alpha"), "{text}");
}

#[test]
fn each_build_has_its_own_part_even_across_a_resume() {
    let project = Project::new();
    project.write("a.md", plan(2).replace("Part", "Alpha")).write("b.md", plan(2).replace("Part", "Beta"));
    project.write("night.lua", NIGHT).commit();
    project.wf(&["run", "night.lua"]).code(3);
    project.wf(&["resume"]).code(0);

    let report = markdown(&project);
    assert_has(
        &report,
        &["**3 of 4 phases are verified, and 1 call failed.**", "are verified.** It took 1 iteration."],
    );
    assert_apart(&report, "\n### ", "### Timeline");
    let page = html(&project);
    assert_apart(&page, "<h2>", "<h2>Timeline");
    assert_has(&page, &[r#"id="task-4""#, r##"href="#task-4""##]);
    let status = project.wf(&["status"]).code(0).stdout;
    assert_has(between(&status, "== a: build a.md\n", "== b: "), &["1 verified", "1 failed"]);
    assert_has(between(&status, "== b: build b.md\n", "\nRun "), &["2 verified"]);

    let document = project.wf(&["report", "--json"]).code(0).json();
    let outline = |part: &Value| {
        let statuses = Value::from_iter(part["tasks"].as_array().unwrap().iter().map(|task| task["status"].clone()));
        json!([part["scope"], part["plan"], statuses, part["error"].is_string()])
    };
    let expected = json!([["a", "a.md", ["verified", "failed"], true], ["b", "b.md", ["verified", "verified"], false]]);
    assert_eq!(Value::from_iter(document["parts"].as_array().unwrap().iter().map(outline)), expected);
    assert_eq!(document["parts"][1]["iterations"], 1);
}

/// Runs `body`, in which `part(KEY, HOW)` calls a workflow that has one verified phase.
fn run_parts(body: &str) -> Project {
    let project = Project::new().env("WF_TRUST", "1");
    let part = r#"return { args = { "how" }, run = function(args)
          if args.how == "refused" then wf.fail("no such plan") end
          local tasks = { { id = 1, status = "verified" } }
          wf.emit("tasks", { noun = "phase", path = wf.scope().name .. ".md", tasks = tasks })
          wf.emit("usage", { task = 1, cost = 1 })
          wf.emit("check", { command = "test", ok = args.how ~= "red" })
          if args.how == "warns" then wf.log("careful", "warn") end
          wf.emit("summary", { message = "Summary of " .. wf.scope().name })
        end }"#;
    project.write(".wf/workflows/part.lua", part);
    project.lua(&format!("local function part(key, how) wf.call('part', {{ how }}, {{ key = key }}) end {body}"));
    project
}

#[test]
fn the_headline_is_true_of_every_part() {
    for (body, headline) in [
        ("part('a', 'fine') part('b', 'fine')", "**All 2 phases are verified.**"),
        ("part('a', 'red') part('b', 'fine')", "verified, and the project's checks failed in 1 part.**"),
        ("part('a', 'warns') part('b', 'warns') wf.log('mine', 'warn')", "verified, with 3 notices to read.**"),
        ("pcall(part, 'a', 'refused') part('b', 'fine')", "**The one phase is verified, and 1 call failed.**"),
        ("pcall(part, 'a', 'refused') part('a', 'fine')", "**The one phase is verified.**"),
        ("part('a', 'refused')", "is verified.** The run failed: no such plan"),
        ("wf.emit('task', { id = 1, status = 'failed' }) part('b', 'fine')", "**1 of 2 tasks is verified.**"),
    ] {
        assert_has(&markdown(&run_parts(body)), &[headline]);
    }
}

#[test]
fn notices_costs_and_summaries_stay_with_their_part() {
    let project = run_parts("part('a', 'warns') if not wf.run.resumed then wf.pause() end part('b', 'fine')");
    project.wf(&["resume"]).code(0);
    let document = project.wf(&["report", "--json"]).code(0).json();
    let facts = |at: usize| ["notices", "summary", "cost_usd"].map(|field| &document["parts"][at][field]);
    let expected = json!([[["careful"], "Summary of a", 1.0], [[], "Summary of b", 1.0], 2.0]);
    assert_eq!(json!([facts(0), facts(1), document["cost_usd"]]), expected);
    assert_has(between(&markdown(&project), "\n### a: ", "\n### b: "), &["Notice: careful", "Summary of a"]);
}

#[test]
fn a_single_call_reads_as_if_it_were_the_run() {
    let reviews = "wf.emit('tasks', { noun = 'review', tasks = { { id = 'style', status = 'rejected' } } })";
    let project = run_parts(&format!("{reviews} wf.log('mine', 'warn') part('a', 'fine')"));
    let report = markdown(&project);
    assert_has(
        &report,
        &["**The one phase is verified, with 1 notice to read.**", "\n### Phases", "passed at the end"],
    );
    assert!(!report.contains("a.md") && !report.contains("style"), "{report}");
    project.wf(&["status"]).code(0).says("\nSummary of a\n").never_says("==");
}

#[test]
fn the_key_of_a_call_stays_text() {
    let project = run_parts(r"part('<img src=x>', 'fine') pcall(part, '<img src=y>\27[2J', 'refused')");
    for document in [markdown(&project).replace("\\<", ""), html(&project)] {
        let prose: String = document.split('`').step_by(2).collect();
        assert!(!prose.contains("<img") && !document.contains('\x1b'), "{document}");
    }
}

#[test]
fn the_status_counts_the_tasks_of_a_part_that_has_no_summary() {
    let project = run_parts("part('a', 'fine') wf.emit('task', { id = 1, status = 'running' }) wf.pause()");
    project.wf(&["status"]).code(0).says("== The run itself\nComplete: 0 of 1 task.").says("Summary of a");
}
