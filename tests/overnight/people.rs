use crate::common::{Project, WORKER, ids, phase, plan, plan_of};

fn asking() -> (Project, String) {
    let phases = [phase(1, "dependencies: []"), phase(2, "dependencies: [1]"), phase(3, "dependencies: []")];
    let question = "echo half > half; echo 'Which database? <phase-status>blocked</phase-status>'";
    let agent = format!("if [ $WF_PHASE = 1 ] && ! grep -q 'answer: postgres'; then {question}; else {WORKER}; fi");
    (Project::with_plan(&plan_of(phases)), agent)
}

#[test]
fn skipping_is_never_success_and_abort_interrupts() {
    let (project, agent) = asking();
    project.build(&agent, &[]).code(3);
    assert_eq!(project.wf(&["answer", "skip", "--json"]).code(3).phases(), "1:skipped:1 2:pending:0 3:unverified:1");
    project.wf(&["resume"]).code(3).says("Which database?");
    project.wf(&["answer", "abort"]).code(130);
    project.wf(&["resume"]).code(3).says("Which database?");
    project.wf(&["answer", "postgres"]).code(0);
}

#[test]
fn pause_waits_for_the_phase_and_stop_does_not() {
    let project = Project::with_plan(&plan(3));
    let agent = format!("echo > ../began-$WF_PHASE; until [ -e ../go-$WF_PHASE ]; do sleep 0.01; done; {WORKER}");
    let run = project.start(&["build", "plan.md", "--json", "--agent-cmd", &agent]);
    project.wait_for_notes("began-1");
    project.wf(&["pause"]).code(0);
    project.write("../go-1", "");
    assert_eq!(run.wait().code(3).phases(), "1:unverified:1 2:pending:0 3:pending:0");

    let run = project.start(&["resume", "--json"]);
    project.wait_for_notes("began-2");
    project.wf(&["stop"]).code(0);
    assert_eq!(run.wait().code(130).reason("user_abort").phases(), "1:unverified:1 2:pending:1 3:pending:0");
    project.wf(&["stop"]).code(2).says("not running");
    project.wf(&["resume", "--dry-run"]).code(0).says("2 of 3 phases to do").says("kept: 1\n").says("Phase 2: Part 2");
    assert_eq!(project.notes("calls"), ["1"]);
}

#[test]
fn edits_to_the_plan_during_a_run_are_kept_and_obeyed() {
    let project = Project::with_plan(&plan(2));
    project.write("../edited.md", plan(3).replace("Write part 2", "Write part 2\n\nUse tabs."));
    let agent = format!("cat > ../prompt-$WF_PHASE; [ $WF_PHASE = 1 ] && cp ../edited.md plan.md; {WORKER}");
    project.build(&agent, &[]).code(0).never_warns();
    assert_eq!(project.committed_phases(), ids(3));
    assert!(project.read("../prompt-2").contains("Use tabs.") && project.read("plan.md").contains("Use tabs."));
}

#[test]
fn while_a_run_is_stopped_the_persons_marks_and_commits_are_obeyed() {
    let project = Project::with_plan(&plan(4));
    project.build(&format!("{WORKER}; [ $WF_PHASE = 2 ] && wf pause; true"), &[]).code(3);
    let text = project
        .read("plan.md")
        .replace("Part 1 [COMPLETE]", "Part 1 [NOT STARTED]")
        .replace("Part 3 [NOT STARTED]", "Part 3 [COMPLETE]");
    project.write("plan.md", text).write("mine", "");
    project.wf(&["resume"]).code(2).says("uncommitted changes: mine");
    assert_eq!(project.wf(&["status", "--json"]).json()["status"], "paused");
    project.commit().wf(&["resume", "--agent-cmd", &format!("{WORKER}; echo again > phase-$WF_PHASE.txt")]).code(0);
    assert_eq!(project.notes("calls"), ["1", "2", "1", "4"]);
}

#[test]
fn parking_never_takes_back_a_persons_commit() {
    let project = Project::with_plan(&plan(1));
    project.build("echo half > half; echo 'Why? <phase-status>blocked</phase-status>'", &[]).code(3);
    project.sh("echo key > config; git add config; git commit -qm 'Add the key'; wf answer --no-resume go");
    project.wf(&["resume", "--agent-cmd", "false"]).code(1);
    assert_eq!(project.sh("git log -1 --format=%s; git status --short"), "Add the key");
}

#[test]
fn a_plan_that_an_edit_breaks_pauses_the_run() {
    let project = Project::with_plan(&plan(2));
    project.write("../broken.md", plan_of([phase(1, ""), phase(2, "dependencies: [7]")]));
    project.build(&format!("[ $WF_PHASE = 1 ] && cp ../broken.md plan.md; {WORKER}"), &[]).code(3).says("plan.md:11");
    project.write("plan.md", plan(2)).wf(&["resume"]).code(0);
    assert_eq!(project.notes("calls"), ids(2));
}
