//! The user's `notify.command`, and the bell.

use std::fs::File;

use super::tmux::Terminal;
use super::{AWAIT_GO, with_flow};
use crate::common::{Output, Project, is_alive};

const NOTE: &str =
    r#"notify.command=printf '%s|%s|%s|%s\n' "$WF_EVENT" "$WF_REASON" "$WF_WORKFLOW" "$WF_MESSAGE" >> "$SCRATCH/told""#;

fn run(project: &Project, options: &[&str]) -> Output {
    project.wf(&[&["run", "flow.lua", "--set", NOTE], options].concat())
}

#[test]
fn each_ending_is_told_once() {
    for (body, code, told) in [
        ("", 0, "done|completion|flow|the run is done"),
        (r#"wf.fail("no luck")"#, 1, "failed|error|flow|no luck"),
        (r#"wf.ask("Which?")"#, 3, "paused|needs_input|flow|Which?"),
    ] {
        let project = with_flow(body);
        run(&project, &[]).code(code);
        assert_eq!(project.notes("told"), [told]);
    }
}

#[test]
fn the_message_stays_text() {
    let project = with_flow(r#"wf.fail("$(touch pwned) `touch pwned` '\"; touch pwned\0")"#);
    run(&project, &[]).code(1);
    assert_eq!(project.notes("told"), [r#"failed|error|flow|$(touch pwned) `touch pwned` '"; touch pwned"#]);
    assert!(!project.exists("pwned"));
}

#[test]
fn a_question_that_waits_is_told_at_once_and_a_stop_is_not_told() {
    let project = with_flow(&format!(r#"wf.fs.write("began", "1") {AWAIT_GO} wf.ask("Which?")"#));
    let running = project.start(&["run", "flow.lua", "--set", NOTE]);
    project.wait_for_notes("project/began");
    let mailbox = project.run_dir().join("mailbox");
    std::fs::create_dir_all(&mailbox).unwrap();
    let attendance = File::create(mailbox.join("attendants")).unwrap();
    attendance.lock_shared().unwrap();
    project.write("go", "");
    project.wait_for_notes("told");
    project.wf(&["stop"]).code(0);
    running.wait().code(130);
    assert_eq!(project.notes("told"), ["question|needs_input|flow|Which?"]);
}

#[test]
fn a_command_that_hangs_is_ended_and_changes_nothing() {
    let project = with_flow("");
    let hang = r#"notify.command=echo $$ > "$SCRATCH/pid"; exec sleep 1000"#;
    run(&project, &["--set", hang, "--set", "notify.timeout=1s"])
        .code(0)
        .says("notify.command failed: it was ended after 1s");
    assert!(project.notes("pid").iter().all(|pid| !is_alive(pid)));
}

#[test]
fn a_command_that_fails_is_reported_and_keeps_out_of_the_json() {
    let output = run(&with_flow(""), &["--json", "--set", "notify.command=echo no network; exit 7"]);
    output.code(0).says("notify.command failed: it exited with 7\nno network").reason("completion");
}

#[test]
fn a_run_that_the_watchdog_ends_is_told() {
    let project = with_flow(r#"string.rep("a", 40):find(string.rep("a*", 40) .. "b")"#);
    run(&project, &["--set", "limits.compute=1s"]).code(1);
    assert!(project.notes("told")[0].starts_with("failed|error|flow|the script computed for 1s"));
}

#[test]
#[ignore = "needs tmux"]
fn the_bell_rings_unless_it_is_turned_off() {
    let project = with_flow("");
    Terminal::run(&project, "wf run flow.lua").exits(0).hears_bell();
    Terminal::run(&project, "wf run flow.lua --tui").shows("✓ done").hears_bell();
    assert_eq!(
        Terminal::run(&project, "wf run flow.lua --set notify.bell=false").exits(0).state("window_bell_flag"),
        "0"
    );
}
