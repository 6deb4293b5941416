//! `wf test --from-run`.

use crate::common::{Project, WORKER, plan};

fn last_run(project: &Project) -> String {
    project.wf(&["status", "--json"]).json()["run_id"].as_str().unwrap().to_owned()
}

/// Writes and runs the test of the last run, and returns its path.
fn replay(project: &Project) -> String {
    let report = project.wf(&["test", "--from-run", &last_run(project), "--json"]).code(0).json();
    report["tests"][0]["file"].as_str().unwrap().to_owned()
}

/// Adds assertions to the end of a test, and runs it.
fn also(project: &Project, test: &str, assertions: &str) {
    let text = project.read(test);
    project.write(test, format!("{}{assertions}\nend)\n", text.strip_suffix("end)\n").unwrap()));
    project.wf(&["test"]).code(0);
}

#[test]
fn a_build_replays_offline_and_notices_an_edit_to_the_scripts() {
    let project = Project::new().env("SECRET_TOKEN", "hunter2");
    project.write("plan.md", plan(2)).fake_claude(
        r#"case $WF_PHASE$WF_ATTEMPT in
             11) touch broken;;
             12) rm broken README; mkdir 'a b'; printf '\0\377' > 'a b/-data'; echo : > tool; chmod +x tool; ln -s tool link;;
             21) echo own > own; git add own; git commit -qm 'Its own commit'; echo rest > rest;;
           esac
           cost=0.$turn; say "$done""#,
    );
    let check = r#"echo >> "$SCRATCH/checks"; test ! -e broken"#;
    assert_eq!(
        project.wf(&["build", "plan.md", "--check", check, "--json"]).code(0).phases(),
        "1:verified:2 2:verified:1"
    );
    let (calls, checks) = (project.notes("argv"), project.notes("checks"));
    let before = project.sh("git rev-parse HEAD; git ls-tree -r HEAD");

    let test = replay(&project);
    let tree = project.sh("git ls-tree -r HEAD");
    also(
        &project,
        &test,
        &format!("t.equal(t.sh('git ls-tree -r HEAD'), [[{tree}]]) t.contains(t.sh('git log'), 'Its own commit')"),
    );
    assert_eq!((project.notes("argv"), project.notes("checks")), (calls, checks));
    assert_eq!(project.sh("git rev-parse HEAD; git ls-tree -r HEAD"), before);
    assert_eq!(project.sh("grep -rl hunter2 ../state .wf || true"), "");

    project.write(".wf/config.lua", "return { context = { window = 40000 } }");
    let again = project.wf(&["test", "--from-run", &last_run(&project)]).code(1).says("is kept");
    again.says("at result.iterations: expected 1, got 2");
}

#[test]
fn answers_resumes_and_the_edited_script_are_used() {
    let project = Project::new();
    let flow = r#"return { args = { { "note", type = "path" }, { "--go", type = "flag" } }, run = function(args)
        local said = wf.step("say", function() return wf.exec({ "sh", "-c", "echo $SCRATCH | wc -c" }).stdout end)
        local answer = wf.ask("Which?")
        if not args.go then wf.pause() end
        return { said = said, ["end"] = answer, note = wf.fs.read(args.note), dir = wf.run.dir }
    end }"#;
    project.write("flow.lua", flow).write("note", "a\x001 \"é\"\n");
    project.wf(&["run", "flow.lua", project.root.join("note").to_str().unwrap()]).code(3);
    project.wf(&["answer", "--", "-that\\one"]).code(3);
    project.wf(&["resume", "--go"]).code(0);
    project.write("note", "since changed");
    replay(&project);

    project.write("flow.lua", flow.replace("said = said", "said = 'edited'"));
    project.wf(&["test"]).code(1).says("got \"edited\"");
    project.write(
        "flow.lua",
        flow.replace("local answer", "wf.exec({ 'sh', '-c', 'echo $SCRATCH | wc -c' }) local answer"),
    );
    project.wf(&["test"]).code(1).says("the recorded run made no such call");
}

