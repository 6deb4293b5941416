use crate::common::{Project, WORKER, phase, plan, plan_of};

const ONE_TRY: [&str; 4] = ["--set", "build.attempts=1", "--max-iterations", "1"];

#[test]
fn what_a_parked_phase_ignored_is_not_committed_by_the_next() {
    let project = Project::with_plan(&plan_of([phase(1, "dependencies: []"), phase(2, "dependencies: []")]));
    let scaffold = "printf 'modules/\\n.env\\n' > .gitignore; mkdir modules; touch modules/x .env; exit 1";
    project.build(&format!("[ $WF_PHASE.$WF_ATTEMPT = 1.1 ] && {{ {scaffold}; }}; {WORKER}"), &ONE_TRY).code(1);
    project.wf(&["resume"]).code(0);
    let files = project.sh("git status --short; git log --format= --name-only | sort -u | xargs");
    assert_eq!(files, ".gitignore README phase-1.txt phase-2.txt plan.md");
    assert!(project.exists(".env") && project.exists("modules/x"));
}

#[test]
fn a_persons_ignored_file_is_safe_when_an_agent_drops_the_rule() {
    for (status, code) in [(1, 1), (0, 0)] {
        let project = Project::with_plan(&plan(1));
        project.write(".gitignore", ".env\n").commit().write(".env", "secret");
        project
            .build(&format!("echo target > .gitignore; exit {status}"), &ONE_TRY)
            .code(code)
            .says("no longer ignored");
        assert_eq!(
            (project.read(".env").as_str(), project.sh("git log --all --format=%s -- .env").as_str()),
            ("secret", "")
        );
    }
}

#[test]
fn commits_stay_on_the_branch_wherever_the_agent_goes() {
    for wander in
        ["git checkout -q --detach", "git checkout -qb other-$WF_PHASE", "[ $WF_PHASE = 1 ] && git checkout -q main"]
    {
        let project = Project::with_plan(&plan(2));
        project.build(&format!("{wander}; {WORKER}"), &["--branch", "night"]).code(0);
        assert_eq!(
            project.sh("git branch --show-current; git rev-list --count main; git rev-list --count night"),
            "night\n1\n3"
        );
    }
}

#[test]
fn a_resume_on_another_branch_or_a_start_inside_a_rebase_is_refused() {
    let project = Project::with_plan(&plan(2));
    project.build(&format!("{WORKER}; wf pause"), &[]).code(3);
    project.sh("git checkout -qb older HEAD~");
    project.wf(&["resume"]).code(2).says("git checkout main");
    project.sh("git checkout -q main; git rebase --exec false HEAD~ || true");
    project.build(WORKER, &["--restart"]).code(2).says("middle of a rebase");
}

#[test]
fn changes_inside_a_submodule_must_be_committed_there() {
    let project = Project::with_plan(&plan(1));
    project
        .sh("git init -q lib; touch lib/a; git -C lib add a; git -C lib commit -qm a; git add lib; git commit -qm lib");
    let agent = "if [ $WF_ATTEMPT = 1 ]; then echo b > lib/a; else git -C lib commit -qam b; fi";
    assert_eq!(project.build(agent, &[]).code(0).says("submodule lib").phases(), "1:unverified:2");
    assert_eq!(project.sh("git status --short"), "");
}

#[test]
fn edits_after_a_kill_inside_the_commit_are_named_and_checked() {
    let project = Project::with_plan(&plan_of([phase(1, "**Verify**: `grep -q good work`")]));
    project.executable(".git/hooks/pre-commit", "[ -e ../waiting ] || { echo $PPID > ../waiting; sleep 600; }");
    let run = project.start(&["build", "plan.md", "--agent-cmd", "echo good > work"]);
    project.wait_for_notes("waiting");
    run.signal(rustix::process::Signal::INT);
    run.wait().code(130);
    project.sh("echo broken > work; touch -d tomorrow work");
    let output = project.wf(&["resume", "--json"]).code(0).says("taken as part of phase 1: work");
    assert_eq!((output.phases().as_str(), project.sh("git show HEAD:work").as_str()), ("1:verified:2", "good"));
}
