use rustix::process::Signal;

use super::project_with_agent;
use crate::common::wait_until;

#[test]
fn reviewers_run_at_once_and_a_kill_repeats_only_the_unfinished_one() {
    let (project, agent) = project_with_agent(
        r#"if [ $WF_REVIEWER = command ] && [ ! -e "$SCRATCH/waiting" ]; then echo > "$SCRATCH/waiting"; sleep 600; fi
        echo '<plan-feedback verdict="approve">Fine.</plan-feedback>'"#,
    );
    let reviewers = ["--reviewer", "command", "--reviewer", "command:tests"];
    let running = project.start(&[&["plan", "Greet", "--yes", "--agent-cmd", &agent], &reviewers[..]].concat());
    project.wait_for_notes("waiting");
    wait_until("the second review", || project.wf(&["logs"]).text().contains("command-2 approves"));
    running.signal(Signal::KILL);
    running.wait();

    let result = project.wf(&["resume", "--json"]).code(0).result();
    assert_eq!(result["plan"], "specs/001_greeting/plans/001_greeting_plan.md");
    let mut calls = project.notes("calls");
    calls.sort();
    assert_eq!(calls, ["name", "plan", "research", "review command", "review command", "review command-2"]);
}
