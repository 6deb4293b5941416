//! Child processes that cannot outlive `wf`.
//!
//! Each child runs under a guard: a second `wf` process that holds a lifeline to this one and adopts every orphan
//! below it. Whatever ends a call, the guard ends the whole tree.

mod awake;
mod child;
mod descendants;
mod guard;
mod handle;
mod identity;
mod ledger;
pub mod link;
mod output;
mod pool;
mod protocol;

pub use awake::Awake;
pub use child::{Child, Ending, Progress, Spec};
pub use descendants::end_guards;
pub use guard::{GUARD_COMMAND, serve};
pub use handle::Handle;
pub use identity::{identity, shell_command};
pub use ledger::Ledger;
pub use output::{LINE_LIMIT, Line};
pub use pool::Pool;

/// Set in every guarded process, so that it can be recognised after its guard is gone.
pub const MARKER: &str = "WF_GUARD";
