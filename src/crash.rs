//! Crash points, at which a test can kill a debug build: `WF_CRASH_POINT=N` chooses the Nth, counted from 0.
//!
//! They lie before and after each journal record, before each program starts, and after each change made by `wf.fs`.

use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::{Signal, getpid, kill_process};

pub fn point() {
    static PASSED: AtomicUsize = AtomicUsize::new(0);
    let is_chosen = |point: String| point.parse() == Ok(PASSED.fetch_add(1, Ordering::Relaxed));
    if cfg!(debug_assertions) && std::env::var("WF_CRASH_POINT").is_ok_and(is_chosen) {
        let _ = kill_process(getpid(), Signal::KILL);
    }
}
