//! One public library of the release in `.wf/lib/`, under the bundled build.

use super::rig::{assert_landed, eject, planned_project};

#[track_caller]
fn assert_builds_with(path: &str, jobs: &str) {
    let project = planned_project();
    let path = format!("lib/{path}.lua");
    eject(&project, &path);
    project
        .write(&format!(".wf/{path}"), format!("wf.log('the copy is in use') {}", project.read(format!(".wf/{path}"))));
    let output = project.build("agent", &["--check", "check", "--jobs", jobs]).code(0).says("the copy is in use");
    assert_eq!(output.phases(), "1:verified:1 2:verified:1 3:verified:1");
    assert_landed(&project, &["1", "2", "3"], "");
}

#[test]
fn a_copy_of_settings_is_known_without_its_first_comment() {
    for (file, setting) in [
        ("agent/settings", "agent.backoff"),
        ("build/settings", "build.attempts"),
        ("cycle/settings", "failures.backoff"),
        ("ralph/settings", "ralph.attempts"),
    ] {
        let project = planned_project();
        let path = format!("lib/{file}.lua");
        eject(&project, &path);
        let released = project.read(format!(".wf/{path}"));
        let body = released.split_once('\n').unwrap().1;
        let edited = body.replace("backoff = 5", "backoff = 7").replace("attempts = 3", "attempts = 7");
        project.write(&format!(".wf/{path}"), edited);
        let output = project.wf(&["config", setting, "--json"]).code(0).never_says("has no effect");
        assert_eq!(output.json()[0]["value"].as_f64(), Some(7.0), "{file}");
    }
}

macro_rules! libraries {
    ($($name:ident: $path:literal, jobs $jobs:literal;)*) => {$(
        #[test]
        fn $name() {
            for jobs in $jobs.split(' ') {
                assert_builds_with($path, jobs);
            }
        }
    )*};
}

libraries! {
    agent: "agent/init", jobs "1 2";
    agents_command: "agents/command", jobs "1";
    checks: "checks", jobs "1 2";
    context: "context", jobs "1";
    git: "git", jobs "1 2";
    hooks: "hooks", jobs "1 2";
    list: "list", jobs "1 2";
    machine: "machine", jobs "1";
    plan: "plan/init", jobs "1 2";
    plan_dialects_phases: "plan/dialects/phases", jobs "1";
    prompts: "prompts", jobs "1";
}
