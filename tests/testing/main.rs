//! `wf test`, and the bundled scripts as it tests them.

#[path = "../common/mod.rs"]
pub mod common;

mod bundled;
mod from_run;
mod recorder;
mod runner;
