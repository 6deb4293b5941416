//! The name of the `wf.call` that the script is in, for the events that it emits. `prelude/scope.lua` has the rest.

use std::cell::RefCell;

tokio::task_local! {
    static NAME: RefCell<Option<String>>;
}

/// Lets `future`, the main function or one branch of `wf.parallel`, enter scopes without affecting any other.
pub fn track<F: Future>(future: F) -> impl Future<Output = F::Output> {
    NAME.scope(RefCell::default(), future)
}

pub fn set_name(name: Option<String>) {
    NAME.with(|current| current.replace(name));
}

/// `None` in the run's own scope.
pub fn name() -> Option<String> {
    NAME.try_with(|current| current.borrow().clone()).ok().flatten()
}
