//! What becomes of this process while it attends to a run.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::sync::Arc;

use crate::cli::exit::Exit;
use crate::cli::output::say_last_words;
use crate::control::Control;
use crate::error::{Error, Result};

/// Takes note of signals, for a command that runs no script but must tidy up before it ends.
pub fn catch_signals() -> Result<Arc<Control>> {
    let control = Control::new();
    control.retire();
    let abort = |_| {
        say_last_words(|| ());
        std::process::exit(Exit::Interrupted as i32);
    };
    control.watch(abort).map(|()| control)
}

/// Turns this process into `wf resume`, so that whoever waits for it goes on waiting. Returns only if that fails.
pub fn become_resume(run_id: &str, options: &[&str]) -> Error {
    let program = std::env::current_exe().unwrap_or_else(|_| "wf".into());
    let cause = std::process::Command::new(&program).args(["resume", run_id]).args(options).exec();
    Error::io("start", Path::new(&program), &cause).hint(format!("run `wf resume {run_id}`"))
}
