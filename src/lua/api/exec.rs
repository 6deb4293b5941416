//! The natives behind `wf.exec` and `wf.spawn`, and `wf.env` and `wf.which`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use mlua::{IntoLuaMulti, Lua, LuaString, MultiValue, UserData, UserDataRef, UserDataRefMut, Value};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Module;
use super::time::Seconds;
use crate::error::{Error, Result, kind};
use crate::event::{Event, Level};
use crate::lua::decode::decode_line;
use crate::lua::harness::{self, Deadline};
use crate::lua::{Host, cancellation, convert};
use crate::process::link::Route;
use crate::process::{self, Child, Handle, LINE_LIMIT, Line, Progress, Spec};
use crate::{clock, crash};

const DEFAULT_KEEP: usize = 1 << 20;

pub(super) fn register(wf: &Module<'_>, kernel: &Module<'_>) -> mlua::Result<()> {
    wf.function("env", |_, _, name: String| Ok(std::env::var_os(name)))?;
    wf.function(
        "which",
        |_, host, name: String| Ok(which::which_in(name, std::env::var_os("PATH"), host.root()).ok()),
    )?;
    kernel
        .function("spawn", spawn)?
        .async_function("advance", advance)?
        .function("seconds", |lua, _, (name, value): (String, Value)| {
            Ok(convert::options::<Seconds>(lua, &name, &value)?.0.as_secs_f64())
        })?
        .function("write_input", |_, _, (handle, text): (UserDataRef<Shared>, LuaString)| {
            handle.0.write(&text.as_bytes())
        })?
        .function("close_input", |_, _, handle: UserDataRef<Shared>| {
            handle.0.close_input();
            Ok(())
        })?
        .function("end_after", |_, _, (handle, grace): (UserDataRef<Shared>, Option<f64>)| {
            handle.0.end_after(grace.map(duration));
            Ok(())
        })?
        .async_function("stop", |_, _, mut running: UserDataRefMut<Running>| async move {
            running.child.stop().await;
            Ok(())
        })?;
    Ok(())
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    cwd: Option<PathBuf>,
    env: BTreeMap<String, serde_json::Value>,
    timeout: Option<Seconds>,
    idle_timeout: Option<Seconds>,
    notice_after: Option<Seconds>,
    /// For the prelude, which obeys the callbacks.
    #[serde(rename = "linger")]
    _linger: Option<Seconds>,
    label: Option<String>,
    log: Option<bool>,
    keep: Option<usize>,
    merge_stderr: bool,
    keep_background: bool,
    through: Option<Route>,
    /// For the prelude, which does the tracking.
    #[serde(rename = "record_changes")]
    _record_changes: bool,
    // The prelude keeps these, and passes on only that they were given.
    stdin: Option<IgnoredAny>,
    on_line: Option<IgnoredAny>,
    on_json: Option<IgnoredAny>,
    on_stderr: Option<IgnoredAny>,
}

struct Running {
    child: Child,
    label: String,
    wants_text: bool,
    wants_json: bool,
    notice_after: Duration,
    /// The one that silence would pass first.
    first_deadline: Option<Deadline>,
}

impl UserData for Running {}

struct Shared(Rc<Handle>);

impl UserData for Shared {}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// Also returns what identifies the command in a recording, if it is logged.
fn spawn(
    lua: &Lua,
    host: &Host,
    (is_spawn, argv, options, stdin): (bool, Value, Value, Option<LuaString>),
) -> Result<(Running, Shared, Value)> {
    let name = if is_spawn { "wf.spawn" } else { "wf.exec" };
    let run_state = host.run_state()?;
    let argv = read_argv(lua, name, &argv)?;
    let options: Options = convert::options(lua, name, &options)?;
    // Without a callback, the lines are for `child:read`.
    let wants_text = options.on_line.is_some() || is_spawn && options.on_json.is_none();
    cancellation::check()?;
    let program = Path::new(&argv[0]).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let label = options.label.unwrap_or(program);
    let log = run_state.dir.as_ref().filter(|_| options.log != Some(false)).map(|dir| {
        run_state.worked.set(true);
        run_state.last_log_number.update(|number| number + 1);
        dir.log_path(run_state.last_log_number.get(), &label)
    });
    let notice_after = options.notice_after.and_then(Seconds::limit);
    let command = log
        .as_ref()
        .and_then(|log| log.file_stem()?.to_str())
        .map(|log| serde_json::json!({ "log": log, "label": label, "program": process::identity(&argv) }));
    let mut spec = Spec {
        argv,
        cwd: options.cwd.map_or_else(|| host.root(), |cwd| host.root().join(cwd)),
        env: options.env.into_iter().map(|variable| read_variable(name, variable)).collect::<Result<_>>()?,
        is_two_way: is_spawn && stdin.is_none(),
        stdin: options.stdin.and(stdin).map(|text| text.as_bytes().to_vec()),
        timeout: options.timeout.and_then(Seconds::limit),
        idle_timeout: options.idle_timeout.and_then(Seconds::limit),
        notice_after,
        log,
        keep: options.keep.unwrap_or(DEFAULT_KEEP),
        merge_stderr: options.merge_stderr,
        keep_background: options.keep_background,
        is_linked: false,
        split_lines: [wants_text || options.on_json.is_some(), options.on_stderr.is_some()],
    };
    if let Some(harness) = harness::current() {
        harness.redirect(&mut spec, &label, options.log != Some(false));
    }
    options.through.map(|route| route.apply(&mut spec)).transpose()?;
    let limits = [spec.timeout.zip(Some("total")), spec.idle_timeout.zip(Some("idle"))];
    crash::point();
    let running = Running {
        child: Child::spawn(&run_state.pool, spec)?,
        label,
        wants_text,
        wants_json: options.on_json.is_some(),
        notice_after: notice_after.unwrap_or_default(),
        first_deadline: limits.into_iter().flatten().min(),
    };
    let handle = Shared(Rc::clone(&running.child.handle));
    Ok((running, handle, convert::to_lua(lua, command)?))
}

