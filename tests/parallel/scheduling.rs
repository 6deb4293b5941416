use super::{WAITS, assert_tidy, graph};
use crate::common::{Project, WORKER, ids, phase, plan_of};

#[test]
fn a_phase_starts_when_its_own_dependencies_are_accepted_not_when_a_wave_ends() {
    let project = graph(&["", "", "2", "1, 3"]);
    let agent = format!(
        "{WAITS}; [ $WF_PHASE = 1 ] && merged 3; ls | xargs > $SCRATCH/saw-$WF_PHASE; pwd >> $SCRATCH/dirs; {WORKER}"
    );
    project.build(&agent, &["--jobs", "2"]).code(0).never_warns();
    assert_eq!(project.committed_phases(), ["2", "3", "1", "4"]);
    assert_eq!(project.notes("saw-4"), ["README phase-1.txt phase-2.txt phase-3.txt plan.md"]);
    assert!(project.notes("dirs").iter().all(|dir| !dir.starts_with(project.root.to_str().unwrap())));
    assert_eq!(project.read("plan.md").matches("[COMPLETE]").count(), 5);
    assert_tidy(&project);
}

#[test]
fn the_longest_chain_goes_first_and_the_dry_run_shows_it() {
    let project = graph(&["", "", "", "3", "4"]);
    let dry = project.wf(&["build", "plan.md", "--jobs", "2", "--dry-run", "--json"]).code(0);
    let result = dry.says("round 1  Phase 3").says("Critical path: 3 -> 4 -> 5").result();
    assert_eq!(result["critical_path"], serde_json::json!(["3", "4", "5"]));
    project.build(&format!("{WAITS}; case $WF_PHASE in 1|2) meet 3;; esac; {WORKER}"), &["--jobs", "2"]).code(0);
}

#[test]
fn iterations_count_as_they_do_with_one_job() {
    let project = graph(&[""; 22]);
    project.build(WORKER, &["--jobs", "4", "--max-iterations", "2"]).code(1).reason("max_iterations");
    assert_eq!(project.committed_phases().len(), 20);
    assert_tidy(&project);
    assert_eq!(project.wf(&["resume", "--json"]).code(0).result()["iterations"], 3);
}

#[test]
fn each_lane_has_its_own_conversation_and_is_set_up_once() {
    let project = graph(&["", "", "1, 2"]);
    let hook = "function(dir) wf.exec({ 'sh', '-c', 'echo >> $SCRATCH/setups; touch installed' }, { cwd = dir }) end";
    project.write("../home/.config/wf/config.lua", format!("return {{ hooks = {{ setup_worktree = {hook} }} }}"));
    project.fake_claude(&format!("{WAITS}; meet 1; meet 2; test -e installed && touch p$WF_PHASE; say \"$done\""));
    project.wf(&["build", "plan.md", "--jobs", "2"]).code(0);
    assert_eq!(project.notes("setups").len(), 2);
    assert_eq!(std::collections::BTreeSet::from_iter(project.notes("conversations")).len(), 2);
    assert_eq!(project.sh("git ls-files | xargs"), "README p1 p2 p3 plan.md");
}

#[test]
fn a_blocked_phase_comes_back_with_its_work_and_its_answer() {
    let project = graph(&["", ""]);
    let ask = "touch half; echo 'Which? <phase-status>blocked</phase-status>'";
    let agent = format!("if [ $WF_PHASE.$WF_ATTEMPT = 1.1 ]; then {ask}; else {WORKER}; fi");
    assert_eq!(project.build(&agent, &["--jobs", "2"]).code(3).phases(), "1:blocked:1 2:unverified:1");
    project.wf(&["answer", "that"]).code(0);
    assert!(project.exists("half"));
    assert_tidy(&project);
}

#[test]
fn an_uncommitted_plan_works_and_no_commits_does_not() {
    let project = Project::new();
    project.write("plan.md", plan_of((1..=2).map(|id| phase(id, ""))));
    project.build(WORKER, &["--jobs", "2", "--no-commit"]).code(2).says("--jobs needs commits");
    project.build(&format!("test -f \"$WF_PLAN\" && {{ {WORKER}; }}"), &["--jobs", "2"]).code(0);
    assert_eq!(project.committed_phases(), ids(2));
    assert_tidy(&project);
}
