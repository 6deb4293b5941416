//! `wf watch`.

use rustix::process::Signal;

use super::tmux::Terminal;
use super::{AWAIT_GO, status, with_flow};
use crate::common::wait_until;

#[test]
#[ignore = "needs tmux"]
fn a_watcher_that_leaves_leaves_the_run_alone() {
    let project = with_flow(AWAIT_GO);
    let running = project.start(&["run", "flow.lua"]);
    wait_until("the run", || status(&project) == "running");
    for key in ["q", "C-c"] {
        Terminal::run(&project, "wf watch").shows("● running").press(&[key]).exits(0);
    }
    let terminal = Terminal::run(&project, "wf watch");
    terminal.shows("● running").signal(Signal::TERM);
    terminal.exits(130);
    project.write("go", "");
    running.wait().code(0);
}

#[test]
#[ignore = "needs tmux"]
fn a_watcher_answers_for_a_run_that_has_no_terminal() {
    let project = with_flow(&format!(r#"{AWAIT_GO} print("got " .. wf.ask("Which colour?"))"#));
    let running = project.start(&["run", "flow.lua"]);
    wait_until("the run", || status(&project) == "running");
    let terminal = Terminal::run(&project, "wf watch");
    terminal.shows("● running");
    project.write("go", "");
    terminal.shows("needs you").hears_bell();
    terminal.press(&["sepia", "Enter"]).shows("✓ done");
    running.wait().code(0).says("Question: Which colour?").says("got sepia");
}

#[test]
#[ignore = "needs tmux"]
fn the_browser_resumes_a_run_that_was_killed() {
    let project = with_flow(&format!(r#"wf.fs.write("began", "1") {AWAIT_GO} print("the old one")"#));
    let running = project.start(&["run", "flow.lua"]);
    project.wait_for_notes("project/began");
    let terminal = Terminal::run(&project, "wf watch");
    terminal.shows("● running");
    drop(running);
    terminal.shows("process died").press(&["q"]).exits(0);

    project.write("go", "").write("other.lua", "return { run = function() end }").wf(&["run", "other.lua"]).code(0);
    let terminal = Terminal::run(&project, "wf watch");
    terminal.shows("wf other").press(&["r"]).shows("that run is done").press(&["b"]).shows("■ interrupted");
    terminal.press(&["j", "Enter"]).shows("wf flow").press(&["b", "r"]).shows("the old one").shows("✓ done");
    terminal.press(&["q"]).exits(0);
}
