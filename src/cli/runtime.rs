//! The asynchronous runtime of a command.

use crate::error::{Error, Result, kind};

/// Runs `future` on this thread, which is the one that Lua lives on.
pub fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|cause| Error::new(kind::STATE, format!("cannot start: {cause}")))?.block_on(future)
}
