//! Changing one thing about the build from `.wf/`.

use crate::common::{Project, WORKER, plan};

fn configured(phases: usize, config: &str) -> Project {
    let project = Project::with_plan(&plan(phases)).env("WF_TRUST", "1");
    project.write(".wf/config.lua", config);
    project
}

#[test]
fn the_context_formula_can_be_wrapped() {
    let project = configured(
        3,
        "local estimate = require('context').estimate
        return { context = { estimate = function(done, ...) return estimate(done, ...) + done * 1e6 end } }",
    );
    assert_eq!(project.build(WORKER, &[]).code(0).result()["iterations"], 3);
}

#[test]
fn one_prompt_can_be_replaced_and_the_others_stay() {
    let project = configured(1, "return { prompts = { phase = 'Do {{ title }}. {{ claim }}' } }");
    project.build(&format!("cat > \"$SCRATCH/prompt\"; {WORKER}"), &[]).code(0);
    assert!(project.read("../prompt").contains("Do Part 1. End your final message"));
}

#[test]
fn one_transition_can_be_replaced_and_the_others_stay() {
    let project = configured(1, "return { machine = { transitions = { test = { 'complete' } } } }");
    project.build(WORKER, &["--verbose"]).code(0).says("state: implement -> test").says("state: test -> complete");
}

#[test]
fn hooks_are_called_in_order_and_may_run_programs() {
    let project = configured(
        2,
        r#"local function note(name) return function(it)
          local line = table.concat({ name, it.id or it.reason, it.commit and 'committed' or it.problem and 'why' }, ' ')
          wf.exec({ 'sh', '-c', 'echo "$0" >> "$SCRATCH/hooks"', line })
        end end
        return { build = { attempts = 1, stuck_after = 1 }, hooks = {
          before_phase = note('before'), after_phase = note('after'), on_failure = note('failed'), on_finish = note('end') } }"#,
    );
    project.build(&format!("[ $WF_PHASE = 1 ] && {{ {WORKER}; }}"), &[]).code(1);
    let expected =
        ["before 1", "after 1 committed", "before 2", "failed 2 why", "before 2 why", "failed 2 why", "end stuck"];
    assert_eq!(project.notes("hooks"), expected);
}

#[test]
fn a_mistake_in_a_hook_shows_its_line_and_the_run_resumes_once_it_is_mended() {
    let project = configured(2, "return { hooks = { after_phase = function(phase)\nprint(phase.no.name) end } }");
    project.build(WORKER, &[]).code(1).says(".wf/config.lua:2").says("print(phase.no.name)");
    project.write(".wf/config.lua", "return {}").wf(&["resume"]).code(0);
    assert_eq!(project.notes("calls"), ["1", "2"]);
}

#[test]
fn an_agent_is_one_file() {
    let project = configured(1, "return { agent = { name = 'mine' }, mine = { file = 'made' } }");
    project.write(
        ".wf/lib/agents/mine.lua",
        "local settings = wf.settings('mine', { file = 'x' })
        return { implies_done = true, command = function() return { argv = { 'touch', settings.file } } end }",
    );
    project.wf(&["build", "plan.md"]).code(0);
    assert_eq!(project.sh("git ls-files made"), "made");
}
