//! The guard process, `wf __guard`. Its standard input is the socket to `wf`, its standard output the ledger.
//!
//! It serves one child at a time, so every orphan that it adopts is that child's.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use super::descendants::{self, GIVE_UP_AFTER, TERM_GRACE};
use super::ledger::Entry;
use super::protocol::{self, Reply, Request};
use crate::files;

pub const GUARD_COMMAND: &str = "__guard";

pub fn serve() -> io::Result<()> {
    // Out of reach of the terminal's signals and of a kill aimed at the process group of `wf`.
    rustix::process::setsid()?;
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;

    let guard = Guard::new()?;
    while !guard.stopping() {
        if !guard.wait_for_news()? {
            continue;
        }
        let Some((request, streams)) = protocol::receive(&guard.socket)? else { break };
        let reply = guard
            .run(&request, streams)
            .unwrap_or_else(|cause| Reply::NotStarted { errno: cause.raw_os_error(), message: cause.to_string() });
        (&guard.socket).write_all(&files::json_line(&reply))?;
        // Leaving hands the child's daemons to init, where no later sweep finds them.
        if request.marker.is_none() {
            break;
        }
    }
    Ok(())
}

struct Guard {
    socket: UnixStream,
    /// Becomes readable on any signal.
    wakeups: UnixStream,
    stop: Arc<AtomicBool>,
}

impl Guard {
    fn new() -> io::Result<Self> {
        let (wakeups, waker) = UnixStream::pair()?;
        wakeups.set_nonblocking(true)?;
        let stop = Arc::default();
        for signal in [SIGTERM, SIGINT, SIGHUP] {
            signal_hook::flag::register(signal, Arc::clone(&stop))?;
        }
        for signal in [SIGTERM, SIGINT, SIGHUP, SIGCHLD, SIGXFSZ] {
            signal_hook::low_level::pipe::register(signal, waker.try_clone()?)?;
        }
        Ok(Self { socket: io::stdin().as_fd().try_clone_to_owned()?.into(), wakeups, stop })
    }

    fn stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Blocks until a signal or the socket; true for the socket.
    fn wait_for_news(&self) -> io::Result<bool> {
        let mut sources = [PollFd::new(&self.socket, PollFlags::IN), PollFd::new(&self.wakeups, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut sources, None))?;
        self.forget_wakeups();
        Ok(!sources[0].revents().is_empty())
    }

    fn forget_wakeups(&self) {
        while (&self.wakeups).read(&mut [0; 64]).is_ok_and(|count| count > 0) {}
    }

    fn run(&self, request: &Request, streams: [OwnedFd; 3]) -> io::Result<Reply> {
        let marker = request.marker.as_deref();
        marker.map(|marker| Entry::begin(marker).record()).transpose()?;
        let reply = spawn(request, streams).map(|pid| {
            // The marker alone finds the tree, so a ledger that is short of space need not stop the call.
            let _ = marker.map(|marker| Entry::started(marker, pid).record());
            self.supervise(pid, marker.is_some())
        });
        let _ = marker.map(|marker| Entry::end(marker).record());
        reply
    }

    fn supervise(&self, pid: Pid, sweep_after_exit: bool) -> Reply {
        let mut tree = Tree { root: pid, status: None };
        let mut told_to_stop = false;
        while tree.reap() && tree.status.is_none() && !told_to_stop {
            // `wf` sends nothing while a child runs, so news on the socket is its end of file.
            told_to_stop = self.wait_for_news().unwrap_or(true) || self.stopping();
        }
        if told_to_stop || sweep_after_exit {
            self.sweep(&mut tree);
        }
        Reply::Ended {
            code: tree.status.and_then(WaitStatus::exit_status),
            signal: tree.status.and_then(WaitStatus::terminating_signal),
        }
    }

    fn sweep(&self, tree: &mut Tree) {
        const RECHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
        if cfg!(target_os = "linux") && !tree.reap() {
            return;
        }
        let began = Instant::now();
        tree.signal(Signal::TERM);
        while tree.reap() && began.elapsed() < GIVE_UP_AFTER {
            if began.elapsed() > TERM_GRACE {
                tree.signal(Signal::KILL);
                std::thread::sleep(Duration::from_millis(1));
            }
            let _ = poll(&mut [PollFd::new(&self.wakeups, PollFlags::IN)], Some(&RECHECK));
            self.forget_wakeups();
        }
    }
}

fn spawn(request: &Request, [stdin, stdout, stderr]: [OwnedFd; 3]) -> io::Result<Pid> {
    let (program, arguments) = request.argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&request.cwd).env("PWD", &request.cwd);
    command.stdin(stdin).stdout(stdout).stderr(stderr).process_group(0);
    let marker = (super::MARKER, &request.marker);
    for (name, value) in request.env.iter().map(|(name, value)| (name.as_str(), value)).chain([marker]) {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.spawn().map(|child| Pid::from_child(&child))
}

struct Tree {
    root: Pid,
    status: Option<WaitStatus>,
}

impl Tree {
    /// Collects the dead, and says whether anything lives.
    fn reap(&mut self) -> bool {
        loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.root => self.status = Some(status),
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    fn signal(&self, signal: Signal) {
        descendants::signal(&descendants::below(&descendants::table(), &[rustix::process::getpid()]), signal);
        // With no subreaper, orphans are known only by their process group.
        if cfg!(not(target_os = "linux")) {
            let _ = rustix::process::kill_process_group(self.root, signal);
        }
    }
}
