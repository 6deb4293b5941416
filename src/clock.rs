//! The time as scripts and stored records see it.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures_util::future::LocalBoxFuture;

static SIMULATION: OnceLock<&'static dyn Simulation> = OnceLock::new();

/// A clock that stands in for the real one.
pub trait Simulation: Sync {
    /// How many seconds it is ahead of the real clock.
    fn lead(&self) -> f64;

    fn sleep_until(&self, end: f64) -> LocalBoxFuture<'_, ()>;
}

/// Makes this process follow `simulation` from now on.
pub fn simulate(simulation: &'static dyn Simulation) {
    SIMULATION.get_or_init(|| simulation);
}

/// Seconds since the Unix epoch, to the millisecond.
pub fn now() -> f64 {
    let real = seconds(SystemTime::now());
    SIMULATION.get().map_or(real, |clock| ((real + clock.lead()) * 1000.0).round() / 1000.0)
}

pub fn seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as f64 / 1000.0
}

pub fn timestamp(seconds: f64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(seconds as i64).unwrap_or(jiff::Timestamp::MAX)
}

/// Sleeps by the wall clock, so that time during which the machine is suspended counts.
pub async fn sleep(duration: Duration) {
    const LONGEST_NAP: f64 = 10.0;
    let end = now() + duration.as_secs_f64();
    if let Some(clock) = SIMULATION.get() {
        return clock.sleep_until(end).await;
    }
    loop {
        let left = (end - now()).max(0.0);
        tokio::time::sleep(Duration::from_secs_f64(left.min(LONGEST_NAP))).await;
        if left <= LONGEST_NAP {
            return;
        }
    }
}

/// Reads `90`, `90s`, `1.5h` or `1h 30m` as seconds.
pub fn parse_duration(text: &str) -> Result<f64, String> {
    match text.trim().parse::<f64>() {
        Ok(seconds) if seconds.is_finite() && seconds >= 0.0 => Ok(seconds),
        _ => humantime::parse_duration(text.trim())
            .map(|duration| duration.as_secs_f64())
            .map_err(|_| "expected a duration such as 90s, 15m or 2h".to_owned()),
    }
}

/// Writes seconds as `45s`, `3m 20s` or `2h 5m`.
pub fn format_duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    let (large, large_unit, small, small_unit) = match whole {
        _ if seconds < 10.0 => return format!("{}s", (seconds * 10.0).round() / 10.0),
        0..60 => return format!("{whole}s"),
        60..3600 => (whole / 60, "m", whole % 60, "s"),
        _ => (whole / 3600, "h", whole % 3600 / 60, "m"),
    };
    if small == 0 { format!("{large}{large_unit}") } else { format!("{large}{large_unit} {small}{small_unit}") }
}
