//! How a reader should take what a report says.

use serde::Serialize;

use crate::account::task::{
    APPROVED, BLOCKED, DONE, FAILED, INTERRUPTED, PENDING, REJECTED, RUNNING, UNCHANGED, UNVERIFIED, VERIFIED,
};

/// Best first.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    #[default]
    Neutral,
    Doubt,
    Bad,
}

/// The statuses that mean something to a report, in the order in which it lists them.
pub const STATUSES: [(&str, Tone, &str); 13] = [
    (VERIFIED, Tone::Good, "wf ran the checks on the work, and they passed"),
    (APPROVED, Tone::Good, "the reviewer found nothing that must change"),
    (REJECTED, Tone::Bad, "the reviewer asked for changes"),
    (FAILED, Tone::Bad, "no attempt was accepted"),
    (BLOCKED, Tone::Bad, "waiting for a person's answer"),
    (UNVERIFIED, Tone::Doubt, "accepted on the agent's word, with no check behind it"),
    (UNCHANGED, Tone::Doubt, "the agent said that nothing needed changing"),
    (INTERRUPTED, Tone::Doubt, "under way when the run stopped"),
    ("skipped", Tone::Doubt, "left out"),
    ("parked", Tone::Neutral, "not chosen to land"),
    (RUNNING, Tone::Neutral, "under way now"),
    (PENDING, Tone::Neutral, "still to do"),
    (DONE, Tone::Neutral, "marked as done, with no check in this run behind it"),
];

pub fn tone(status: &str) -> Tone {
    STATUSES.iter().find(|(name, ..)| *name == status).map_or(Tone::Neutral, |(_, tone, _)| *tone)
}
