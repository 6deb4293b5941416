//! Scratch repositories, and measuring one command in them.

use std::fmt::Write as _;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use tempfile::TempDir;

#[derive(Clone, Copy)]
pub struct Usage {
    pub seconds: f64,
    /// Of the command and all that it waited for.
    pub cpu_seconds: f64,
    /// Of the largest of those processes.
    pub megabytes: f64,
}

pub struct Rig {
    scratch: TempDir,
}

/// A plan with three tasks to a phase. `dependencies` gives the list for each phase, counting from 1.
pub fn plan(phases: usize, dependencies: impl Fn(usize) -> Option<String>) -> String {
    let mut text = String::from("# Plan\n\n- **Status**: [NOT STARTED]\n\n");
    for id in 1..=phases {
        let stated = dependencies(id).map(|list| format!("dependencies: [{list}]\n")).unwrap_or_default();
        let tasks = format!("- [ ] Write part {id}\n- [ ] Test part {id}\n- [ ] Describe part {id}\n");
        let _ = write!(text, "### Phase {id}: Part {id} [NOT STARTED]\n{stated}\n{tasks}\n");
    }
    text
}

/// For `plan`: no phase waits for another.
pub fn independent(_: usize) -> Option<String> {
    Some(String::new())
}

impl Rig {
    pub fn new(plan: &str) -> Result<Self> {
        // Beside the build rather than in /tmp, which may be memory and so sync for free.
        let rig = Self { scratch: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))? };
        fs::create_dir(rig.path("bin"))?;
        fs::create_dir(rig.path("project"))?;
        symlink(std::env::current_exe()?, rig.path("bin/claude"))?;
        symlink(env!("CARGO_BIN_EXE_wf"), rig.path("bin/wf"))?;
        fs::write(rig.path(".gitconfig"), "[user]\nname = Benchmark\nemail = benchmark@example.invalid\n")?;
        fs::write(rig.path("project/plan.md"), plan)?;
        rig.run(&["sh", "-c", "git init -q -b main && git add -A && git commit -qm start"], &[])?;
        Ok(rig)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The directories of the recorded runs.
    pub fn runs(&self) -> Result<Vec<PathBuf>> {
        let mut runs = Vec::new();
        for project in fs::read_dir(self.path("state/projects"))? {
            runs.extend(fs::read_dir(project?.path().join("runs"))?.flatten().map(|run| run.path()));
        }
        Ok(runs)
    }

    pub fn run(&self, argv: &[&str], env: &[(&str, &str)]) -> Result<Usage> {
        self.run_expecting(0, argv, env)
    }

    pub fn run_expecting(&self, code: i32, argv: &[&str], env: &[(&str, &str)]) -> Result<Usage> {
        let mut command = Command::new(argv[0]);
        command.args(&argv[1..]).current_dir(self.path("project")).stdin(Stdio::null()).stdout(Stdio::null());
        command.env_clear().env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH")?));
        command.env("HOME", self.path("")).env("WF_HOME", self.path("state")).envs(env.iter().copied());
        let began = Instant::now();
        let pid = command.spawn()?.id();
        let mut status = 0;
        // SAFETY: all zeroes are a valid `rusage`, and `wait4` writes only through the two pointers.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::wait4(pid.cast_signed(), &raw mut status, 0, &raw mut usage);
            usage
        };
        let seconds = began.elapsed().as_secs_f64();
        ensure!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == code, "{argv:?} ended with status {status}");
        let in_seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        let cpu_seconds = in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime);
        Ok(Usage { seconds, cpu_seconds, megabytes: usage.ru_maxrss as f64 * 1024.0 / 1e6 })
    }
}

pub fn median(times: usize, measure: impl FnMut(usize) -> Result<f64>) -> Result<f64> {
    let mut values = (0..times).map(measure).collect::<Result<Vec<_>>>()?;
    values.sort_by(f64::total_cmp);
    Ok(values[times / 2])
}
