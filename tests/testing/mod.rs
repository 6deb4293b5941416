//! `wf test`, and the bundled scripts as it tests them.

mod bundled;
mod from_run;
mod recorder;
mod runner;
