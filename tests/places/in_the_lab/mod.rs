//! The tests that need the lab to have been started.

mod containers;
mod lab;
mod machines;
