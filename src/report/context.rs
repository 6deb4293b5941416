//! The estimated size of conversations beside the size that agents reported.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::account::Sample;

/// The error, in per cent, that the estimate aims to stay within.
const AIM: f64 = 15.0;

#[derive(Serialize)]
pub struct Comparison {
    iterations: Vec<Iteration>,
    /// How many samples have a measurement, and how many of those are within the aim.
    measured: usize,
    within_aim: usize,
    aim: f64,
    mean_error: Option<f64>,
    /// The largest number that a chart has to show.
    scale: f64,
}

#[derive(Serialize)]
struct Iteration {
    samples: Vec<Sample>,
    /// The sample with the largest conversation.
    fullest: Sample,
}

impl Comparison {
    pub fn of(samples: &[Sample], threshold: Option<f64>) -> Option<Self> {
        let mut by_iteration = BTreeMap::<usize, Vec<Sample>>::new();
        samples.iter().for_each(|sample| by_iteration.entry(sample.iteration).or_default().push(sample.clone()));
        let iteration = |samples: Vec<Sample>| {
            let size = |sample: &&Sample| (sample.measured.map(|size| size as u64), sample.estimated as u64);
            Some(Iteration { fullest: samples.iter().max_by_key(size)?.clone(), samples })
        };
        let errors: Vec<_> = samples.iter().filter_map(|sample| sample.error).map(f64::abs).collect();
        let sizes = samples.iter().flat_map(|sample| [Some(sample.estimated), sample.measured]);
        (!samples.is_empty()).then(|| Self {
            iterations: by_iteration.into_values().filter_map(iteration).collect(),
            measured: errors.len(),
            within_aim: errors.iter().filter(|error| **error <= AIM).count(),
            aim: AIM,
            mean_error: (!errors.is_empty()).then(|| errors.iter().sum::<f64>() / errors.len() as f64),
            scale: sizes.chain([threshold]).flatten().fold(1.0, f64::max),
        })
    }
}
