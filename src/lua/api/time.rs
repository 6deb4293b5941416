//! `wf.now`, `wf.sleep` and `wf.time`.

use std::rc::Rc;
use std::time::Duration;

use jiff::tz::TimeZone;
use mlua::{Lua, Value};
use serde::Deserialize;

use super::{Module, tasks};
use crate::clock;
use crate::error::{Error, Result, kind};
use crate::lua::{Host, cancellation, convert};

/// A number of seconds, or text such as `"15m"`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub struct Seconds(pub Duration);

impl Seconds {
    /// As a limit, where zero means none.
    pub fn limit(self) -> Option<Duration> {
        Some(self.0).filter(|duration| !duration.is_zero())
    }
}

impl TryFrom<serde_json::Value> for Seconds {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        // Adding more than this to the present could overflow.
        const CENTURY: f64 = 3.2e9;
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        clock::parse_duration(&text).map(|seconds| Self(Duration::from_secs_f64(seconds.min(CENTURY))))
    }
}

pub(super) fn register(wf: &Module<'_>) -> mlua::Result<()> {
    wf.function("now", |_, _, ()| Ok(clock::now()))?.async_function("sleep", sleep)?;
    wf.child("time")?
        .function("iso", |_, _, time: Option<f64>| Ok(clock::timestamp(time.unwrap_or_else(clock::now)).to_string()))?
        .function("format", format)?
        .function("parse", |_, _, (text, format): (String, Option<String>)| Ok(parse(&text, format.as_deref())))?
        .function("span", |_, _, seconds: f64| Ok(clock::format_duration(seconds)))?
        .function("seconds", |_, _, text: String| Ok(clock::parse_duration(&text).ok()))?;
    Ok(())
}

async fn sleep(lua: Lua, host: Rc<Host>, duration: Value) -> Result<()> {
    host.run_state()?;
    let Seconds(duration) = convert::options(&lua, "wf.sleep", &duration)?;
    let nap = host.control.pause.run_until_cancelled(clock::sleep(duration));
    cancellation::wait(&host, async { nap.await.ok_or_else(tasks::paused_on_request) }).await
}

fn format(_: &Lua, _: &Host, (format, time): (String, Option<f64>)) -> Result<String> {
    let local = clock::timestamp(time.unwrap_or_else(clock::now)).to_zoned_datetime(TimeZone::system());
    jiff::fmt::strtime::format(&format, &local)
        .map_err(|cause| Error::new(kind::API, format!("wf.time.format: {cause}")))
}

/// A time with no zone is local.
fn parse(text: &str, format: Option<&str>) -> Option<i64> {
    let (exact, civil) = match format {
        Some(format) => (jiff::Timestamp::strptime(format, text), jiff::civil::DateTime::strptime(format, text)),
        None => (text.parse(), text.parse()),
    };
    Some(
        exact
            .or_else(|_| Ok::<_, jiff::Error>(civil?.to_zoned_datetime(TimeZone::system())?.timestamp()))
            .ok()?
            .as_second(),
    )
}
