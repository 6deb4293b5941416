//! One run, from loading its script to recording how it ended.

mod outcome;
mod session;
mod workflow;

pub use outcome::Outcome;
pub use session::{Launch, Session, check_steps};
pub use workflow::{Context, Workflow, explain};
