//! What people see. Displays read the event stream and nothing else, so a slow one cannot hold up a run.

mod diagnostic;
mod fit;
mod follower;
mod occasion;
mod plain;
pub mod tui;

pub use diagnostic::render_error;
pub use follower::Follower;
pub use occasion::{Bell, Occasion};
pub use plain::{Plain, Stream, Verbosity, ending, recount};
