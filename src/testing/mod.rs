//! What is behind `wf test`.
//!
//! Each test has a [`Scratch`] directory and a process of its own, the [`worker`], whose environment knows nothing of
//! the user. The workflow under test runs as a child `wf`. The agents on its PATH are [`stand_in`]s, which ask the
//! worker's Lua what to do. All these processes find the scratch directory, and so the clock, through one variable.

mod clock;
pub mod coverage;
pub mod from_run;
pub mod recorder;
mod recording;
mod scratch;
pub mod stand_in;
pub mod suite;
pub mod worker;

pub use clock::VirtualClock;
pub use scratch::{Scratch, identity};
