//! What people see. Displays read the event stream and nothing else, so a slow one cannot hold up a run.

mod diagnostic;
mod follower;
mod plain;

pub use diagnostic::render_error;
pub use follower::Follower;
pub use plain::{Plain, Stream, Verbosity, ending};
