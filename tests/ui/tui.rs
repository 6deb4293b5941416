//! `--tui`, in a real terminal. What each view looks like is in the snapshots beside its source.

use rustix::process::Signal;

use super::tmux::Terminal;
use super::{AWAIT_GO, status, with_flow};
use crate::common::{Project, WORKER, is_alive, plan, wait_until};

const ASK: &str = r#"print("got " .. wf.ask({ question = "Ship it?", choices = { "yes", "no" }, free_text = true }))"#;

#[test]
#[ignore = "needs tmux"]
fn a_build_stays_on_the_screen_and_leaves_its_summary_behind() {
    let project = Project::with_plan(&plan(2)).env("AGENT", WORKER);
    let terminal =
        Terminal::run(&project, r#"wf build plan.md --agent-cmd "$AGENT" --check true --tui --json > ../out"#);
    terminal.shows("✓ done").shows("s 2/2").press(&["P"]).shows("Phase 2: Part 2").press(&["?"]).shows("Take over");
    terminal.press(&["q"]).exits(0).shows("verified").shows("is done");
    let document: serde_json::Value = serde_json::from_str(&project.read("../out")).unwrap();
    assert_eq!(document["status"], "done");
}

#[test]
#[ignore = "needs tmux"]
fn a_question_is_answered_in_place() {
    let project = with_flow(ASK);
    let terminal = Terminal::run(&project, "wf run flow.lua --tui");
    terminal.shows("[3 type an answer]").press(&["Enter", "3", "quit stops; pause too", "Enter"]);
    terminal.shows("got quit stops; pause too").shows("✓ done").press(&["q"]).exits(0);
}

#[test]
#[ignore = "needs tmux"]
fn pause_stop_and_resume_work_while_an_answer_is_typed() {
    let project = with_flow(ASK);
    let terminal = Terminal::run(&project, "wf run flow.lua --tui");
    terminal.shows("needs you").press(&["3", "half", "C-p"]).shows("■ paused");
    terminal.press(&["r"]).shows("needs you").press(&["3", "half", "C-s"]).shows("Stop the run now?");
    terminal.press(&["y"]).shows("■ interrupted").press(&["r"]).shows("needs you");
    terminal.press(&["Right", "Enter"]).shows("got yes").shows("✓ done").press(&["q"]).exits(0);
}

#[test]
#[ignore = "needs tmux"]
fn leaving_asks_first_and_ctrl_c_does_not() {
    let project = with_flow(AWAIT_GO);
    let terminal = Terminal::run(&project, "wf run flow.lua --tui");
    terminal
        .shows("● running")
        .press(&["q"])
        .shows("Leaving stops the run")
        .press(&["n", "l", "?"])
        .shows("These keys");
    assert_eq!(status(&project), "running");
    terminal.press(&["q", "y"]).exits(130).shows("wf resume");
    Terminal::run(&project, "wf resume --tui").shows("● running").press(&["C-c"]).exits(130);
}

#[test]
#[ignore = "needs tmux"]
fn it_follows_a_resize() {
    let project = with_flow(AWAIT_GO);
    let terminal = Terminal::run(&project, "wf run flow.lua --tui");
    terminal.shows("● running").tmux(&["resize-window", "-x30", "-y8"]);
    terminal.shows("too small").tmux(&["resize-window", "-x120", "-y40"]);
    terminal.shows(&format!("╰{}╯", "─".repeat(118))).press(&["C-c"]).exits(130);
}

#[test]
#[ignore = "needs tmux"]
fn the_terminal_is_restored_after_a_signal() {
    let project = with_flow(AWAIT_GO);
    for signal in [Signal::TERM, Signal::HUP, Signal::QUIT] {
        let terminal = Terminal::run(&project, "wf run flow.lua --tui");
        terminal.shows("● running").signal(signal);
        terminal.exits(130);
    }
}

#[test]
#[ignore = "needs tmux"]
fn the_terminal_is_restored_when_the_watchdog_ends_the_process() {
    let project = with_flow(&format!(r#"{AWAIT_GO} string.rep("a", 40):find(string.rep("a*", 40) .. "b")"#));
    let terminal = Terminal::run(&project, "wf run flow.lua --tui --set limits.compute=1s");
    terminal.shows("● running");
    project.write("go", "");
    terminal.exits(1).shows("the script computed for 1s");
}

#[test]
#[ignore = "needs tmux"]
fn closing_the_terminal_ends_the_process() {
    let project = with_flow(AWAIT_GO);
    let terminal = Terminal::run(&project, "wf run flow.lua --tui");
    let pid = terminal.shows("● running").pid();
    drop(terminal);
    wait_until("wf to end", || !is_alive(&pid));
    assert_eq!(status(&project), "interrupted");
}

#[test]
#[ignore = "needs tmux"]
fn a_refusal_closes_the_screen_by_itself() {
    let project = Project::new();
    Terminal::run(&project, "wf build absent.md --agent shell --tui").exits(2).shows("absent.md");
}

#[test]
#[ignore = "needs tmux"]
fn a_run_that_is_not_recorded_is_shown_too() {
    let project = Project::new();
    project.write("flow.lua", format!("return {{ ephemeral = true, run = function() print('hello') {AWAIT_GO} end }}"));
    let terminal = Terminal::run(&project, "wf run flow.lua --tui");
    terminal.shows("● running").shows("hello").press(&["s", "y"]).shows("■ interrupted");
    assert!(!terminal.screen().contains("wf resume"));
    terminal.press(&["r"]).shows("records no run").press(&["q"]).exits(130).shows("hello");
}
