use super::source;
use crate::common::{Project, WORKER, plan};

#[test]
fn init_writes_settings_whose_examples_work_and_that_do_not_block_a_build() {
    let project = Project::with_plan(&plan(1));
    project.wf(&["init"]).code(0);
    assert_eq!(project.sh("git status --porcelain -uall"), "?? .luarc.json\n?? .wf/config.lua");
    project.sh(r#"sed -i -E 's/^  -- ([a-z]+ = |  |\})/  \1/; s/make test/true/' .wf/config.lua"#);
    assert!(project.sh("wf config").matches(".wf/config.lua").count() >= 7);
    project.build(WORKER, &[]).code(0).says("built Part 1");
    assert_eq!(project.sh("git status --porcelain -uall"), "?? .luarc.json\n?? .wf/config.lua");
}

#[test]
fn nothing_of_the_users_is_replaced() {
    let project = Project::new().env("WF_TRUST", "1");
    let mine = [".wf/config.lua", ".luarc.json", ".wf/workflows/a_test.lua", ".wf/lib/context.lua"];
    for path in mine {
        project.write(path, "-- mine");
    }
    project.wf(&["init"]).code(0).says("add to it").says(".wf/editor");
    project.wf(&["new", "a"]).code(2).says("a_test.lua is there already");
    project.wf(&["eject", "context"]).code(2).says("there already");
    assert!(mine.iter().all(|path| project.read(path) == "-- mine") && !project.exists(".wf/workflows/a.lua"));

    project.sh("rm -rf .wf/editor");
    project.write(".wf/editor/notes", "mine").wf(&["init"]).code(2).says("wf did not write it");
    assert_eq!(project.read(".wf/editor/notes"), "mine");
}

#[test]
fn a_new_workflow_is_at_once_a_command_with_a_passing_test() {
    let project = Project::new();
    project.sh("mkdir deep && cd deep && wf new fix-up");
    project.wf(&["list"]).code(0).says(".wf/workflows/fix-up.lua");
    project.wf(&["check"]).code(0);
    project.wf(&["test"]).code(0).says("1 passed");
    let output = project.wf(&["fix-up", "the task", "--agent-cmd", "cat", "--json"]).code(0);
    assert_eq!(output.result()["answer"].as_str().unwrap().trim(), "the task");
    project.wf(&["fix-up", "the task", "--agent-cmd", "false"]).code(1);
}

#[test]
fn a_name_that_could_not_be_run_is_refused_and_nothing_is_written() {
    let project = Project::new();
    for (name, problem) in [
        ("status", "command of wf itself"),
        ("build", "wf eject build"),
        ("../up", "cannot name"),
        ("two words", "cannot name"),
        ("", "cannot name"),
        ("my_test", "cannot name"),
    ] {
        project.wf(&["new", name]).code(2).says(problem);
    }
    project.wf(&["eject", "contxt"]).code(2).says("did you mean `context`?");
    assert_eq!(project.sh("git status --porcelain --ignored"), "");
}

#[test]
fn an_ejected_script_takes_the_place_of_the_bundled_one() {
    let project = Project::new();
    for (name, path) in [
        ("build", "workflows/build.lua"),
        ("lib/plan", "lib/plan/init.lua"),
        ("wf.review.panel", "lib/wf/review/panel.lua"),
        ("lib/context.lua", "lib/context.lua"),
    ] {
        project.wf(&["eject", name]).code(0);
        assert_eq!(project.read(format!(".wf/{path}")), source(format!("scripts/{path}")));
    }
    project.sh("sed -i 's/base = 20000/base = 7/' .wf/lib/context.lua");
    assert_eq!(project.wf(&["config", "context.base", "--json"]).json()[0]["value"], 7);
    project.wf(&["check"]).code(0);
}

#[test]
fn no_bundled_library_lies_too_deep_for_its_copy_to_be_read() {
    let project = Project::new().env("WF_TRUST", "1");
    let deepest = super::lua_files("scripts/lib").into_iter().max_by_key(|path| path.components().count()).unwrap();
    let folder = deepest.parent().unwrap().strip_prefix(super::repository().join("scripts/lib")).unwrap().display();
    project.write(&format!(".wf/lib/{folder}/mine.lua"), "return 7");
    assert_eq!(project.lua(&format!("return require('{folder}/mine')")).code(0).result(), 7);
}

#[test]
fn trust_is_implied_only_by_creating_the_folder() {
    let project = Project::new();
    project.write(".wf/lib/context.lua", "error('this ran')");
    for command in [&["init"][..], &["new", "a"], &["eject", "prompts"]] {
        project.wf(command).code(0).says("wf trust").never_says("this ran");
        project.wf(&["list"]).code(2).says("have not trusted");
    }
}

#[test]
fn creating_the_folder_confirms_no_change_that_is_waiting() {
    let project = Project::new();
    project.lua("wf.exec({ 'sh', '-c', 'mkdir -p ~/.config/wf && echo return {} > ~/.config/wf/config.lua' })").code(0);
    project.wf(&["init"]).code(0).says("changed while an agent was working");
    project.wf(&["list"]).code(2).says("changed while an agent was working");
    project.wf(&["trust"]).code(0).says("Confirmed the change");
    project.wf(&["list"]).code(0);
}

#[test]
fn a_program_that_a_run_started_gives_no_trust() {
    let project = Project::new();
    assert_eq!(project.lua("return wf.exec({ 'wf', 'init' }).code").result(), 0);
    project.wf(&["list"]).code(2).says("have not trusted");
}
