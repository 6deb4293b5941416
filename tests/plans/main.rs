//! Reading plans and writing progress back. The grammar of each dialect is tested in `tests/lua/plans`.

#[path = "../common/mod.rs"]
pub mod common;

mod corpus;
mod dialects;
mod write_back;
