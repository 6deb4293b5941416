//! Cancellation, as a script meets it: one `cancelled` error from the wait it is in, after which its cleanup may wait.

use std::cell::Cell;
use std::rc::Rc;

use tokio_util::sync::CancellationToken;

use super::Host;
use crate::error::{Error, Result};

tokio::task_local! {
    static SCOPE: Rc<Scope>;
}

/// The main function, or one branch of `wf.parallel`.
struct Scope {
    cancel: CancellationToken,
    delivered: Cell<bool>,
}

pub fn within<F: Future>(cancel: CancellationToken, future: F) -> impl Future<Output = F::Output> {
    SCOPE.scope(Rc::new(Scope { cancel, delivered: Cell::new(false) }), future)
}

/// The scope whose cancellation has yet to be delivered.
fn listening() -> Option<Rc<Scope>> {
    SCOPE.try_with(Rc::clone).ok().filter(|scope| !scope.delivered.get())
}

/// A token for branches: cancelled with the present scope, unless that is already cleaning up.
pub fn child_token() -> CancellationToken {
    listening().map_or_else(CancellationToken::new, |scope| scope.cancel.child_token())
}

/// Raises `cancelled` if that is due, so that nothing new starts.
pub fn check() -> Result<()> {
    match listening().filter(|scope| scope.cancel.is_cancelled()) {
        Some(scope) => {
            scope.delivered.set(true);
            Err(Error::cancelled())
        }
        None => Ok(()),
    }
}

/// Every wait of a script goes through here.
pub async fn wait<T>(host: &Host, future: impl Future<Output = Result<T>>) -> Result<T> {
    check()?;
    let outcome = match listening() {
        Some(scope) => scope.cancel.run_until_cancelled(future).await,
        None => Some(future.await),
    };
    host.control.begin_computing();
    outcome.unwrap_or_else(|| check().and(Err(Error::cancelled())))
}
