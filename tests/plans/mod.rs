//! Reading plans and writing progress back. The grammar of each dialect is tested in `tests/lua/plans`.

mod corpus;
mod dialects;
mod write_back;
