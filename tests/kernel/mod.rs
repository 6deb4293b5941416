//! The kernel, through scripts and the command line.

mod commands;
mod crash_points;
mod exec;
mod files;
mod formats;
mod imports;
mod json;
mod parallel;
mod sandbox;
mod scopes;
mod scripts;
mod settings;
mod spawn;
mod steps;
mod threads;
