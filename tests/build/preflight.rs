use crate::common::{Output, Project, WORKER, phase, plan, plan_of};

#[track_caller]
fn refused(project: &Project, output: Output, message: &str) {
    assert_eq!(output.code(2).says(message).says("hint").json()["run_id"], serde_json::Value::Null);
    assert_eq!(project.sh("git status --short; git branch --format='%(refname:short)'; wf runs --json"), "main\n[]");
    assert!(project.notes("calls").is_empty());
}

#[test]
fn a_plan_that_cannot_be_built_is_refused_with_its_file_and_line() {
    let cycle = plan_of([phase(1, "dependencies: [2]"), phase(2, "dependencies: [1]")]);
    let unknown = plan_of([phase(1, ""), phase(2, "dependencies: [9]")]);
    for (text, message) in [
        ("# Notes\n\nNothing to do.\n", "plan.md:1: found no phases"),
        (&cycle, "plan.md:6: the dependencies form a cycle: 1 -> 2 -> 1"),
        (&unknown, "plan.md:11: phase 2 depends on phase 9"),
    ] {
        let project = Project::with_plan(text);
        refused(&project, project.build(WORKER, &["--branch", "new"]), message);
    }
    let project = Project::new();
    refused(&project, project.build(WORKER, &[]), "plan.md: there is no such plan");
}

#[test]
fn a_missing_program_stops_the_run_before_it_starts() {
    let project = Project::with_plan(&plan(1));
    refused(&project, project.wf(&["build", "plan.md", "--json"]), "no agent is installed");
    refused(&project, project.wf(&["build", "plan.md", "--json", "--agent", "claude"]), "npm install");
    refused(&project, project.wf(&["build", "plan.md", "--json", "--agent", "clod"]), "no agent `clod`");
    refused(&project, project.build(WORKER, &["--check", "pytset -q"]), "needs `pytset`");
    refused(&project, project.build("clod -p", &[]), "needs `clod`");
    project.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    refused(&project, project.build(WORKER, &[]), "user.email");
}

#[test]
fn a_missing_library_or_function_stops_the_run_before_it_starts() {
    let project = Project::with_plan(&plan(1));
    project.sh(&format!("cp -r {}/scripts ..", env!("CARGO_MANIFEST_DIR")));
    let build = || project.wf(&["run", "../scripts/workflows/build.lua", "plan.md", "--agent-cmd", WORKER, "--json"]);
    let formula = project.read("../scripts/lib/context.lua");
    project
        .write("../scripts/lib/context.lua", formula.replace("function context.is_crowded", "function context.other"));
    refused(&project, build(), "context.lua has no function `is_crowded`");
    project.write("../scripts/lib/context.lua", format!("require('gone')\n{formula}"));
    refused(&project, build(), "there is no library `gone`");
}
