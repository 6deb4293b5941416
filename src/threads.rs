//! Starting a thread, which the system may refuse.

use std::thread::{Builder, JoinHandle};

use crate::error::{Error, Result, kind};

/// `purpose` completes "a thread to …".
pub fn spawn<T: Send + 'static>(purpose: &str, work: impl FnOnce() -> T + Send + 'static) -> Result<JoinHandle<T>> {
    Builder::new().spawn(work).map_err(|cause| {
        Error::new(kind::LIMIT, format!("cannot start a thread to {purpose}: {cause}"))
            .hint("memory or processes have run out: raise `ulimit -v`, `ulimit -u` or the container's limits")
    })
}
