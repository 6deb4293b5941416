//! Each generated plan is written twice, once open and once with some phases done. Completing those phases in the
//! first must give the second, byte for byte.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::common::Project;

const CASES: usize = 140;
const DIALECTS: [&str; 7] = ["phases", "speckit", "tasks", "openspec", "kiro", "checklist", "prd"];

/// Completes each phase twice, the second time in a fresh reading, then undoes it all in a copy.
const COMPLETE: &str = r#"
local plans, dialects = require("plan"), {}
for _, case in ipairs(wf.json.decode(wf.fs.read("cases.json"))) do
  local original, snapshot = wf.fs.read(case.path), plans.snapshot(plans.read(case.path))
  for _ = 1, 2 do
    local plan = plans.read(case.path)
    for _, index in ipairs(case.complete) do
      plans.complete(plan, plan.phases[index], { finished = false })
    end
    assert(plans.is_current(plan))
  end
  local copy = "undone/" .. case.path
  wf.fs.write(copy, wf.fs.read(case.path))
  plans.restore(plans.read(copy), snapshot)
  assert(wf.fs.read(copy) == original, copy)
  dialects[#dialects + 1] = plans.read(case.path).dialect
  wf.sleep(0.001) -- The limit on computing counts from the last wait.
end
return dialects"#;

#[derive(Debug, Clone)]
struct Layout {
    crlf: bool,
    byte_order_mark: bool,
    final_newline: bool,
    trailing: &'static str,
    bullet: &'static str,
    indent: &'static str,
    done_marker: &'static str,
    mode: u32,
}

#[derive(Debug, Clone)]
struct Phase {
    title: String,
    boxes: Vec<&'static str>,
    has_decoy: bool,
    completes: bool,
}

fn one_of<T: Clone + std::fmt::Debug + 'static>(values: &[T]) -> impl Strategy<Value = T> + use<T> {
    prop::sample::select(values.to_vec())
}

fn plans() -> impl Strategy<Value = (Layout, Vec<Phase>)> {
    let layout = (
        any::<[bool; 3]>(),
        one_of(&["", " ", "  \t"]),
        one_of(&["-", "*", "+", "1."]),
        one_of(&["   ", "    ", "\t"]),
        one_of(&["[COMPLETE]", "[COMPLETED]", "[Done]", "(✅ COMPLETE)"]),
        one_of(&[0o644, 0o600, 0o755]),
    );
    let layout =
        layout.prop_map(|([crlf, byte_order_mark, final_newline], trailing, bullet, indent, done_marker, mode)| {
            Layout { crlf, byte_order_mark, final_newline, trailing, bullet, indent, done_marker, mode }
        });
    let words = prop::collection::vec(one_of(&["parser", "café", "解析", "100%", "`[ ]` box", "a-b", "$1"]), 1..4);
    let phase = (words, prop::collection::vec(one_of(&[" ", "~", "-", "x", "X"]), 0..4), any::<[bool; 2]>());
    let phase = phase.prop_map(|(words, mut boxes, [has_decoy, completes])| {
        boxes.push(" ");
        Phase { title: format!("The {}", words.join(" ")), boxes, has_decoy, completes }
    });
    (layout, prop::collection::vec(phase, 2..6))
}

fn render(dialect: &str, layout: &Layout, phases: &[Phase], completed: bool) -> String {
    let Layout { bullet, indent, done_marker, .. } = layout;
    let mut text = match dialect {
        "phases" => format!("## Phase 0: Before {done_marker}\n\n"),
        "speckit" => format!("## Phase 0: Before\n{bullet} [X] T000 before\n\n"),
        "prd" => "{ \"userStories\": [\n".to_owned(),
        _ => "# Plan\n\n".to_owned(),
    };
    for (id, phase) in (1..).zip(phases) {
        let (done, title) = (completed && phase.completes, &phase.title);
        let own = if done { "x" } else { " " };
        text += &match dialect {
            "phases" => format!("## Phase {id}: {title} {}\n", if done { done_marker } else { "[NOT STARTED]" }),
            "speckit" => format!("## Phase {id}: {title}\n"),
            "tasks" => format!("### Task {id}: {title}\n"),
            "openspec" => format!("## {id}. {title}\n"),
            "kiro" => format!("{bullet} [{own}] {id}. {title}\n"),
            "checklist" => format!("{bullet} [{own}] {title}\n"),
            _ => {
                let comma = if id < phases.len() { "," } else { "]}" };
                text += &format!(
                    "{indent}{{\"notes\": \"\\\"passes\\\": false\",\n\"passes\" :{done}, \"id\": {id}}}{comma}\n"
                );
                continue;
            }
        };
        let margin = if ["kiro", "checklist"].contains(&dialect) { indent } else { "" };
        for (number, state) in (1..).zip(&phase.boxes) {
            let tick = if dialect == "speckit" { "X" } else { "x" };
            let state = if done && !["x", "X"].contains(state) { tick } else { state };
            let label = if dialect == "speckit" { format!("T0{id}{number}") } else { format!("{id}.{number}") };
            text += &format!("{margin}{bullet} [{state}] {label} {title}\n");
        }
        text +=
            if phase.has_decoy { "\n```\n- [ ] example [NOT STARTED]\n```\n<!-- - [ ] hidden -->\n\n" } else { "\n" };
    }
    let line_end = format!("{}{}", layout.trailing, if layout.crlf { "\r\n" } else { "\n" });
    let text = format!("{}{}", text.trim_end(), if layout.final_newline { "\n" } else { "" }).replace('\n', &line_end);
    format!("{}{text}", if layout.byte_order_mark { "\u{feff}" } else { "" })
}

#[test]
fn only_the_bytes_that_record_progress_change_and_only_once() {
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() });
    let project = Project::without_git();
    let (mut cases, mut expected) = (Vec::new(), Vec::new());
    for (number, dialect) in DIALECTS.into_iter().cycle().take(CASES).enumerate() {
        let (layout, phases) = plans().new_tree(&mut runner).unwrap().current();
        let path = format!("{number}/plan é {number}.{}", if dialect == "prd" { "json" } else { "md" });
        project.write(&path, render(dialect, &layout, &phases, false));
        fs::set_permissions(project.root.join(&path), fs::Permissions::from_mode(layout.mode)).unwrap();
        let first = if ["phases", "speckit"].contains(&dialect) { 2 } else { 1 };
        let complete: Vec<_> = (first..).zip(&phases).filter(|(_, phase)| phase.completes).map(|(at, _)| at).collect();
        cases.push(json!({ "path": path, "complete": complete }));
        expected.push((path, dialect, render(dialect, &layout, &phases, true), layout.mode));
    }
    let dialects = project.write("cases.json", json!(cases).to_string()).lua(COMPLETE).code(0).result();
    for (number, (path, dialect, text, mode)) in expected.into_iter().enumerate() {
        assert_eq!((dialects[number].as_str().unwrap(), project.read(&path)), (dialect, text), "{path}");
        assert_eq!(fs::metadata(project.root.join(&path)).unwrap().permissions().mode() & 0o777, mode, "{path}");
    }
}
