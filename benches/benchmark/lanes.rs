//! Builds in several lanes: how long they take beside their limit, and how many calls a conflict costs.

use std::fs;

use anyhow::{Result, ensure};

use crate::rig::{Rig, independent, plan};
use crate::{BUILD, report};

/// Chains of 6, 4, 3 and 2 phases, loose ones, and joins: the longest path has 7 phases and no wave is even.
const GRAPH: [&str; 24] = [
    "",
    "",
    "",
    "",
    "",
    "",
    "",
    "",
    "",
    "9",
    "10",
    "11",
    "12",
    "13",
    "1",
    "15",
    "16",
    "2",
    "18",
    "3",
    "4, 5",
    "20, 6",
    "17, 19",
    "14, 23, 21, 22, 7, 8",
];
const CRITICAL_PATH: f64 = 7.0;

const SLOW_AGENT: [(&str, &str); 1] = [("AGENT_MILLISECONDS", "2000")];

/// Adds the phase's line to one file, keeping both sides of a conflict, and counts its calls.
const CONTENDING_AGENT: &str = r#"sleep 0.5; echo >> "$HOME/calls"
lines=$({ grep -v '^[<=>|]' shared.txt; echo "$WF_PHASE"; } | sort -u); echo "$lines" > shared.txt"#;

pub fn measure() -> Result<()> {
    critical_path()?;
    slow_checks()?;
    contended_file()
}

fn critical_path() -> Result<()> {
    let rig = Rig::new(&plan(GRAPH.len(), |id| Some(GRAPH[id - 1].to_owned())))?;
    let seconds = rig.run(&[&BUILD[..], &["--jobs", "8"]].concat(), &SLOW_AGENT)?.seconds;
    let beside = format!("{seconds:.1} s against 14 s; one at a time would take 48 s");
    let measure = "Wall time over the critical path, 24 phases, `--jobs 8`";
    report(measure, seconds / (2.0 * CRITICAL_PATH), "×", 1.15, &beside);
    Ok(())
}

/// The limit is five steps of 2 s: the first check, the agent, its check, the check of the merged work, the final check.
fn slow_checks() -> Result<()> {
    let rig = Rig::new(&plan(8, independent))?;
    let seconds = rig.run(&[&BUILD[..], &["--jobs", "8", "--check", "sleep 2"]].concat(), &SLOW_AGENT)?.seconds;
    let beside = format!("{seconds:.1} s against 10 s");
    report(
        "Wall time over the limit, 8 phases in 8 lanes, agent and check 2 s each",
        seconds / 10.0,
        "×",
        1.2,
        &beside,
    );
    Ok(())
}

fn contended_file() -> Result<()> {
    const PHASES: usize = 12;
    let rig = Rig::new(&plan(PHASES, independent))?;
    rig.run(&["sh", "-c", "echo start > shared.txt && git add -A && git commit -qm shared"], &[])?;
    rig.run(&["wf", "build", "plan.md", "--max-iterations", "0", "--jobs", "4", "--agent-cmd", CONTENDING_AGENT], &[])?;
    let count_lines = |name: &str| fs::read_to_string(rig.path(name)).map(|text| text.lines().count());
    ensure!(count_lines("project/shared.txt")? == PHASES + 1, "a phase's line was lost");
    let calls = count_lines("calls")?;
    let measure = "Agent calls for each phase, 12 phases in 4 lanes that all change one file";
    report(measure, calls as f64 / PHASES as f64, "", 2.0, &format!("{calls} calls"));
    Ok(())
}
