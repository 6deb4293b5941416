//! One process of `wf`, and the cues that its agents, checks, hooks and git commands give (see `shell/cue.sh`).

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::rig::{MODEL, Rig};
use crate::common::{Output, wait_until};

const LONGEST_SESSION: Duration = Duration::from_secs(180);

/// A program that waits for [`Session::reply`].
pub struct Cue {
    pub program: String,
    pub role: String,
    pub directory: PathBuf,
    pub words: Vec<String>,
}

pub struct Session {
    wf: Child,
    directory: PathBuf,
    cues: BufReader<File>,
    replies: File,
    began: Instant,
}

impl Session {
    pub fn start(rig: &Rig, words: &[&str], crash_point: Option<usize>) -> Self {
        let project = &rig.project;
        let directory = PathBuf::from(project.sh("cd $(mktemp -d) && mkfifo cues replies && pwd"));
        // Open at both ends, a FIFO neither blocks in `open` nor ends when a program closes it.
        let open = |name| File::options().read(true).write(true).open(directory.join(name)).unwrap();
        let (cues, replies) = (BufReader::new(open("cues")), open("replies"));
        let mut command = project.command("wf");
        command.args(words).env("SESSION", &directory);
        command.env("PATH", format!("{MODEL}/stage:{}/bin", project.scratch.display()));
        command.envs(crash_point.map(|point| ("WF_CRASH_POINT", point.to_string())));
        command.stdout(File::create(directory.join("stdout")).unwrap());
        command.stderr(File::create(directory.join("stderr")).unwrap());
        Self { wf: command.spawn().unwrap(), directory, cues, replies, began: Instant::now() }
    }

    /// `None` once `wf` has ended or hangs.
    pub fn next_cue(&mut self) -> Option<Cue> {
        while self.wf.try_wait().unwrap().is_none() && !self.hangs() {
            let mut waiting = [PollFd::new(self.cues.get_ref(), PollFlags::IN)];
            if poll(&mut waiting, Some(&Timespec { tv_sec: 0, tv_nsec: 10_000_000 })) == Ok(1) {
                return Some(self.read_cue());
            }
        }
        None
    }

    pub fn reply(&mut self) {
        self.replies.write_all(b"\n").unwrap();
    }

    pub fn hangs(&self) -> bool {
        self.began.elapsed() > LONGEST_SESSION
    }

    /// Kills `wf` if it is still running, and waits until its programs are gone too.
    pub fn end(mut self, rig: &Rig) -> Output {
        self.wf.kill().unwrap();
        let status = self.wf.wait().unwrap().code();
        // The guards hold this lock for as long as they have a program.
        for state in fs::read_dir(rig.project.scratch.join("state/projects")).into_iter().flatten() {
            if let Ok(ledger) = File::open(state.unwrap().path().join("children.jsonl")) {
                wait_until("the guards to end", || ledger.try_lock_shared().is_ok());
                ledger.unlock().unwrap();
            }
        }
        let read = |name| fs::read_to_string(self.directory.join(name)).unwrap();
        Output { status, stdout: read("stdout"), stderr: read("stderr") }
    }

    fn read_cue(&mut self) -> Cue {
        let mut line = String::new();
        self.cues.read_line(&mut line).unwrap();
        let fields: Vec<_> = line.split('\t').collect();
        let [program, role, directory, words] = fields[..] else { panic!("not a cue: {line}") };
        let words = words.split_whitespace().map(str::to_owned).collect();
        Cue { program: program.to_owned(), role: role.to_owned(), directory: directory.into(), words }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.wf.kill();
        let _ = self.wf.wait();
    }
}
