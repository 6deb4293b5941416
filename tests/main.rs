//! Every test of the `wf` binary, as one program: it is linked once, and tests of all topics run side by side.
//!
//! Each folder is a topic, so `cargo test kernel::` runs one. The tests in `lua/` are run by `testing::bundled`.

mod agents;
mod authoring;
mod build;
mod common;
mod forges;
mod kernel;
mod model;
mod overnight;
mod parallel;
mod places;
mod planning;
mod plans;
mod ralph;
mod release;
mod report;
mod testing;
mod ui;
