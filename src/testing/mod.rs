//! What is behind `wf test`.
//!
//! Each test has a [`Scratch`] directory and a process of its own, the [`worker`], whose environment knows nothing of
//! the user. The workflow under test runs as a child `wf`. The agents on its PATH are [`stand_in`]s, which ask the
//! worker's Lua what to do. All these processes find the scratch directory, and so the clock, through one variable.
//!
//! The kernel knows nothing of this module, which [`install`]s itself in it.

mod clock;
pub mod coverage;
pub mod from_run;
mod harness;
mod natives;
mod recording;
mod scratch;
pub mod stand_in;
pub mod suite;
mod tracer;
pub mod worker;

use clock::VirtualClock;
pub use harness::install;
use scratch::Scratch;
