//! How the cost grows with a large repository, and with a long plan.

use std::fs;

use anyhow::Result;

use crate::rig::{Rig, independent, median, plan};
use crate::{BUILD, report};

const FILES: usize = 20_000;

/// What git alone needs for two work trees and ten commits that reach the checkout.
const GIT_ALONE: &str = r#"set -e
for lane in 1 2; do git worktree add -q --detach ../lane$lane; done
for ((i = 1; i <= 10; i++)); do
    lane=../lane$((i % 2 + 1))
    (cd $lane; git checkout -q --detach main; echo $i > phase-$i.txt; git add -A; git commit -qm $i)
    git merge -q --ff-only "$(git -C $lane rev-parse HEAD)"
done
for lane in 1 2; do git worktree remove ../lane$lane; done"#;

pub fn measure() -> Result<()> {
    large_repository()?;
    long_plan()
}

/// Ten independent phases, each with a check of its own, beside many files.
fn large_rig() -> Result<Rig> {
    let check = "**Verify**: `test -f phase-$WF_PHASE.txt`\n\n- [ ] Write";
    let rig = Rig::new(&plan(10, independent).replace("- [ ] Write", check))?;
    for number in 0..FILES {
        let folder = rig.path(&format!("project/src/{}", number / 100));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("{number}.txt")), number.to_string())?;
    }
    rig.run(&["sh", "-c", "git config gc.auto 0 && git add -A && git commit -qm files"], &[])?;
    Ok(rig)
}

fn large_repository() -> Result<()> {
    let (bare, built) = (large_rig()?, large_rig()?);
    let theirs = bare.run(&["bash", "-c", GIT_ALONE], &[])?.cpu_seconds;
    let ours = built.run(&[&BUILD[..], &["--jobs", "2"]].concat(), &[])?.cpu_seconds;
    let beside = format!("{ours:.1} s against {theirs:.1} s");
    report("CPU over git's own, 10 phases in 2 lanes on 20,000 files", ours / theirs, "×", 1.5, &beside);
    Ok(())
}

fn long_plan() -> Result<()> {
    let dry_run = |phases: usize| {
        let rig = Rig::new(&plan(phases, |id| (id > 1).then(|| (id - 1).to_string())))?;
        median(3, |_| Ok(rig.run(&[&BUILD[..], &["--jobs", "8", "--dry-run"]].concat(), &[])?.seconds))
    };
    let (long, short) = (dry_run(4000)?, dry_run(400)?);
    let beside = format!("{long:.2} s against {short:.2} s");
    report("A dry run of 4,000 chained phases with `--jobs 8`, over 400", long / short, "×", 15.0, &beside);
    Ok(())
}
