use super::{EXECUTOR, PLAN};
use crate::common::{Project, wait_until};

fn project() -> Project {
    let project = Project::new();
    project
        .write(".planning/phases/01-a/01-01-PLAN.md", PLAN)
        .write(".planning/phases/01-a/01-02-PLAN.md", PLAN)
        .commit();
    project
}

#[test]
fn no_plan_starts_while_the_pause_file_exists_and_it_is_never_committed() {
    let project = project();
    let agent = format!("{EXECUTOR}; [ $WF_PHASE = 01-02 ] || touch .planning/.pause");
    let running = project.start(&["ralph", "--agent-cmd", &agent]);
    wait_until("the pause", || project.wf(&["logs"]).text().contains("Paused while .planning/.pause exists"));
    assert_eq!((project.notes("calls"), project.committed_phases()), (vec!["01-01".into()], vec!["01-01".into()]));
    project.sh("rm .planning/.pause");
    running.wait().code(0);
    assert_eq!(project.committed_phases(), ["01-01", "01-02"]);
    assert_eq!(project.sh("git status --short; git log --oneline -- .planning/.pause"), "");
}

#[test]
fn a_slow_agent_gets_a_notice_and_only_a_limit_that_was_asked_for() {
    let project = project();
    let agent = format!("until wf logs | grep -q 'still running'; do sleep 0.05; done; {EXECUTOR}");
    let limits = ["--set", "agent.notice_after=0.05", "--set", "agent.timeout=0.01"];
    project.wf(&[&["ralph", "--start-from", "01-02", "--agent-cmd", &agent], &limits[..]].concat()).code(0);
    project.wf(&["ralph", "--agent-cmd", "sleep 60", "--timeout", "0.05"]).code(3).says("Plan 01-01 failed");
}
