//! What makes a build safe to leave: deaths, deadlines, limits, people and tampering.

mod budgets;
mod crashes;
mod deadlines;
mod judge;
mod limits;
mod orphans;
mod people;
mod tasks;
