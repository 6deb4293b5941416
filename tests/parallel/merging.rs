use super::{WAITS, assert_tidy, graph};
use crate::common::{WORKER, ids};

/// Phase 2 starts beside phase 1 and finishes after it has been merged.
fn racing(first: &str, second: &str) -> String {
    format!("{WAITS}; if [ $WF_PHASE = 1 ]; then meet 2; {first}; else merged 1; {second}; fi")
}

#[test]
fn a_conflict_goes_back_to_the_agent_on_top_of_the_new_tree() {
    let project = graph(&["", ""]);
    let second =
        "if [ $WF_ATTEMPT = 1 ]; then echo two > README; else cat - README > $SCRATCH/seen; echo both > README; fi";
    let output = project.build(&racing("echo one > README", second), &["--jobs", "2"]).code(0);
    assert_eq!(
        (output.phases().as_str(), project.read("README").as_str()),
        ("1:unverified:1 2:unverified:2", "both\n")
    );
    let seen = project.read("../seen");
    assert!(seen.contains("Resolve the conflicts in: README") && seen.contains("one\n=======\ntwo"));
    assert_tidy(&project);
}

#[test]
fn work_that_cannot_merge_keeps_a_ref_and_the_phase_is_not_done() {
    let project = graph(&["", ""]);
    let agent = racing("echo one > README", "[ $WF_ATTEMPT = 1 ] && echo two > README; touch more");
    let output = project.build(&agent, &["--jobs", "2"]).code(1).says("its work is at refs/wf/");
    assert!(output.phases().starts_with("1:unverified:1 2:failed"));
    assert_eq!((project.read("README").as_str(), project.committed_phases()), ("one\n", ids(1)));
    assert!(project.sh("git show $(git for-each-ref --format='%(refname)' refs/wf):README").contains("two"));
    assert_eq!(project.sh("git worktree list | wc -l"), "1");
}

#[test]
fn a_check_that_fails_only_after_merging_is_caught() {
    let project = graph(&["", ""]);
    let agent = racing("touch a", "if [ $WF_ATTEMPT = 1 ]; then touch b; else mv b c; fi");
    let output = project.build(&agent, &["--jobs", "2", "--check", "! ls a b"]).code(0).says("after merging");
    assert_eq!(output.phases(), "1:verified:1 2:verified:2");
    assert_eq!(project.sh("git log --format= --name-only | sort -u | xargs"), "README a c plan.md");
}

#[test]
fn the_agents_commits_are_kept_and_its_marks_in_the_plan_are_not() {
    let project = graph(&["", "", "1, 2"]);
    let work = format!(
        r#"sed 's/\[ \]/[x]/; s/NOT STARTED/SKIPPED/' plan.md > p && mv p plan.md; {WORKER}; git add -A; git commit -qm "own $WF_PHASE""#
    );
    project.build(&racing(&work, &work), &["--jobs", "2"]).code(0);
    assert_eq!(
        project.sh("git log --reverse --format=%s | xargs"),
        "start own 1 Phase 1: Part 1 own 2 Phase 2: Part 2 own 3 Phase 3: Part 3"
    );
    assert!(!project.read("plan.md").contains("SKIPPED"));
    assert_tidy(&project);
}

#[test]
fn a_persons_edits_in_the_checkout_are_neither_committed_nor_overwritten() {
    let project = graph(&["", "1"]);
    let agent = format!(
        "if [ $WF_PHASE = 1 ]; then echo mine > $SCRATCH/project/README; {WORKER}; else echo theirs > README; fi"
    );
    let output = project.build(&agent, &["--jobs", "2"]).code(3).says("touched README").says("refs/wf/");
    assert_eq!(output.phases(), "1:unverified:1 2:pending:1");
    assert_eq!(project.sh("cat README; git show HEAD:README"), "mine\nA project.");
    project.sh("git checkout README");
    project.wf(&["resume"]).code(0);
    assert_eq!(project.read("README"), "theirs\n");
}

#[test]
fn a_hook_that_refuses_the_commit_leaves_the_checkout_clean() {
    let project = graph(&[""]);
    project.executable(".git/hooks/pre-commit", "test ! -e bad");
    let agent = format!(
        "ls $SCRATCH/project | xargs > $SCRATCH/checkout; {WORKER}; if [ $WF_ATTEMPT = 1 ]; then touch bad; else rm bad; fi"
    );
    assert_eq!(project.build(&agent, &["--jobs", "2"]).code(0).phases(), "1:unverified:2");
    assert_eq!(project.notes("checkout"), ["README plan.md"]);
    assert_tidy(&project);
}

#[test]
fn landing_never_overwrites_an_ignored_file_or_an_untracked_directory() {
    for (mine, agent) in [
        ("local", "echo x > local; git add -f local"),
        ("out/notes", "echo x > out"),
        ("local", "mkdir local; touch local/x; git add -f local"),
    ] {
        let project = graph(&[""]);
        project.write(".gitignore", "local\n").commit().write(mine, "mine");
        project.build(agent, &["--jobs", "2", "--allow-dirty"]).code(3).says(&format!("touched {mine}"));
        assert_eq!(project.read(mine), "mine");
    }
}

#[test]
fn what_the_checks_write_is_no_conflict() {
    let project = graph(&["", ""]);
    let output = project.build(&racing(WORKER, WORKER), &["--jobs", "2", "--check", "date +%N > coverage"]);
    assert_eq!(output.code(0).phases(), "1:verified:1 2:verified:1");
}
