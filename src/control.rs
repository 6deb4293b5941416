//! Requests to stop, and the watchdog that enforces them when the Lua thread cannot.
//!
//! No hook reaches into a Lua pattern match, so signals are handled on other threads, which can end the process.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, kind};
use crate::store::{Mailbox, Request};
use crate::{clock, process};

/// How long a cancelled script may spend cleaning up.
pub const CLEANUP_TIME: Duration = Duration::from_secs(6);
/// How long the Lua thread may ignore a request to stop before the process is ended around it.
const PATIENCE: Duration = Duration::from_secs(1);
const WATCH_INTERVAL: Duration = Duration::from_millis(50);
const IDLE: u64 = u64::MAX;

pub struct Control {
    pub cancel: CancellationToken,
    pub pause: CancellationToken,
    epoch: Instant,
    /// Milliseconds after `epoch` at which Lua last began to compute.
    busy_since: AtomicU64,
    compute_limit_ms: AtomicU64,
    interrupts: AtomicUsize,
    mailbox: OnceLock<Mailbox>,
}

impl Control {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            cancel: CancellationToken::new(),
            pause: CancellationToken::new(),
            epoch: Instant::now(),
            busy_since: AtomicU64::new(IDLE),
            compute_limit_ms: AtomicU64::new(10_000),
            interrupts: AtomicUsize::new(0),
            mailbox: OnceLock::new(),
        })
    }

    pub fn begin_computing(&self) {
        self.busy_since.store(self.epoch.elapsed().as_millis() as u64, Relaxed);
    }

    pub fn end_computing(&self) {
        self.busy_since.store(IDLE, Relaxed);
    }

    pub fn limit_computing(&self, limit: Duration) {
        self.compute_limit_ms.store(limit.as_millis() as u64, Relaxed);
    }

    /// Why Lua must stop computing now, allowing it `slack` beyond each limit.
    pub fn overrun(&self, slack: Duration) -> Option<Error> {
        const AFTER_CANCEL: Duration = Duration::from_millis(250);
        let busy = self.epoch.elapsed().checked_sub(Duration::from_millis(self.busy_since.load(Relaxed)))?;
        let limit = Duration::from_millis(self.compute_limit_ms.load(Relaxed));
        if self.cancel.is_cancelled() && busy > AFTER_CANCEL + slack {
            return Some(Error::cancelled());
        }
        (!limit.is_zero() && busy > limit + slack).then(|| {
            let limit = clock::format_duration(limit.as_secs_f64());
            Error::new(kind::LIMIT, format!("the script computed for {limit} without waiting for anything")).hint(
                "look for an endless loop or a slow pattern (`wf.re` runs in linear time); the setting is limits.compute",
            )
        })
    }

    /// From now on, obeys `wf pause` and `wf stop` for this run.
    pub fn listen(&self, mailbox: Mailbox) {
        self.mailbox.get_or_init(|| mailbox);
    }

    /// Takes up requests from other terminals.
    pub fn read_mail(&self) {
        let Some(mailbox) = self.mailbox.get() else { return };
        if mailbox.has(Request::Stop) {
            self.cancel.cancel();
        }
        if mailbox.has(Request::Pause) {
            self.pause.cancel();
        }
    }

    /// Starts the threads that watch for signals and overruns. `abort` reports the error and ends the process.
    pub fn watch(self: &Arc<Self>, abort: impl FnOnce(Error) + Send + 'static) -> std::io::Result<()> {
        // Catching SIGXFSZ turns a file-size limit into an ordinary write error.
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGQUIT, SIGXFSZ])?;
        if !hangup_is_ignored() {
            signals.add_signal(SIGHUP)?;
        }
        let control = Arc::clone(self);
        thread::spawn(move || {
            for signal in signals.forever().filter(|signal| *signal != SIGXFSZ) {
                control.interrupts.fetch_add(usize::from(signal == SIGINT), Relaxed);
                control.cancel.cancel();
            }
        });
        let control = Arc::clone(self);
        thread::spawn(move || {
            let error = control.wait_for_emergency();
            process::end_guards();
            abort(error);
        });
        Ok(())
    }

    fn wait_for_emergency(&self) -> Error {
        let mut cancelled_at = None;
        loop {
            thread::sleep(WATCH_INTERVAL);
            self.read_mail();
            if let Some(error) = self.overrun(PATIENCE) {
                return error;
            }
            if self.cancel.is_cancelled() {
                let waited = cancelled_at.get_or_insert_with(Instant::now).elapsed();
                if waited > CLEANUP_TIME + 2 * PATIENCE || (self.interrupts.load(Relaxed) > 1 && waited > PATIENCE) {
                    return Error::cancelled();
                }
            }
        }
    }
}

/// `nohup` ignores SIGHUP so that the run outlives its terminal; installing a handler would undo that.
fn hangup_is_ignored() -> bool {
    let mut action = std::mem::MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with a null new action, `sigaction` only fills in `action`, for which all zeroes are valid.
    unsafe {
        libc::sigaction(SIGHUP, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}
