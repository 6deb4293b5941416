//! A script's tasks, and a state of the user's, across a kill at any point.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::{Project, plan};

/// Notes a call for a task whose commit is on the branch already.
const AGENT: &str = r#"git log main --format=%B | grep -qx "Wf-Task: $WF_PHASE" && echo $WF_PHASE >> $SCRATCH/repeated
    echo $WF_PHASE > $WF_PHASE.txt"#;

const TASKS: &str = r#"local task = require("wf.task")
local function spec(id) return { id = id, title = id, prompt = "Write it", checks = { "test -f " .. id .. ".txt" } } end
local function run_all()
  assert(task.run(spec("a")).ok)
  assert(task.each({ spec("b"), spec("c") }, { jobs = 2 })[2].ok)
  assert(task.best({ spec("d"), spec("e") }, { score = function(change) return change.id:byte() end }).ok)
end"#;

const AS_WORKFLOW: &str = r#"return { args = { require("agent").args }, run = run_all }"#;
const AS_STATE: &str = r#"return { machine = {
  transitions = { test = { "debug", "mine" }, mine = { "document" } },
  states = { mine = function(_, dir) wf.fs.write(dir .. "/own", "") run_all() end } } }"#;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("WF_TASK_KILLS").map_or(12, |count| count.parse().unwrap()),
        rng_seed: RngSeed::Fixed(7),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_kill_loses_and_repeats_no_task(point in 40..560_usize, is_state: bool) {
        let project = Project::with_plan(&plan(1)).env("WF_TRUST", "1");
        let (path, ending) = if is_state { (".wf/config.lua", AS_STATE) } else { (".wf/workflows/mine.lua", AS_WORKFLOW) };
        project.write(path, format!("{TASKS}\n{ending}")).commit();
        let command: &[&str] = if is_state { &["build", "plan.md"] } else { &["mine"] };
        let point = if is_state { point + 150 } else { point };
        prop_assert!(project.crash_at(point, &[command, &["--agent-cmd", AGENT]].concat()));
        project.wf(&["resume"]).code(0);

        let landed = project.sh("git log --format='%(trailers:key=Wf-Task,valueonly)' | sort | xargs");
        prop_assert_eq!(landed, if is_state { "(mine) a b c e" } else { "a b c e" });
        prop_assert_eq!(project.notes("repeated"), [""; 0]);
        prop_assert_eq!(project.sh("git status --short; git worktree list | wc -l; ls [a-e].txt | xargs"), "1\na.txt b.txt c.txt e.txt");
    }
}
