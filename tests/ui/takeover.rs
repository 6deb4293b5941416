//! Taking over from the agent.

use super::tmux::Terminal;
use crate::common::{Project, plan};

/// Headless, it hangs until a person has written `fixed`. Interactively it outlives Ctrl-C, and writes what is typed.
const CLAUDE: &str = r#"
if [ "$1" = --resume ]; then
  trap 'echo "caught it"' INT
  echo "chatting in $2"
  until read -r line; do :; done
  echo "$line" > fixed
  stty raw
  exit
fi
exec headless "$@""#;
const HEADLESS: &str = r#"[ -e fixed ] && say "$done"; begin; echo > "$SCRATCH/working"; sleep 1000"#;
const BUILD: [&str; 4] = ["build", "plan.md", "--check", "true"];

fn project() -> Project {
    let project = Project::with_plan(&plan(1));
    project.fake_claude(HEADLESS).sh("mv ../bin/claude ../bin/headless");
    project.executable("../bin/claude", CLAUDE);
    project
}

fn wait_for_conversation(project: &Project) {
    project.wait_for_notes("working");
    let events = project.run_dir().join("events.jsonl");
    crate::common::wait_until("the conversation", || project.read(&events).contains("takeover"));
}

#[track_caller]
fn assert_built_in_one_conversation(project: &Project) {
    let conversations = project.notes("conversations");
    assert_eq!(conversations, [conversations[0].as_str(); 2]);
    assert_eq!(project.sh("git show HEAD:fixed"), "by hand");
}

#[test]
#[ignore = "needs tmux"]
fn the_run_goes_on_in_its_own_process() {
    let project = project();
    let running = project.start(&[&BUILD[..], &["--json"]].concat());
    wait_for_conversation(&project);
    let terminal = Terminal::run(&project, "wf takeover");
    terminal.shows(&format!("chatting in {}", project.notes("conversations")[0])).press(&["C-c"]).shows("caught it");
    project.wf(&BUILD).code(2).says("already working in this checkout");
    Terminal::run(&project, "wf takeover").exits(2).shows("taken over already");
    terminal.press(&["by hand", "Enter"]).exits(0).shows("goes on where it was started");
    assert_eq!(running.wait().code(0).says("is taken over").phases(), "1:verified:1");
    assert_built_in_one_conversation(&project);
}

#[test]
#[ignore = "needs tmux"]
fn one_key_does_it_in_the_tui() {
    let project = project();
    let terminal = Terminal::run(&project, &format!("wf {} --tui", BUILD.join(" ")));
    wait_for_conversation(&project);
    terminal.shows("t take over").press(&["t"]).shows("with claude about task 1?").press(&["y"]).shows("chatting in");
    terminal.press(&["C-c"]).shows("caught it").press(&["by hand", "Enter"]).shows("✓ done").press(&["q"]).exits(0);
    assert_built_in_one_conversation(&project);
}

#[test]
#[ignore = "needs tmux"]
fn a_run_that_had_stopped_goes_on_in_this_terminal() {
    let project = project();
    let running = project.start(&BUILD);
    wait_for_conversation(&project);
    project.wf(&["stop"]).code(0);
    running.wait().code(130);
    Terminal::run(&project, "wf takeover --task 2").exits(2).shows("no conversation about task 2");
    Terminal::run(&project, "wf takeover --task 1").shows("chatting in").press(&["by hand", "Enter"]).exits(0);
    assert_built_in_one_conversation(&project);
}

#[test]
#[ignore = "needs tmux"]
fn a_stop_during_the_take_over_holds() {
    let project = project();
    let running = project.start(&BUILD);
    wait_for_conversation(&project);
    let terminal = Terminal::run(&project, "wf watch");
    terminal.shows("t take over").press(&["t", "y"]).shows("chatting in");
    project.wf(&["stop"]).code(0).says("will not go on");
    terminal.press(&["by hand", "Enter"]).shows("■ interrupted").press(&["q"]).exits(0);
    running.wait().code(130);
    assert_eq!(project.notes("conversations").len(), 1);
}

#[test]
#[ignore = "needs tmux"]
fn a_program_that_is_missing_leaves_the_run_running() {
    let project = project();
    let _running = project.start(&BUILD);
    wait_for_conversation(&project);
    project.sh("rm ../bin/claude");
    Terminal::run(&project, "wf takeover").exits(2).shows("`claude` is not on PATH");
    assert_eq!(super::status(&project), "running");
}
