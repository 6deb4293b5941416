//! Agents and their tools: against recorded transcripts and fakes, and, ignored by default, against the real CLIs.

mod calls;
mod real_builds;
mod real_calls;
mod real_failures;
mod real_nights;
mod real_places;
mod real_tools;
mod rig;
mod tools;
mod transcripts;
