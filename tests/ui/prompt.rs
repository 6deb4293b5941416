//! Plain output on a terminal.

use super::tmux::Terminal;
use super::{AWAIT_GO, status, with_flow};

const ASK: &str = r#"print("got " .. wf.ask({ question = "Ship it?", choices = { "yes", "no" } }))"#;

#[test]
#[ignore = "needs tmux"]
fn a_question_ignores_what_was_typed_before_it_and_asks_again_after_a_mistake() {
    let project = with_flow(&format!("print('ready') {AWAIT_GO} {ASK}"));
    let terminal = Terminal::run(&project, "wf run flow.lua");
    terminal.shows("ready").press(&["no", "Enter"]).shows("ready\nno");
    project.write("go", "");
    terminal.shows("Ship it?").press(&["maybe", "Enter"]).shows("`maybe` is not one of the choices");
    terminal.press(&["y", "Enter"]).shows("got yes").exits(0);
}

#[test]
#[ignore = "needs tmux"]
fn questions_from_two_branches_are_put_in_turn_and_may_be_answered_elsewhere() {
    let project = with_flow(
        r#"local answers = wf.parallel({ function() return wf.ask("First?") end, function() return wf.ask("Second?") end })
           print(table.concat(answers, "+") .. "+" .. wf.ask("Third?"))"#,
    );
    let terminal = Terminal::run(&project, "wf run flow.lua");
    terminal.shows("First?").press(&["a", "Enter"]).shows("Second?").press(&["b", "Enter"]).shows("Third?");
    project.wf(&["answer", "c", "--quiet"]).code(0);
    terminal.shows("a+b+c").exits(0);
}

#[test]
#[ignore = "needs tmux"]
fn the_end_of_input_pauses_and_a_background_job_does_not_ask() {
    let project = with_flow(ASK);
    Terminal::run(&project, "wf run flow.lua").shows("Ship it?").press(&["C-d"]).exits(3);
    Terminal::run(&project, "set -m; wf resume & wait $!").exits(3);
    assert_eq!(status(&project), "paused");
}

#[test]
#[ignore = "needs tmux"]
fn no_color_is_obeyed_by_both_displays() {
    let project = with_flow(r#"wf.log("careful", "warn")"#);
    for options in ["", "--tui"] {
        let is_coloured = |variable: &str| {
            let terminal = Terminal::run(&project, &format!("{variable} wf run flow.lua {options}"));
            let screen = terminal.shows("is done").tmux(&["capture-pane", "-p", "-e"]);
            screen.contains("[33m") || screen.contains("[38;5;")
        };
        assert!(is_coloured("") && !is_coloured("NO_COLOR=1"));
    }
}
