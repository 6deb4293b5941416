//! The Lua side of the kernel. Apart from the natives of `wf test`, nothing else knows mlua.
//!
//! `api` holds the native functions. `prelude` is the Lua that builds the sandbox and the `wf` table from them: whatever
//! calls back into a script is written there, so that errors and waits never cross a Rust frame.

mod api;
mod cancellation;
mod convert;
mod decode;
mod error;
pub mod harness;
mod host;
mod lines;
mod prelude;
mod scope;
mod vm;

pub use host::{Host, RunState, Sink};
pub use lines::executable_lines;
pub use vm::Vm;

/// For writing the native functions that [`Vm::for_tests`] adds.
pub mod natives {
    pub use super::api::{Module, Seconds};
    pub use super::cancellation::wait;
    pub use super::convert::{options, to_lua};
    pub use super::decode::decode_line;
}
