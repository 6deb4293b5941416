//! How a command ends.

use crate::runner::Outcome;
use crate::store::Status;

/// The exit codes, which are a contract.
#[derive(Clone, Copy)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Refused = 2,
    Paused = 3,
    Interrupted = 130,
}

impl From<&Outcome> for Exit {
    fn from(outcome: &Outcome) -> Self {
        match outcome.finish.status {
            _ if outcome.refused => Self::Refused,
            Status::Done => Self::Done,
            Status::Paused if outcome.finish.error.as_ref().is_some_and(|error| error.expected) => Self::Done,
            Status::Paused => Self::Paused,
            Status::Interrupted => Self::Interrupted,
            Status::Failed | Status::Running => Self::Failed,
        }
    }
}
