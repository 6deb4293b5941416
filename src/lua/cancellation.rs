//! Cancellation, as a script meets it: one `cancelled` error from the wait it is in, after which its cleanup may wait.

use std::cell::Cell;
use std::rc::Rc;

use tokio_util::sync::CancellationToken;

use super::Host;
use crate::error::{Error, Result};

tokio::task_local! {
    static LISTENER: Rc<Listener>;
}

/// The main function, or one branch of `wf.parallel`.
struct Listener {
    cancel: CancellationToken,
    delivered: Cell<bool>,
}

pub fn within<F: Future>(cancel: CancellationToken, future: F) -> impl Future<Output = F::Output> {
    LISTENER.scope(Rc::new(Listener { cancel, delivered: Cell::new(false) }), future)
}

/// The listener, if its cancellation has yet to be delivered.
fn listening() -> Option<Rc<Listener>> {
    LISTENER.try_with(Rc::clone).ok().filter(|listener| !listener.delivered.get())
}

/// A token for branches: cancelled with the caller, unless that is already cleaning up.
pub fn child_token() -> CancellationToken {
    listening().map_or_else(CancellationToken::new, |listener| listener.cancel.child_token())
}

/// Raises `cancelled` if that is due, so that nothing new starts.
pub fn check() -> Result<()> {
    match listening().filter(|listener| listener.cancel.is_cancelled()) {
        Some(listener) => {
            listener.delivered.set(true);
            Err(Error::cancelled())
        }
        None => Ok(()),
    }
}

/// Every wait of a script goes through here.
pub async fn wait<T>(host: &Host, future: impl Future<Output = Result<T>>) -> Result<T> {
    check()?;
    let outcome = match listening() {
        Some(listener) => listener.cancel.run_until_cancelled(future).await,
        None => Some(future.await),
    };
    host.control.begin_computing();
    outcome.unwrap_or_else(|| check().and(Err(Error::cancelled())))
}
