//! The build's estimate of context, and what was measured beside it.

use serde::Serialize;

use super::fields::Fields;

/// What the workflow says would have estimated better.
#[derive(Clone, Serialize)]
pub struct Advice {
    settings: String,
    /// In per cent, with those.
    mean_error: f64,
}

impl Advice {
    pub(super) fn read(fields: Fields<'_>) -> Option<Self> {
        Some(Self { settings: fields.text("settings")?, mean_error: fields.number("mean_error")? })
    }
}

/// A conversation at the end of a task.
#[derive(Clone, Default, Serialize)]
pub struct Sample {
    pub task: String,
    pub iteration: usize,
    pub estimated: f64,
    pub measured: Option<f64>,
    /// In per cent of `measured`; positive for an estimate that was too high.
    pub error: Option<f64>,
}

impl Sample {
    pub(super) fn read(fields: Fields<'_>) -> Option<Self> {
        let (estimated, measured) = (fields.number("estimated")?, fields.number("measured").filter(|size| *size > 0.0));
        Some(Self {
            task: fields.label("task").unwrap_or_default(),
            iteration: fields.count("iteration").unwrap_or(1),
            estimated,
            measured,
            error: measured.map(|measured| (estimated - measured) / measured * 100.0),
        })
    }
}
