//! The Lua side of the kernel, and the only module that knows mlua.
//!
//! `api` holds the native functions. `prelude` is the Lua that builds the sandbox and the `wf` table from them: whatever
//! calls back into a script is written there, so that errors and waits never cross a Rust frame.

mod api;
mod cancellation;
mod convert;
mod coverage;
mod decode;
mod error;
mod host;
mod prelude;
mod scope;
mod vm;

pub use coverage::executable_lines;
pub use host::{Host, RunState, Sink};
pub use vm::Vm;
