//! What a place adds: to one command, and to a build on the ssh hosts that `WF_BENCH_HOSTS` names.

use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::report;
use crate::rig::{Rig, plan};

/// Writes the median time of a check that does nothing, in a lane.
const CALLS: &str = r#"return { args = { require("agent").args }, run = function()
  local times = {}
  require("wf.worktree").use({ id = "calls", title = "Calls" }, function(tree)
    for index = 1, 51 do
      local began = wf.now()
      assert(require("checks").run("true", { cwd = tree.dir }).ok)
      times[index] = wf.now() - began
    end
    return false
  end)
  table.sort(times)
  wf.fs.write("milliseconds", tostring(times[26] * 1000))
end }"#;

const LANES: usize = 8;
const IDEAL_SECONDS: f64 = 8.0;

pub fn measure() -> Result<()> {
    let plain = call(&[])?;
    let beside = format!("{plain:.1} ms with no place");
    if which::which("bwrap").is_ok() {
        report("Added to a call by `--sandbox`", call(&["--sandbox"])? - plain, " ms", 30.0, &beside);
    }
    let Ok(hosts) = env::var("WF_BENCH_HOSTS") else { return Ok(()) };
    let on = format!("ssh:{hosts}");
    println!(
        "| Added to a call by ssh, with the exchange of files | {:.2} ms | | | {beside} |",
        call(&["--on", &on])? - plain
    );
    build(&on, "no checks", &[])?;
    build(&on, "a check", &["--check", "true"])
}

fn call(flags: &[&str]) -> Result<f64> {
    let rig = Rig::new("")?;
    fs::write(rig.path("calls.lua"), CALLS)?;
    rig.run(&[&["wf", "run", "../calls.lua", "--quiet"], flags].concat(), &[])?;
    Ok(fs::read_to_string(rig.path("project/milliseconds"))?.parse()?)
}

fn build(on: &str, what: &str, flags: &[&str]) -> Result<()> {
    let rig = Rig::new(&plan(32, |_| Some(String::new())))?;
    let (agent, lanes) = (r#"sleep 2; echo done > "phase-$WF_PHASE""#, LANES.to_string());
    let argv = ["wf", "build", "plan.md", "--on", on, "--jobs", &lanes, "--max-iterations", "0", "--agent-cmd", agent];
    let seconds = rig.run(&[&argv, flags].concat(), &[])?.seconds;
    let set_up = set_up_time(&fs::read_to_string(rig.runs()?[0].join("events.jsonl"))?).context("no lanes ran")?;
    let measure = format!("32 phases in 8 lanes over ssh, {what}, beyond the set-up");
    let beside = format!("{seconds:.1} s in all, of which {set_up:.1} s of set-up; 8 s is ideal");
    report(&measure, (seconds - set_up) / IDEAL_SECONDS, "×", 1.5, &beside);
    Ok(())
}

/// From the first event until the last lane has begun its first phase.
fn set_up_time(events: &str) -> Option<f64> {
    let events: Vec<Value> = events.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let begins = |lane: usize| events.iter().find(|event| event["data"]["lane"] == lane)?["time"].as_f64();
    let first = events.iter().find_map(|event| event["time"].as_f64())?;
    (1..=LANES).map(begins).try_fold(0.0, |latest: f64, time| Some(latest.max(time? - first)))
}
