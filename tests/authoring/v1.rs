//! Scripts that were written against wf 0.1, whose internal libraries had other names.

use serde_json::json;

use super::source;
use crate::common::{Project, WORKER, plan};

const WATCH: &str = "-- Noticing which files an agent has changed, and putting back a plan.\nreturn { old = true }";
const PHASE: &str = "-- One phase: prompt, agent, claim, checks, record, commit.\nreturn { old = true }";
const NO_EFFECT: &str = "has no effect";

fn trusted() -> Project {
    Project::new().env("WF_TRUST", "1")
}

/// A project in which `wf.task` replaces `build.phase`, whatever the bundled scripts make of those two.
fn with_facade() -> Project {
    let project = trusted();
    project.write(".wf/lib/wf/task/init.lua", "return {}");
    project.write(
        ".wf/lib/wf/v1/build.lua",
        "return { ['build.phase'] = { new = true }, ['build.people'] = { judges = function() return 7 end } }",
    );
    project
}

#[test]
fn an_old_name_gives_the_same_instance_as_its_successor() {
    let project = trusted();
    for (first, second) in [("agent.settings", "wf.agent.settings"), ("wf.audit", "cycle/audit/init")] {
        assert_eq!(project.lua(&format!("return require('{first}') == require('{second}')")).code(0).result(), true);
    }
    project.write("flow.lua", "local shell = require('shell')\nreturn { run = function() shell.progam() end }");
    project.wf(&["check", "flow.lua"]).code(2).says("wf/shell.lua has no function `progam`");
}

#[test]
fn a_library_of_the_users_with_an_old_name_is_theirs_alone() {
    let project = Project::with_plan(&plan(1)).env("WF_TRUST", "1");
    for name in ["shell", "turns", "checkpoint", "doctor", "task"] {
        project.write(&format!(".wf/lib/{name}.lua"), "return { mine = true }");
    }
    project.commit().build(WORKER, &[]).code(0).never_says(NO_EFFECT);
    project.wf(&["check"]).code(0).never_says(NO_EFFECT);
    project.wf(&["doctor"]).code(0).says("git version").never_says(NO_EFFECT);
    project.write(".wf/lib/cycle/config.lua", "return { mine = true }");
    let flow =
        "return { require('shell').mine, require('cycle.config').mine, type(require('wf.migration.config').read) }";
    assert_eq!(project.lua(flow).code(0).never_says(NO_EFFECT).result(), json!([true, true, "function"]));
}

#[test]
fn a_copy_of_a_moved_library_stands_in_for_its_successor() {
    let edited = source("scripts/lib/wf/shell.lua").replace("\nreturn shell", "\nshell.edited = true\nreturn shell");
    let (header, body) = edited.split_once('\n').unwrap();
    for copy in [body, &format!("{header}\nreturn {{ edited = true }}")] {
        let project = trusted();
        project.write(".wf/lib/shell.lua", copy);
        let output = project.lua("return require('wf.shell').edited and require('shell') == require('wf.shell')");
        assert_eq!(output.code(0).never_says(NO_EFFECT).result(), true);
    }
}

#[test]
fn the_settings_of_a_copy_are_declared_once() {
    let project = trusted();
    let copy = source("scripts/lib/wf/consult/settings.lua").replace("max_iterations = 3", "max_iterations = 9");
    project.write(".wf/lib/cycle/settings.lua", copy);
    project.write(".wf/config.lua", "return { planning = { attempts = 2 } }");
    assert_eq!(project.wf(&["config", "verify.max_iterations", "--json"]).code(0).json()[0]["value"], 9);
    project.wf(&["check"]).code(0).says(".wf/lib/cycle/settings.lua");
    project.lua("return 1").code(0);
    project.wf(&["run", "flow.lua", "--set", "verify.max_iteration=1"]).code(2).says("`verify.max_iterations`?");
    project.wf(&["init"]).code(0);
    assert!(!project.exists(".wf/editor/wf/consult/settings.lua") && project.exists(".wf/editor/wf/consult/init.lua"));
}

#[test]
fn a_copy_of_the_doctor_is_the_one_that_runs() {
    let project = trusted();
    let finding = "{ subject = 'mine', status = 'ok', message = 'from the copy' }";
    let header = "-- The part of `wf doctor` that looks at programs.";
    project.write(
        ".wf/lib/doctor.lua",
        format!("{header}\nreturn {{ ephemeral = true, run = function() return {{ {finding} }} end }}"),
    );
    project.wf(&["doctor"]).code(0).says("from the copy");
}

#[test]
fn an_ejected_successor_comes_before_an_old_copy() {
    let project = trusted();
    project.write(".wf/lib/agent/settings.lua", source("scripts/lib/wf/agent/settings.lua"));
    project.wf(&["eject", "wf.agent.settings"]).code(0);
    let output = project.lua("return require('agent.settings') == require('wf.agent.settings')").code(0);
    assert_eq!(output.says(".wf/lib/agent/settings.lua has no effect").result(), true);
}