fn read_argv(lua: &Lua, function: &str, argv: &Value) -> Result<Vec<String>> {
    let word = |value: &serde_json::Value| {
        value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
    };
    let words =
        convert::to_json(lua, argv).ok().and_then(|json| json.as_array()?.iter().map(word).collect::<Option<Vec<_>>>());
    words.filter(|words| !words.is_empty()).ok_or_else(|| {
        Error::new(kind::API, format!("{function}: the command must be a list of strings, with no gaps"))
            .hint("write { \"git\", \"status\" }, or { \"sh\", \"-c\", command } for a shell")
    })
}

fn read_variable(function: &str, (name, value): (String, serde_json::Value)) -> Result<(String, Option<String>)> {
    match value {
        serde_json::Value::String(text) => Ok((name, Some(text))),
        serde_json::Value::Number(number) => Ok((name, Some(number.to_string()))),
        serde_json::Value::Bool(false) => Ok((name, None)),
        _ => Err(Error::new(
            kind::API,
            format!("{function}: env.{name} must be a string, a number, or false to unset it"),
        )),
    }
}

/// Returns the result; or `nil`, how many lines of standard output are new, their text and their JSON as far as those are
/// wanted, and the new lines of standard error; or nothing, after `timeout`.
async fn advance(
    lua: Lua,
    host: Rc<Host>,
    (mut running, timeout): (UserDataRefMut<Running>, Option<f64>),
) -> Result<MultiValue> {
    let warn = |message: String| host.emit(Event::log(Level::Warn, message));
    let _waiting = harness::current().map(|harness| harness.while_waiting());
    let deadline = timeout.map(|seconds| tokio::time::Instant::now() + duration(seconds));
    loop {
        let in_time = async {
            match deadline {
                Some(deadline) => tokio::time::timeout_at(deadline, running.child.advance()).await.ok().transpose(),
                None => running.child.advance().await.map(Some),
            }
        };
        let Some(progress) = cancellation::wait(&host, in_time).await? else { return Ok(MultiValue::new()) };
        match progress {
            Progress::Slow => {
                let after = clock::format_duration(running.notice_after.as_secs_f64());
                warn(format!("{} is still running after {after}", running.label))?;
            }
            Progress::Ended(mut ending) => {
                if let Some(harness) = harness::current() {
                    harness.amend(&mut ending, running.first_deadline)?;
                }
                return Ok(convert::to_lua(&lua, ending)?.into_lua_multi(&lua)?);
            }
            Progress::Lines(streams) => {
                let [stdout, stderr] = streams.map(|lines| {
                    let too_long =
                        format_args!("a line of over {} MiB; it is in the log but was not read", LINE_LIMIT >> 20);
                    let readable = lines.into_iter().filter_map(|line| match line {
                        Line::Text(text) => Some(Ok(text)),
                        Line::TooLong => warn(format!("{} printed {too_long}", running.label)).err().map(Err),
                    });
                    readable.collect::<Result<Vec<_>>>()
                });
                let stdout = stdout?;
                // `false` keeps the place of a line that is no JSON.
                let decode = |line: &String| Ok(decode_line(&lua, line)?.unwrap_or(Value::Boolean(false)));
                let values = stdout.iter().filter(|_| running.wants_json).map(decode).collect::<Result<Vec<_>>>()?;
                return Ok((Value::Nil, stdout.len(), running.wants_text.then_some(stdout), values, stderr?)
                    .into_lua_multi(&lua)?);
            }
        }
    }
}
