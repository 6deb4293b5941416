use crate::common::{Output, Project, WORKER, plan, wait_until};

const ONE_TRY: [&str; 4] = ["--set", "build.attempts=1", "--max-iterations", "1"];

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
fn an_old_commit_that_is_pulled_after_a_kill_stays_on_the_branch() {
    let project = Project::with_plan(&plan(1));
    project.sh("git checkout -qb up; GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --allow-empty -m theirs; git checkout -q main");
    let run = project.start(&["build", "plan.md", "--agent-cmd", "echo > ../waiting; sleep 600"]);
    project.wait_for_notes("waiting");
    drop(run);
    let ledger = project.run_dir().join("../../children.jsonl");
    wait_until("the agent's end", || project.read(&ledger).trim_end().ends_with(r#""ended":true}"#));
    project.sh("git merge -q --ff-only up");
    project.wf(&["resume", "--agent-cmd", "touch half; false"]).code(1);
    assert_eq!(project.sh("git log -1 --format=%s"), "theirs");
    project.build(WORKER, &[]).code(0).says("an earlier run's work on it stays at refs/wf/");
}

#[test]
fn a_file_of_the_users_that_an_agent_wipes_can_be_had_back() {
    let project = Project::with_plan(&plan(1));
    project.write("draft", "unsaved thoughts");
    let output = project.build("rm draft; touch work", &["--allow-dirty"]).code(3).text();
    let copy = output.split("your version of draft is kept in ").nth(1).unwrap().lines().next().unwrap();
    assert_eq!(project.read(copy), "unsaved thoughts");
}

#[test]
fn a_build_or_a_resume_from_above_the_repository_is_refused() {
    let project = Project::with_plan(&plan(1));
    let checkpoint = project.build("false", &[]).code(1).result()["checkpoint"].take();
    let from_above = |args: &[&str]| {
        Output::from(project.command("wf").current_dir(&project.scratch).args(args).output().unwrap()).code(2)
    };
    from_above(&["resume", checkpoint.as_str().unwrap()]).says("a run of another project");
    let plan = project.root.join("plan.md");
    from_above(&["build", plan.to_str().unwrap(), "--agent-cmd", "touch work"]).says("started outside it");
}
