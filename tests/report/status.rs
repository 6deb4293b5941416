//! For each way in which a run can stop: why it did, and what to type.

use rustix::process::Signal;

use super::assert_has;
use crate::common::{Project, WORKER, plan};

const HOLD: &str = r#"echo > ../held; until [ -e ../go ]; do sleep 0.05; done; touch "$WF_PHASE.txt""#;

/// `ID` in `next` stands for the run's id.
#[track_caller]
fn assert_status(project: &Project, why: &str, next: &str) {
    let id = project.wf(&["status", "--json"]).json()["run_id"].as_str().unwrap().to_owned();
    let status = project.wf(&["status"]).code(0).stdout;
    let (sentence, advice) = status.rsplit_once(&format!("\nRun {id} ")).unwrap().1.split_once("\nNext: ").unwrap();
    assert_has(sentence, &[why]);
    assert_has(advice, &[&next.replace("ID", &id)]);
}

fn built(phases: usize, agent: &str, args: &[&str]) -> Project {
    let project = Project::with_plan(&plan(phases));
    project.build(agent, args);
    project
}

#[test]
fn done() {
    assert_status(&built(1, WORKER, &[]), "is done", "wf report ID");
}

#[test]
fn failed() {
    assert_status(&built(1, "true", &[]), "no progress in 2 iterations", "wf resume");
    let limited = built(2, WORKER, &["--max-iterations", "1", "--context-threshold", "0.1"]);
    assert_status(&limited, "the limit of 1 iteration", "wf resume");
    let project = Project::new();
    project.lua("error('a slip')").code(1);
    assert_status(&project, "a slip", "wf resume ID");
}

#[test]
fn paused_at_a_threshold_or_a_budget() {
    let halted = built(2, WORKER, &["--on-threshold", "halt", "--context-threshold", "0.1"]);
    assert_status(&halted, "has reached the threshold", "wf resume ID");
    let project = Project::with_plan(&plan(2));
    project.fake_claude(&format!(r#"{WORKER}; cost=2; say "$done""#));
    project.wf(&["build", "plan.md", "--max-cost", "1"]).code(3);
    assert_status(&project, "the budget is $1.00", "--max-cost");
}

#[test]
fn a_question_then_its_answer_then_an_abort() {
    let project = built(1, "echo 'Which port? <phase-status>blocked</phase-status>'", &[]);
    assert_status(&project, "Which port?", "wf answer TEXT");
    project.wf(&["answer", "--no-resume", "abort"]).code(0);
    assert_status(&project, "Which port?", "wf resume ID; it has your answer");
    project.wf(&["resume"]).code(130);
    assert_status(&project, "aborted at phase 1", "wf resume ID");
}

#[test]
fn running_then_paused_stopped_and_killed() {
    let project = Project::with_plan(&plan(3));
    let start = || {
        project.sh("rm -f ../held ../go");
        let running = project.start(&["build", "plan.md", "--agent-cmd", HOLD]);
        project.wait_for_notes("held");
        running
    };
    let running = start();
    assert_status(&project, "is running", "wf watch ID");
    project.wf(&["pause"]).code(0);
    project.write("../go", "");
    running.wait().code(3);
    assert_status(&project, "someone asked it to wait", "wf resume ID");

    let running = start();
    project.wf(&["stop"]).code(0);
    running.wait().code(130);
    assert_status(&project, "was interrupted", "wf resume ID");

    let running = start();
    running.signal(Signal::KILL);
    running.wait();
    assert_status(&project, "its process was killed", "wf resume ID");
}

#[test]
fn a_run_that_was_replaced_points_to_its_successor() {
    let project = Project::with_plan(&plan(1));
    let id = |agent, args| project.build(agent, args).json()["run_id"].as_str().unwrap().to_owned();
    let (old, new) = (id("true", &[]), id(WORKER, &["--restart"]));
    project.wf(&["status", &old]).code(0).says(&format!("Next: wf status {new}"));
}

#[test]
fn taken_over() {
    let project = built(1, "true", &[]);
    // What `wf takeover` holds while the agent's program is open.
    let path = project.run_dir().join("mailbox/takeover");
    project.write(path.to_str().unwrap(), "");
    let held = std::fs::File::open(path).unwrap();
    held.lock().unwrap();
    assert_status(&project, "is taken over", "leave the agent's program");
}
