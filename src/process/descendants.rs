//! Finding and ending process trees.

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

/// How long a process has between SIGTERM and SIGKILL.
pub const TERM_GRACE: Duration = Duration::from_secs(2);
/// A process that outlasts SIGKILL for this long is stuck in the kernel, or belongs to another user.
pub const GIVE_UP_AFTER: Duration = Duration::from_secs(5);
const RECHECK: Duration = Duration::from_millis(10);

pub struct Process {
    pub pid: Pid,
    parent: Option<Pid>,
}

/// Every living process.
#[cfg(target_os = "linux")]
pub fn table() -> Vec<Process> {
    let describe = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let fields = stat(pid)?;
        // A zombie that still has threads is alive.
        let dead = fields.first()? == "Z" && fields.get(17)? == "1";
        (!dead).then_some(Process { pid, parent: Pid::from_raw(fields.get(1)?.parse().ok()?) })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(describe).collect()
}

#[cfg(not(target_os = "linux"))]
pub fn table() -> Vec<Process> {
    let listing = std::process::Command::new("ps").args(["-A", "-o", "pid=,ppid=,state="]).output();
    let describe = |line: &str| {
        let mut fields = line.split_whitespace();
        let pid = Pid::from_raw(fields.next()?.parse().ok()?)?;
        let parent = Pid::from_raw(fields.next()?.parse().ok()?);
        (!fields.next()?.starts_with('Z')).then_some(Process { pid, parent })
    };
    String::from_utf8_lossy(&listing.map(|output| output.stdout).unwrap_or_default())
        .lines()
        .filter_map(describe)
        .collect()
}

/// The fields of `/proc/PID/stat` that follow the command's name, which may itself hold spaces and brackets.
fn stat(pid: Pid) -> Option<Vec<String>> {
    let bytes = fs::read(format!("/proc/{pid}/stat")).ok()?;
    Some(String::from_utf8_lossy(&bytes).rsplit_once(')')?.1.split_whitespace().map(str::to_owned).collect())
}

/// Tells this process from any other that has had, or will have, its id.
pub fn identity(pid: Pid) -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{}/{}", boot.trim(), stat(pid)?.get(19)?))
}

pub fn has_marker(pid: Pid, marker: &str) -> bool {
    let wanted = format!("{}={marker}", super::MARKER);
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    environment.split(|byte| *byte == 0).any(|variable| variable == wanted.as_bytes())
}

/// The descendants of `roots`, parents first.
pub fn below(table: &[Process], roots: &[Pid]) -> Vec<Pid> {
    let mut found = roots.to_vec();
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        let children = table.iter().filter(|process| process.parent == Some(parent)).map(|process| process.pid);
        let unseen: Vec<_> = children.filter(|pid| !found.contains(pid)).collect();
        found.extend(unseen);
        next += 1;
    }
    found.split_off(roots.len())
}

pub fn signal(pids: &[Pid], signal: Signal) {
    for pid in pids {
        // It may have ended since it was listed.
        let _ = rustix::process::kill_process(*pid, signal);
    }
}

/// Ends the processes that `is_root` picks and all below them. Returns how many there were, or `Err` with those left.
pub fn end_trees(is_root: impl Fn(Pid) -> bool) -> Result<usize, Vec<Pid>> {
    let began = Instant::now();
    let mut known: Vec<(Pid, Option<String>)> = Vec::new();
    loop {
        let table = table();
        // One that was seen before stays a target after the death of the parent through which it was found.
        let seen = |pid| known.iter().any(|(old, was)| *old == pid && *was == identity(pid));
        let mut living: Vec<_> = table.iter().map(|process| process.pid).filter(|&p| seen(p) || is_root(p)).collect();
        living.extend(below(&table, &living));
        living.retain(|pid| *pid != rustix::process::getpid());
        if living.is_empty() {
            return Ok(known.len());
        }
        if began.elapsed() > GIVE_UP_AFTER {
            return Err(living);
        }
        let new: Vec<_> = living.iter().copied().filter(|pid| !seen(*pid)).collect();
        known.extend(new.iter().map(|pid| (*pid, identity(*pid))));
        signal(&new, Signal::TERM);
        if began.elapsed() > TERM_GRACE {
            signal(&living, Signal::KILL);
        }
        std::thread::sleep(RECHECK);
    }
}

/// Makes this process's guards end their trees, and waits for them. For use when the Lua thread cannot.
pub fn end_guards() {
    let me = Some(rustix::process::getpid());
    let guards =
        || table().iter().filter(|process| process.parent == me).map(|process| process.pid).collect::<Vec<_>>();
    let began = Instant::now();
    signal(&guards(), Signal::TERM);
    while !guards().is_empty() && began.elapsed() < GIVE_UP_AFTER {
        std::thread::sleep(RECHECK);
    }
}
