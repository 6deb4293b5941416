//! `cargo bench` measures what `wf` adds to a build; `cargo bench -- memory` runs one group. See docs/benchmark.md.

mod agent;
mod lanes;
mod places;
mod rig;
mod size;

use std::{env, fs};

use anyhow::{Result, ensure};
use rig::{Rig, Usage, median, plan};

const BUILD: [&str; 7] = ["wf", "build", "plan.md", "--agent", "claude", "--max-iterations", "0"];

/// The same agent calls and commits, with no checks of any kind.
const BASH_LOOP: &str = r#"for ((i = 1; i <= PHASES; i++)); do
    WF_PHASE=$i claude -p --output-format stream-json --verbose <<< "Implement phase $i" > ../agent.log
    git add -A && git commit -qm "Phase $i" || exit
done"#;

fn main() -> Result<()> {
    if env::args().next().is_some_and(|name| name.ends_with("claude")) {
        return Ok(agent::run()?);
    }
    let wanted: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    println!("| Measure | Result | Target | Met | Beside |\n|---|---|---|---|---|");
    for (name, group) in [
        ("parallel", lanes::measure as fn() -> Result<()>),
        ("size", size::measure),
        ("overhead", overhead),
        ("start", start),
        ("memory", memory),
        ("history", history),
        ("places", places::measure),
    ] {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            group()?;
        }
    }
    Ok(())
}

fn report(measure: &str, value: f64, unit: &str, target: f64, beside: &str) {
    let met = if value <= target { "yes" } else { "**no**" };
    println!("| {measure} | {value:.2}{unit} | {target}{unit} | {met} | {beside} |");
}

fn build(phases: usize, env: &[(&str, &str)]) -> Result<(Rig, Usage)> {
    let rig = Rig::new(&plan(phases, |_| None))?;
    let usage = rig.run(&BUILD, env)?;
    rig.run(&["sh", "-c", &format!("test $(git rev-list --count HEAD) = {}", phases + 1)], &[])?;
    Ok((rig, usage))
}

fn bash_loop(phases: usize, env: &[(&str, &str)]) -> Result<Usage> {
    let count = phases.to_string();
    Rig::new(&plan(phases, |_| None))?.run(&["bash", "-c", BASH_LOOP], &[env, &[("PHASES", &count)]].concat())
}

fn overhead() -> Result<()> {
    let per_phase = |usage: Usage, phases: f64| usage.seconds * 1000.0 / phases;
    // In pairs, so that a busy moment of the machine falls on both.
    let pairs = (0..7).map(|_| Ok((per_phase(build(40, &[])?.1, 40.0), per_phase(bash_loop(40, &[])?, 40.0))));
    let pairs = pairs.collect::<Result<Vec<_>>>()?;
    let (ours, theirs) = (median(7, |at| Ok(pairs[at].0))?, median(7, |at| Ok(pairs[at].1))?);
    report(
        "Time per phase over the bash loop, 40 phases",
        ours / theirs,
        "×",
        2.0,
        &format!("{ours:.1} ms against {theirs:.1} ms"),
    );

    let long = (0..3).map(|_| Ok(build(400, &[])?.1)).collect::<Result<Vec<_>>>()?;
    let at_400 = median(3, |at| Ok(per_phase(long[at], 400.0)))?;
    let beside = format!("{at_400:.1} ms; the bash loop grows {:.2}×", per_phase(bash_loop(400, &[])?, 400.0) / theirs);
    report("Time per phase at 400 phases over that at 40", at_400 / ours, "×", 1.5, &beside);
    report("Peak memory, 400 phases", long.iter().map(|usage| usage.megabytes).fold(0.0, f64::max), " MB", 25.0, "");
    Ok(())
}

fn start() -> Result<()> {
    let prose = "Some words on what this phase is for, and how to go about it.\n\n".repeat(72);
    let text = match env::var_os("WF_BENCH_PLAN") {
        Some(path) => fs::read_to_string(path)?,
        None => plan(10, |_| None).replace("- [ ] Write", &format!("{prose}- [ ] Write")),
    };
    let rig = Rig::new(&text)?;
    let milliseconds = |argv: &[&str]| median(31, |_| Ok(rig.run(argv, &[])?.seconds * 1000.0));
    let beside = format!("`bash -c :` takes {:.2} ms", milliseconds(&["bash", "-c", ":"])?);
    report("`wf --version`", milliseconds(&["wf", "--version"])?, " ms", 5.0, &beside);
    let measure = format!("`wf outline`, a plan of {} KB", text.len() / 1000);
    report(&measure, milliseconds(&["wf", "outline", "plan.md"])?, " ms", 25.0, "");
    Ok(())
}

fn memory() -> Result<()> {
    let talk = |variable: &str, bytes: u64| -> Result<(Usage, Usage)> {
        let env = [(variable, &*bytes.to_string())];
        let (rig, usage) = build(1, &env)?;
        let logs = fs::read_dir(rig.runs()?[0].join("logs"))?.flatten();
        let kept: u64 = logs.filter_map(|log| log.metadata().ok()).map(|metadata| metadata.len()).sum();
        ensure!(kept >= bytes, "only {kept} of {bytes} bytes are on disk");
        Ok((usage, bash_loop(1, &env)?))
    };
    let (ours, theirs) = talk("AGENT_BYTES", 500_000_000)?;
    report(
        "Peak memory, 500 MB of agent output",
        ours.megabytes,
        " MB",
        25.0,
        &format!("the bash loop: {:.1} MB", theirs.megabytes),
    );
    report("CPU, the same output", ours.cpu_seconds, " s", 3.0, &format!("the bash loop: {:.2} s", theirs.cpu_seconds));
    report("Peak memory, one line of 50 MB", talk("AGENT_LINE_BYTES", 50_000_000)?.0.megabytes, " MB", 40.0, "");
    Ok(())
}

fn history() -> Result<()> {
    let rig = Rig::new("")?;
    let steps =
        "return { run = function() for i = 1, 5000 do wf.step(i, function() return { i } end) end wf.pause() end }";
    fs::write(rig.path("project/steps.lua"), steps)?;
    rig.run_expecting(3, &["wf", "run", "steps.lua"], &[])?;
    let run = rig.runs()?.remove(0);
    let journal = fs::read_to_string(run.join("journal.jsonl"))?;
    ensure!(journal.lines().count() >= 10_000);
    let resume = median(7, |_| Ok(rig.run_expecting(3, &["wf", "resume"], &[])?.seconds * 1000.0))?;
    report("Resume of a run with 10,000 journal records", resume, " ms", 200.0, "");

    let (rig, _) = build(10, &[])?;
    let run = rig.runs()?.remove(0);
    for copy in 1..1000 {
        let directory = run.with_extension(copy.to_string());
        fs::create_dir(&directory)?;
        fs::copy(run.join("journal.jsonl"), directory.join("journal.jsonl"))?;
    }
    report(
        "`wf runs` with 1,000 runs",
        median(7, |_| Ok(rig.run(&["wf", "runs"], &[])?.seconds * 1000.0))?,
        " ms",
        200.0,
        "",
    );
    Ok(())
}
