//! Requests to stop, and the watchdog that enforces them when the Lua thread cannot.
//!
//! No hook reaches into a Lua pattern match, so signals are handled on other threads, which can end the process.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result, kind};
use crate::store::{Mailbox, Request};
use crate::{clock, process, threads};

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
    /// Microseconds after `epoch` at which the Lua thread last stopped waiting.
    busy_since: AtomicU64,
    /// Like `busy_since`, but later by the time that has gone into file work since.
    computing_since: AtomicU64,
    compute_limit_ms: AtomicU64,
    interrupts: AtomicUsize,
    signalled: AtomicBool,
    /// Milliseconds after `epoch` until which the keyboard's signals are meant for another program.
    deaf_until: AtomicU64,
    retired: AtomicBool,
    taken_over: AtomicBool,
    mailbox: OnceLock<Mailbox>,
}

impl Control {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            cancel: CancellationToken::new(),
            pause: CancellationToken::new(),
            epoch: Instant::now(),
            busy_since: AtomicU64::new(IDLE),
            computing_since: AtomicU64::new(IDLE),
            compute_limit_ms: AtomicU64::new(10_000),
            interrupts: AtomicUsize::new(0),
            signalled: AtomicBool::new(false),
            deaf_until: AtomicU64::new(0),
            retired: AtomicBool::new(false),
            taken_over: AtomicBool::new(false),
            mailbox: OnceLock::new(),
        })
    }

    fn age_ms(&self) -> u64 {
        self.epoch.elapsed().as_millis() as u64
    }

    fn age_us(&self) -> u64 {
        self.epoch.elapsed().as_micros() as u64
    }

    /// Zero for a `moment` that is [`IDLE`].
    fn time_since(&self, moment: &AtomicU64) -> Duration {
        Duration::from_micros(self.age_us().saturating_sub(moment.load(Relaxed)))
    }

    pub fn begin_computing(&self) {
        let now = self.age_us();
        self.busy_since.store(now, Relaxed);
        self.computing_since.store(now, Relaxed);
    }

    pub fn end_computing(&self) {
        self.busy_since.store(IDLE, Relaxed);
        self.computing_since.store(IDLE, Relaxed);
    }

    /// Does `work` without counting it as computing. A request to stop does not wait for it.
    pub fn uncounted<T>(&self, work: impl FnOnce() -> T) -> T {
        let began = self.age_us();
        let computing_since = self.computing_since.swap(IDLE, Relaxed);
        let result = work();
        self.computing_since.store(computing_since.saturating_add(self.age_us() - began), Relaxed);
        result
    }

    pub fn limit_computing(&self, limit: Duration) {
        self.compute_limit_ms.store(limit.as_millis() as u64, Relaxed);
    }

    /// Why Lua must stop computing now, allowing it `slack` beyond each limit.
    pub fn overrun(&self, slack: Duration) -> Option<Error> {
        const AFTER_CANCEL: Duration = Duration::from_millis(250);
        let limit = Duration::from_millis(self.compute_limit_ms.load(Relaxed));
        if self.cancel.is_cancelled() && self.time_since(&self.busy_since) > AFTER_CANCEL + slack {
            return Some(Error::cancelled());
        }
        (!limit.is_zero() && self.time_since(&self.computing_since) > limit + slack).then(|| {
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
        if !self.cancel.is_cancelled() && mailbox.is_taken_over() {
            self.taken_over.store(true, Relaxed);
            self.cancel.cancel();
        }
    }

    /// Whether it was a person taking over who cancelled the run.
    pub fn was_taken_over(&self) -> bool {
        self.taken_over.load(Relaxed)
    }

    pub fn was_signalled(&self) -> bool {
        self.signalled.load(Relaxed)
    }

    /// Says that no script is running any more. From now on only a signal limits how long the process may stay.
    pub fn retire(&self) {
        self.retired.store(true, Relaxed);
    }

    /// Runs `program`, to which Ctrl-C and Ctrl-\ belong meanwhile.
    pub fn lend_keyboard<T>(&self, program: impl FnOnce() -> T) -> T {
        // The Ctrl-C that ended the program may reach our thread after the news of its end.
        const LATE_MS: u64 = 500;
        self.deaf_until.store(u64::MAX, Relaxed);
        let result = program();
        self.deaf_until.store(self.age_ms() + LATE_MS, Relaxed);
        result
    }

    /// Starts the threads that watch for signals and overruns. `abort` reports the error and ends the process.
    pub fn watch(self: &Arc<Self>, abort: impl FnOnce(Error) + Send + 'static) -> Result<()> {
        let mut signals =
            catch_signals().map_err(|cause| Error::new(kind::STATE, format!("cannot watch for signals: {cause}")))?;
        let control = Arc::clone(self);
        threads::spawn("watch for signals", move || {
            for signal in signals.forever().filter(|signal| *signal != SIGXFSZ) {
                if matches!(signal, SIGINT | SIGQUIT) && control.age_ms() < control.deaf_until.load(Relaxed) {
                    continue;
                }
                control.signalled.store(true, Relaxed);
                control.interrupts.fetch_add(usize::from(signal == SIGINT), Relaxed);
                control.cancel.cancel();
            }
        })?;
        let control = Arc::clone(self);
        threads::spawn("enforce the limits on scripts", move || {
            let error = control.wait_for_emergency();
            process::end_guards();
            abort(error);
        })?;
        Ok(())
    }

    fn wait_for_emergency(&self) -> Error {
        let mut cancelled_at = None;
        loop {
            thread::sleep(WATCH_INTERVAL);
            if self.retired.load(Relaxed) && !self.was_signalled() {
                cancelled_at = None;
                continue;
            }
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

fn catch_signals() -> std::io::Result<Signals> {
    // Catching SIGXFSZ turns a file-size limit into an ordinary write error.
    let signals = Signals::new([SIGINT, SIGTERM, SIGQUIT, SIGXFSZ])?;
    if !hangup_is_ignored() {
        signals.add_signal(SIGHUP)?;
    }
    Ok(signals)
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
