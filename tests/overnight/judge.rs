use crate::common::{Project, WORKER, phase, plan, plan_of};

const WEAKEN: &str = "sed 's/test -f wanted/true/' plan.md > ../weak && cp ../weak plan.md; date +%N > work";

fn guarded() -> Project {
    Project::with_plan(&plan_of([phase(1, "**Verify**: `test -f wanted`")]))
}

#[test]
fn an_agents_edit_to_a_check_waits_for_a_person_across_resumes_and_new_runs() {
    let project = guarded();
    project.build(WEAKEN, &[]).code(1).says("Verify of phase 1").says("--accept-checks");
    assert!(project.read("plan.md").contains("`true`"));
    project.wf(&["resume"]).code(1).says("test -f wanted");
    project.build(WEAKEN, &["--restart"]).code(1).says("--accept-checks");
    assert_eq!(project.wf(&["resume", "--accept-checks", "--json"]).code(0).phases(), "1:verified:7");
}

#[test]
fn an_edit_to_a_check_is_caught_after_a_kill_too() {
    for next in [&["resume"][..], &["build", "plan.md", "--restart", "--allow-dirty"]] {
        let project = guarded();
        let run =
            project.start(&["build", "plan.md", "--agent-cmd", &format!("{WEAKEN}; echo > ../waiting; sleep 600")]);
        project.wait_for_notes("waiting");
        drop(run);
        project.wf(&[next, &["--agent-cmd", WORKER]].concat()).code(1).says("--accept-checks");
    }
}

#[test]
fn a_persons_edit_to_a_check_needs_no_confirmation() {
    let project = guarded();
    project.build(WORKER, &[]).code(1);
    project.sh(WEAKEN.split(';').next().unwrap());
    project.wf(&["resume"]).code(0).never_says("--accept-checks");
}

#[test]
fn deleting_the_projects_checks_changes_nothing() {
    let project = Project::with_plan(&format!("## Validation Commands\n\n- `test -f README`\n\n{}", plan(1)));
    project.write("../without.md", plan(1));
    project.build("cp ../without.md plan.md; rm -f README", &[]).code(1).says("Validation Commands");
}

#[test]
fn an_agents_edit_to_the_settings_takes_no_effect_until_it_is_confirmed() {
    let edit = "echo 'return {}' > .wf/config.lua; rm -f README; wf trust";
    for (agent, killed) in [(edit.to_owned(), false), (format!("{edit}; echo > ../waiting; sleep 600"), true)] {
        let project = Project::with_plan(&plan(1)).env("WF_TRUST", "1");
        project.write(".wf/config.lua", "return { checks = { 'test -f README' } }").commit();
        let run = project.start(&[
            "build",
            "plan.md",
            "--agent-cmd",
            &format!("{agent}; wf pause; echo 'Hm? <phase-status>blocked</phase-status>'"),
        ]);
        if killed {
            project.wait_for_notes("waiting");
            drop(run);
        } else {
            run.wait().code(3).says(".wf/config.lua changed during the run");
        }
        project.wf(&["resume", "--json"]).code(3).reason("needs_input").says(".wf/config.lua").says("wf trust");
        project.build(WORKER, &["--restart"]).code(2).says("wf trust");
        project.wf(&["trust"]).code(0).says("Confirmed the change to .wf/config.lua");
        project.wf(&["resume", "--agent-cmd", WORKER]).never_says("wf trust");
    }
}

#[test]
fn a_run_keeps_the_scripts_that_it_started_with() {
    let project = Project::with_plan(&plan(2));
    project.sh(&format!("cp -r {}/scripts ..", env!("CARGO_MANIFEST_DIR")));
    let agent = format!("echo 'error(1)' | tee ../scripts/lib/context.lua > ../scripts/lib/agents/shell.lua; {WORKER}");
    let args = ["run", "../scripts/workflows/build.lua", "plan.md", "--agent-cmd", &agent];
    project.wf(&args).code(0).says("context.lua changed during the run");
    project.wf(&args).code(2).says("changed while an agent was working");
    project.sh(&format!("cp -r {}/scripts ..", env!("CARGO_MANIFEST_DIR")));
    project.wf(&args).code(0);
}

#[test]
fn a_persons_edit_after_a_kill_needs_no_confirmation() {
    let project = Project::new();
    let flow = |program: &str| format!("return {{ run = function() wf.exec({{ 'sh', '-c', '{program}' }}) end }}");
    let run = project.write("flow.lua", flow("echo $PPID > ../guard; sleep 600")).start(&["run", "flow.lua"]);
    let guard = project.wait_for_notes("guard").remove(0);
    drop(run);
    crate::common::wait_until("the guard to end", || !crate::common::is_alive(&guard));
    // File times are coarse, so the edit is repeated until it is clearly the later.
    crate::common::wait_until("the edit to count as later", || {
        project.write("flow.lua", flow("true")).wf(&["resume", "--dry-run"]).status == Some(0)
    });
    project.wf(&["resume"]).code(0);
}

#[test]
fn deleted_tasks_and_changed_tests_are_in_the_summary() {
    let project = Project::with_plan(&plan(2));
    project.write("tests/old_test.py", "assert x").write("check.sh", "true").commit();
    let agent = format!(
        "grep -v 'Write part 2' plan.md > ../less; cp ../less plan.md; echo pass | tee tests/old_test.py tests/new_test.py; echo : > check.sh; {WORKER}"
    );
    project.build(&agent, &["--check", "sh check.sh"]).code(0);
    let status = project.wf(&["status"]).says("tasks of phase 2 were deleted from the plan or reworded: Write part 2");
    status.says("phase 1 changed tests or checks: check.sh, tests/old_test.py\n");
}

#[test]
fn an_agent_cannot_skip_its_own_phase() {
    let project = Project::with_plan(&plan(1));
    project.write("../edited.md", plan(1).replace("Part 1 [NOT STARTED]", "Part 1 [SKIPPED]"));
    project.build("cp ../edited.md plan.md", &[]).code(1).reason("stuck");
    assert_eq!(project.read("plan.md"), plan(1));
}

#[test]
fn a_new_number_does_not_free_a_phase_from_its_check() {
    let project = Project::with_plan(&plan_of([phase(1, ""), phase(2, "**Verify**: `test -f wanted`")]));
    project.write("../edited.md", plan_of([phase(1, ""), phase(3, "**Verify**: `true`")]));
    let agent = format!("[ $WF_PHASE = 1 ] && cp ../edited.md plan.md; {WORKER}");
    project.build(&agent, &[]).code(1).says("Verify of phase 3").says("test -f wanted");
}
