//! Where the script is: the name of its `wf.call`, for the events that it emits, and the root that its paths start from.
//! `prelude/scope.lua` has the rest.

use std::cell::RefCell;
use std::path::PathBuf;

#[derive(Default)]
struct Position {
    name: RefCell<Option<String>>,
    root: RefCell<Option<PathBuf>>,
}

tokio::task_local! {
    static POSITION: Position;
}

/// Lets `future`, the main function or one branch of `wf.parallel`, move without affecting any other.
pub fn track<F: Future>(future: F) -> impl Future<Output = F::Output> {
    POSITION.scope(Position { root: RefCell::new(root()), ..Position::default() }, future)
}

pub fn set_name(name: Option<String>) {
    POSITION.with(|position| position.name.replace(name));
}

/// `None` in the run's own scope.
pub fn name() -> Option<String> {
    POSITION.try_with(|position| position.name.borrow().clone()).ok().flatten()
}

/// Returns the root that it had.
pub fn replace_root(root: Option<PathBuf>) -> Option<PathBuf> {
    POSITION.try_with(|position| position.root.replace(root)).ok().flatten()
}

/// `None` for the project's own.
pub fn root() -> Option<PathBuf> {
    POSITION.try_with(|position| position.root.borrow().clone()).ok().flatten()
}