#[test]
fn a_build_replays_beside_the_uncommitted_files_that_an_earlier_workflow_wrote() {
    let project = Project::with_plan(&plan(1));
    project.write("research.md", "Notes").lua("require('build.checkout').note_written({ 'research.md' })").code(0);
    project.sh("git add -A . ':!research.md' && git commit -qm Script --allow-empty");
    project.build(WORKER, &[]).code(0);
    also(&project, &replay(&project), "t.equal(t.sh('git show HEAD:research.md'), 'Notes')");
}

#[test]
fn parallel_phases_and_a_call_that_timed_out_replay() {
    let independent = |id| crate::common::phase(id, "dependencies: []");
    let project = Project::with_plan(&crate::common::plan_of([1, 2, 3].map(independent)));
    let agent = format!(r#"[ "$WF_PHASE$WF_ATTEMPT" != 21 ] || sleep 600; {WORKER}"#);
    project.build(&agent, &["--jobs", "2", "--timeout", "3s"]).code(0);
    also(&project, &replay(&project), "t.contains(run.output, 'timed out after 3s')");
}

#[test]
fn an_interrupted_run_replays_and_so_does_its_resume() {
    let project = Project::with_plan(&plan(2));
    let agent =
        format!(r#"if [ "$WF_PHASE" = 2 ] && [ ! -e half ]; then touch half; wf stop & sleep 600; fi; {WORKER}"#);
    project.build(&agent, &[]).code(130);
    replay(&project);

    project.sh("rm -r .wf");
    project.wf(&["resume"]).code(0);
    also(&project, &replay(&project), "assert(wf.fs.exists('half'))");
}

#[test]
fn what_was_not_recorded_is_said() {
    let project = Project::with_plan(&plan(1));
    project.build(&format!("head -c 2000000 /dev/zero > large; {WORKER}"), &[]).code(0);
    project.wf(&["test", "--from-run", &last_run(&project)]).code(0).says("too large or too many to record: large");

    project.write("other.md", plan(1));
    project.wf(&["build", "other.md", "--agent-cmd", "touch x", "--set", "recording.files=false"]).code(0);
    assert!(!project.run_dir().join("files").exists());
    project.wf(&["test", "--from-run", &last_run(&project)]).code(1).says("files were not recorded");
}

#[test]
fn a_run_on_files_outside_the_project_is_refused() {
    let project = Project::new();
    project.write("../plans/plan.md", plan(1));
    project.wf(&["build", "../plans/plan.md", "--agent-cmd", WORKER]).code(0);
    project.wf(&["test", "--from-run", &last_run(&project)]).code(2).says("outside the project");
    project.wf(&["test", "--from-run", "nothing"]).code(2).says("has no run `nothing`");
    assert!(!project.exists(".wf"));
}

#[test]
fn notes_of_version_1_are_read_and_a_later_version_is_refused() {
    let project = Project::new();
    project.write("note", "kept\n").lua("wf.exec({ 'sh', '-c', 'deploy' })").code(0);
    let (path, notes) = (project.run_dir().join("commands.jsonl"), include_str!("fixtures/commands-v1.jsonl"));
    std::fs::write(&path, notes.replace("\"version\":1", "\"version\":2")).unwrap();
    project.wf(&["test", "--from-run"]).code(1).says("upgrade wf");

    std::fs::write(&path, format!("{notes}{{\"version\":1,\"beg")).unwrap();
    also(&project, &replay(&project), "t.equal(t.sh('test -x tool; test ! -e note; git show HEAD:tool'), 'kept')");
}

#[test]
fn a_command_that_never_ended_or_never_began_does_not_really_run_in_a_replay() {
    let project = Project::with_plan(&plan(1));
    let noted = |name: &str| format!("echo {name} >> {}/ran", project.scratch.display());
    let check = format!("{}; wf stop & sleep 600", noted("check"));
    project.build(&noted("agent"), &["--check", &check]).code(130);
    let test = replay(&project);

    project.write(&test, project.read(&test).replace("\"--check=", "\"--model="));
    project.wf(&["test"]).code(0);
    assert_eq!(project.notes("ran"), ["check"]);
}
