//! The build loop, with scripted agents.

mod checkout;
mod checkpoints;
mod checks;
mod claims;
mod claude;
mod git;
mod iterations;
mod plan_text;
mod preflight;
mod stops;
