//! Output into a pipe.

use super::{AWAIT_GO, status, with_flow};
use crate::common::wait_until;

const CHATTY: &str = r#"
  wf.step("one", function() wf.log("info \27[31mred\27]0;title\7") end)
  wf.log("progress", "progress")
  wf.log("careful", "warn")
  print("result")"#;

fn lines(options: &[&str]) -> Vec<String> {
    let output = with_flow(CHATTY).wf(&[&["run", "flow.lua"], options].concat()).code(0);
    assert!(!output.text().contains(|c: char| c.is_control() && c != '\n'), "{:?}", output.text());
    let is_of_the_run = |line: &&str| line.to_lowercase().starts_with("run ") || line.starts_with("Next: ");
    output.stdout.lines().filter(|line| !is_of_the_run(line)).map(str::to_owned).collect()
}

#[test]
fn a_pipe_gets_whole_lines_and_no_escapes() {
    assert_eq!(lines(&[]), ["info red", "progress", "warning: careful", "result"]);
}

#[test]
fn quiet_keeps_warnings_and_results() {
    assert_eq!(lines(&["--quiet"]), ["warning: careful", "result"]);
}

#[test]
fn verbose_adds_the_steps() {
    assert_eq!(lines(&["--verbose"]), ["step one", "info red", "progress", "warning: careful", "result"]);
}

#[test]
fn a_reader_that_leaves_interrupts_even_a_silent_run() {
    let project = with_flow(&format!(r#"wf.fs.write("began", "1") {AWAIT_GO}"#));
    let mut running = project.start(&["run", "flow.lua"]);
    project.wait_for_notes("project/began");
    running.close_stdout();
    wait_until("the run to stop", || status(&project) == "interrupted");
    running.wait().code(130);
}

#[test]
fn the_log_keeps_questions_and_answers() {
    let project = with_flow(r#"wf.ask({ question = "Ship it?", choices = { "yes", "no" } })"#);
    project.wf(&["run", "flow.lua"]).code(3).says("is paused: Ship it?").never_says("Question:");
    project.wf(&["answer", "y"]).code(0);
    project.wf(&["logs"]).code(0).says("Question: Ship it?\n(answer with one of: yes, no)").says("Answer: yes");
}

#[test]
fn a_stream_of_version_1_is_still_read() {
    let project = with_flow("");
    project.wf(&["run", "flow.lua"]).code(0);
    std::fs::write(project.run_dir().join("events.jsonl"), include_str!("fixtures/events-v1.jsonl")).unwrap();
    let logs = project.wf(&["logs", "--verbose"]).code(0);
    logs.says("step lint\nLinted\nQuestion: Ship it?").says("is paused: Ship it?").says("Answer: yes").says("is done");
}

#[test]
fn the_ending_says_why() {
    with_flow(r#"wf.fail("no luck\nat all")"#)
        .wf(&["run", "flow.lua"])
        .code(1)
        .says("failed: no luck\nNext: wf resume");
    let aborted = with_flow(r#"wf.fail({ reason = "user_abort", message = "aborted at 2" })"#);
    aborted.wf(&["run", "flow.lua"]).code(130).says("was interrupted: aborted at 2");
}

#[test]
fn whole_screen_displays_refuse_a_pipe_before_any_work() {
    let project = with_flow(r#"wf.fs.write("worked", "")"#);
    project.wf(&["run", "flow.lua", "--tui"]).code(2).says("--tui needs a terminal");
    assert!(!project.exists("worked"));
    project.wf(&["run", "flow.lua"]).code(0);
    project.wf(&["watch"]).code(2).says("needs a terminal").says("wf logs --follow");
    project.wf(&["takeover"]).code(2).says("has no conversation to take over");
}
