//! Guards are reused from one call to the next, which saves starting a process for every `git` command.

use std::cell::RefCell;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::{GUARD_COMMAND, Ledger};

#[derive(Default)]
pub struct Pool {
    pub(super) ledger: Option<Ledger>,
    idle: RefCell<Vec<UnixStream>>,
    guards: RefCell<Vec<std::process::Child>>,
}

impl Pool {
    pub fn new(ledger: Option<Ledger>) -> Self {
        Self { ledger, ..Self::default() }
    }

    /// The socket of a guard that has no child.
    pub(super) fn take(&self) -> io::Result<UnixStream> {
        while let Some(socket) = self.idle.borrow_mut().pop() {
            if is_connected(&socket) {
                return Ok(socket);
            }
        }
        let (ours, theirs) = UnixStream::pair()?;
        let ledger = self.ledger.as_ref().map(Ledger::share).transpose()?;
        let guard = Command::new(own_executable()?)
            .arg0("wf")
            .arg(GUARD_COMMAND)
            .stdin(OwnedFd::from(theirs))
            .stdout(ledger.map_or_else(Stdio::null, Stdio::from))
            .stderr(Stdio::null())
            .spawn()?;
        let mut guards = self.guards.borrow_mut();
        guards.retain_mut(|guard| matches!(guard.try_wait(), Ok(None)));
        guards.push(guard);
        Ok(ours)
    }

    pub(super) fn give_back(&self, socket: UnixStream) {
        self.idle.borrow_mut().push(socket);
    }

    /// Returns once every guard, and so every descendant, has ended.
    pub fn shut_down(&self) {
        self.idle.borrow_mut().clear();
        for mut guard in self.guards.borrow_mut().drain(..) {
            // A call that was abandoned still holds its guard's socket open.
            let _ =
                rustix::process::kill_process(rustix::process::Pid::from_child(&guard), rustix::process::Signal::TERM);
            let _ = guard.wait();
        }
    }
}

fn is_connected(socket: &UnixStream) -> bool {
    use rustix::net::{RecvFlags, recv};
    matches!(recv(socket, &mut [0; 1], RecvFlags::PEEK | RecvFlags::DONTWAIT), Err(rustix::io::Errno::AGAIN))
}

/// On Linux this is the running program even after an upgrade has replaced its file.
pub(super) fn own_executable() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
