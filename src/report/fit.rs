//! The coefficients of the context formula that would have fitted a run's measurements.

use serde::Serialize;

use crate::account::{Formula, Sample};

/// Far more than three coefficients need to settle to the nearest hundred tokens.
const SWEEPS: usize = 2000;

/// Every sample has one task remaining, so `base` and `per_remaining` can be known only as their sum, `start`.
/// A coefficient that the samples cannot determine is `None`, and kept its old value while the others were fitted.
#[derive(Serialize)]
pub struct Fit {
    start: f64,
    per_completed: Option<f64>,
    continuation: Option<f64>,
    /// In per cent, on the same samples.
    mean_error: f64,
    /// The flags that apply it.
    settings: String,
}

impl Fit {
    /// `None` unless there are more measurements than unknowns: fewer would fit perfectly and show nothing.
    pub fn of(samples: &[Sample], formula: Formula) -> Option<Self> {
        let terms = |sample: &Sample| [1.0, sample.completed as f64, f64::from(sample.continuing)];
        let rows: Vec<Row> = samples.iter().filter_map(|sample| Some((terms(sample), sample.measured?))).collect();
        let free = determined(&rows);
        if rows.len() <= free.iter().filter(|free| **free).count() {
            return None;
        }
        let old = [formula.base + formula.per_remaining, formula.per_completed, formula.continuation];
        let fitted = least_squares(&rows, old, free);
        let errors = rows.iter().map(|(terms, measured)| Sample::error_of(dot(terms, &fitted), *measured).abs());
        let (start, per_completed, continuation) =
            (fitted[0], free[1].then_some(fitted[1]), free[2].then_some(fitted[2]));
        let settings = [
            ("base", Some((start - formula.per_remaining).max(0.0))),
            ("per_completed", per_completed),
            ("per_remaining", (start < formula.per_remaining).then_some(start)),
            ("continuation", continuation),
        ];
        let flags = settings.iter().filter_map(|(name, value)| Some(format!("--set context.{name}={}", (*value)?)));
        let (mean_error, settings) = (errors.sum::<f64>() / rows.len() as f64, flags.collect::<Vec<_>>().join(" "));
        Some(Self { start, per_completed, continuation, mean_error, settings })
    }
}

/// What multiplies `start`, `per_completed` and `continuation`, and the measured size.
type Row = ([f64; 3], f64);

fn dot(terms: &[f64; 3], coefficients: &[f64; 3]) -> f64 {
    terms.iter().zip(coefficients).map(|(term, coefficient)| term * coefficient).sum()
}

/// Which coefficients the rows can tell apart from the others.
fn determined(rows: &[Row]) -> [bool; 3] {
    let completed = |continuing: f64| -> Vec<f64> {
        rows.iter().filter(|(terms, _)| terms[2] == continuing).map(|(terms, _)| terms[1]).collect()
    };
    let (first, later) = (completed(0.0), completed(1.0));
    let per_completed = [&first, &later].iter().any(|counts| counts.iter().any(|count| *count != counts[0]));
    let continuation = first.first().zip(later.first()).is_some_and(|(a, b)| per_completed || a == b);
    [true, per_completed, continuation]
}

/// Least squares with no coefficient below zero, by coordinate descent, to the nearest hundred.
fn least_squares(rows: &[Row], mut coefficients: [f64; 3], free: [bool; 3]) -> [f64; 3] {
    let free = || (0..3).filter(move |index| free[*index]);
    for index in std::iter::repeat_with(free).take(SWEEPS).flatten() {
        let pull: f64 = rows.iter().map(|(terms, size)| terms[index] * (size - dot(terms, &coefficients))).sum();
        let weight: f64 = rows.iter().map(|(terms, _)| terms[index].powi(2)).sum();
        coefficients[index] = (coefficients[index] + pull / weight).max(0.0);
    }
    free().for_each(|index| coefficients[index] = (coefficients[index] / 100.0).round() * 100.0);
    coefficients
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(samples: &[(usize, bool, f64)]) -> Option<(f64, Option<f64>, Option<f64>)> {
        let sample = |&(completed, continuing, size)| Sample {
            completed,
            continuing,
            measured: Some(size),
            ..Sample::default()
        };
        let formula = Formula { base: 20e3, per_completed: 15e3, per_remaining: 12e3, continuation: 5e3 };
        let fit = Fit::of(&samples.iter().map(sample).collect::<Vec<_>>(), formula)?;
        Some((fit.start, fit.per_completed, fit.continuation))
    }

    #[test]
    fn noisy_sizes_give_the_least_squares_line() {
        // The slope is the covariance over the variance, 47000 / 5, and the line passes through (1.5, 45000).
        let sizes = [(0, false, 31e3), (1, false, 39e3), (2, false, 52e3), (3, false, 58e3)];
        assert_eq!(fit(&sizes), Some((30_900.0, Some(9_400.0), None)));
    }

    #[test]
    fn a_long_run_that_is_nearly_all_continuation_still_settles() {
        let sample = |n: usize| (n % 10, n >= 10, 41e3 + 7e3 * (n % 10) as f64 + if n >= 10 { 2e3 } else { 0.0 });
        assert_eq!(fit(&(0..500).map(sample).collect::<Vec<_>>()), Some((41e3, Some(7e3), Some(2e3))));
    }

    #[test]
    fn what_the_samples_cannot_tell_apart_is_not_fitted() {
        assert_eq!(fit(&[(0, false, 30e3), (0, false, 34e3), (0, true, 35e3)]), Some((32e3, None, Some(3e3))));
        assert_eq!(fit(&[(0, false, 30e3), (0, false, 30e3), (1, true, 50e3)]), Some((30e3, None, None)));
        assert_eq!(fit(&[(0, false, 30e3), (1, false, 40e3)]), None);
        assert_eq!(fit(&[]), None);
    }

    #[test]
    fn no_coefficient_goes_below_zero() {
        assert_eq!(fit(&[(0, false, 50e3), (1, false, 40e3), (2, false, 30e3)]), Some((40e3, Some(0.0), None)));
    }
}