#[test]
fn a_copy_without_effect_is_warned_of_once_by_a_run_that_loads_its_successor() {
    let project = trusted();
    project.write(".wf/lib/cycle/watch.lua", WATCH);
    project.lua("return 1").code(0).never_says(NO_EFFECT);
    let early = "local watch = require('wf.consult.watch')\nreturn { run = function() print('began') end }";
    let late =
        "return { run = function() assert(not require('wf.consult.watch').old) require('plan') print('began') end }";
    for flow in [early, late] {
        let output = project.write("flow.lua", flow).wf(&["run", "flow.lua", "--json"]).code(0);
        let output = output.says(".wf/lib/cycle/watch.lua has no effect").says("`wf eject wf.consult.watch`");
        assert_eq!(output.stderr.matches(NO_EFFECT).count(), 1);
        assert!(output.stderr.find(NO_EFFECT) < output.stderr.find("began"));
    }
    project.wf(&["verify", "--help"]).code(0).never_says(NO_EFFECT);
}

#[test]
fn check_and_doctor_name_a_file_without_effect() {
    let project = trusted();
    project.write(".wf/lib/cycle/watch.lua", format!("require('gone')\n{WATCH}"));
    project.write(".wf/lib/agent/waits.lua", "return { rewritten = true }");
    for command in ["check", "doctor"] {
        let output = project.wf(&[command]).code(0).says(".wf/lib/agent/waits.lua has no effect");
        output.says(".wf/lib/cycle/watch.lua has no effect").says("`wf eject wf.consult.watch`");
    }
    assert_eq!(project.wf(&["check", "--json"]).json()["warnings"][1]["file"], ".wf/lib/cycle/watch.lua");
}

#[test]
fn a_copy_that_the_users_scripts_require_is_in_use() {
    let project = trusted();
    project.write(".wf/lib/plan/writer.lua", "-- Changing a plan's marks, and no other byte.\nreturn { old = true }");
    project.write(".wf/lib/build/claim.lua", "return require('plan.writer')");
    project.wf(&["check"]).code(0).says("writer.lua has no effect");
    let computed = "assert(require('build.' .. 'claim').old) require('wf.task')";
    project.write("flow.lua", format!("{computed} return {{ run = print }}"));
    project.wf(&["run", "flow.lua"]).code(0).never_says(NO_EFFECT);
    project.write(".wf/workflows/verify.lua", "assert(require('build.claim').old) return { run = print }");
    for command in ["verify", "check", "doctor"] {
        project.wf(&[command]).code(0).never_says(NO_EFFECT);
    }
}

#[test]
fn a_name_without_a_plain_successor_is_a_field_of_the_facade() {
    let project = with_facade();
    let flow = |call: &str| {
        format!("local review = require('build.people')\nreturn {{ run = function() return review.{call}() end }}")
    };
    assert_eq!(project.write("flow.lua", flow("judges")).wf(&["run", "flow.lua", "--json"]).code(0).result(), 7);
    project.write("flow.lua", flow("juges"));
    for command in ["run", "check"] {
        project.wf(&[command, "flow.lua"]).code(2).says("has no function `juges`").says("did you mean `judges`?");
    }
    project.lua("require('gsd.checkpoints')").code(2).says("does not provide the library `gsd.checkpoints`");
}

#[test]
fn a_copy_of_a_part_of_the_build_is_used_only_beside_the_rest() {
    let project = with_facade();
    project.write(".wf/lib/build/phase.lua", PHASE);
    let flow = "return require('build.phase')";
    let output = project.lua(flow).code(0).says(".wf/lib/build/phase.lua has no effect");
    assert_eq!(output.result(), json!({ "new": true }));
    for name in
        "acceptance claim edits gates merging oversight parking recovery renumbering strays tree verdict".split(' ')
    {
        project.write(&format!(".wf/lib/build/{name}.lua"), "return {}");
    }
    assert_eq!(project.lua(flow).code(0).never_says("phase.lua has no effect").result(), json!({ "old": true }));
}

#[test]
fn ejecting_an_old_name_gives_the_successor_or_names_it() {
    let project = Project::new();
    project.wf(&["eject", "cycle.panel"]).code(0).says("`cycle.panel` is now `wf.review.panel`");
    assert_eq!(project.read(".wf/lib/wf/review/panel.lua"), source("scripts/lib/wf/review/panel.lua"));
    project.wf(&["eject", "build.parking"]).code(2).says("internal to wf 0.1").says("wf eject wf.workspace");
}

#[test]
fn what_serves_the_old_release_is_not_offered() {
    let project = Project::new();
    for name in ["wf.v1.names", "lib/wf/v1/build.lua"] {
        project.wf(&["eject", name]).code(2).says("there is no bundled script");
    }
    assert_eq!(project.lua("return wf.modules('wf.v1')").result(), json!([]));
    project.wf(&["init"]).code(0);
    assert!(!project.exists(".wf/editor/wf/v1"));
}
