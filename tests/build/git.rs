use crate::common::{Project, WORKER, ids, phase, plan, plan_of};

fn independent(count: usize) -> String {
    plan_of((1..=count).map(|id| phase(id, "dependencies: []")))
}

#[test]
fn each_phase_is_one_commit_on_top_of_the_agents_own() {
    let project = Project::with_plan(&plan(2));
    let output = project.build(&format!("{WORKER}; git add -A; git commit -qm mine"), &["--branch", "night"]).code(0);
    assert_eq!(
        project.sh("git log --format=%s main..night | xargs -d '\n' printf '%s;'"),
        "Phase 2: Part 2;mine;Phase 1: Part 1;mine;"
    );
    assert_eq!(output.result()["phases"][1]["commit"], project.sh("git rev-parse HEAD"));
    assert_eq!(output.json()["run_id"], project.sh("git log -1 --format='%(trailers:key=Wf-Run,valueonly)'"));
}

#[test]
fn a_new_ref_is_evidence_only_for_the_phase_that_made_it() {
    let output = Project::with_plan(&plan(2)).build("git tag v1 || true", &[]).code(1);
    assert_eq!(output.phases(), "1:unverified:1 2:failed:9");
}

#[test]
fn a_failed_phases_work_is_parked_and_comes_back() {
    let project = Project::with_plan(&independent(2));
    let agent = format!(
        "ls > ../saw-$WF_PHASE-$WF_ATTEMPT
        case $WF_PHASE.$WF_ATTEMPT in
          1.1) echo a > a; git add a; git commit -qm 'my own'; echo b > b; rm README; echo Note. >> plan.md; exit 1;;
          1.[23]) exit 1;;
          *) {WORKER};;
        esac"
    );
    assert_eq!(project.build(&agent, &[]).code(0).says("parked at refs/wf/").phases(), "1:unverified:4 2:unverified:1");
    assert_eq!(project.notes("saw-2-1"), ["README", "plan.md"]);
    assert_eq!(project.notes("saw-1-4"), ["a", "b", "phase-2.txt", "plan.md"]);
    assert_eq!(project.sh("git log --format=%s"), "Phase 1: Part 1\nmy own\nPhase 2: Part 2\nstart");
    assert!(project.read("plan.md").ends_with("Note.\n"));
    assert_eq!(project.sh("git status --short; git for-each-ref refs/wf"), "");
}

#[test]
fn a_stuck_run_keeps_its_work_under_a_ref_for_the_resume() {
    let project = Project::with_plan(&plan(1));
    project.build("echo half > work; exit 1", &[]).code(1).says("its work is at refs/wf/");
    assert_eq!(
        project.sh("git status --short; git show $(git for-each-ref --format='%(refname)' refs/wf):work"),
        "half"
    );
    project.wf(&["resume", "--agent-cmd", "echo whole >> work"]).code(0);
    assert_eq!(project.sh("git show HEAD:work"), "half\nwhole");
}

#[test]
fn uncommitted_changes_are_refused_or_left_alone() {
    let project = Project::with_plan(&independent(2));
    project.sh(
        "echo mine >> README; echo staged > staged; git add staged; echo new > 'my notes'; echo Edited. >> plan.md",
    );
    project.build(WORKER, &[]).code(2).says("README, my notes, staged").says("--allow-dirty");
    let agent = format!("{WORKER}; [ $WF_PHASE = 2 ] || [ $WF_ATTEMPT = 4 ]");
    project.build(&agent, &["--allow-dirty"]).code(0);
    assert_eq!(project.sh("echo .; git status --short"), ".\n M README\nA  staged\n?? \"my notes\"");
    assert_eq!(project.sh("git diff --name-only HEAD~2 HEAD | xargs"), "phase-1.txt phase-2.txt plan.md");
}

#[test]
fn without_commits_a_failed_phase_ends_the_iteration() {
    let outside = Project::without_git();
    outside.write("plan.md", independent(3));
    for (project, args) in [(outside, &[][..]), (Project::with_plan(&independent(3)), &["--no-commit"][..])] {
        let output = project.build(&format!("[ $WF_PHASE = 2 ] || {{ {WORKER}; }}"), args).code(1).reason("stuck");
        assert_eq!(output.phases(), "1:unverified:1 2:failed:9 3:pending:0");
        assert_eq!(project.sh("git rev-list --count --branches 2>/dev/null || echo 1"), "1");
        project.wf(&["resume", "--agent-cmd", WORKER]).code(0);
        assert_eq!(project.notes("calls"), ids(3));
    }
}

#[test]
fn a_repository_with_no_commit_and_plans_that_git_does_not_hold() {
    let unborn = Project::without_git();
    unborn.write("plan.md", plan(1)).sh("git init -q");
    unborn.build(WORKER, &[]).code(0);
    assert_eq!(unborn.committed_phases(), ["1"]);

    for path in ["specs/plan.md", "../elsewhere/plan.md"] {
        let project = Project::new();
        project.write(".gitignore", "specs/\n").commit().write(path, independent(2));
        project
            .wf(&["build", path, "--agent-cmd", &format!("{WORKER}; [ $WF_PHASE = 2 ] || [ $WF_ATTEMPT = 4 ]")])
            .code(0);
        assert_eq!(
            (project.committed_phases(), project.read(path).matches("[COMPLETE]").count()),
            (vec!["2".into(), "1".into()], 3)
        );
    }
}
