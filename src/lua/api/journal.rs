//! The natives behind steps, checkpoints, results, questions and the project's memory.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use mlua::{Lua, Value};
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::Module;
use crate::clock;
use crate::error::{Error, Result, kind};
use crate::event::{Event, Level};
use crate::lua::convert::{self, from_json, to_json, to_lua};
use crate::lua::{Host, cancellation};
use crate::store::{self, Entry, Question};

pub(super) fn register(wf: &Module<'_>, kernel: &Module<'_>) -> mlua::Result<()> {
    kernel
        .file_function("begin_step", begin_step)?
        .file_function("end_step", end_step)?
        .file_function("save", save)?
        .function("saved", saved)?
        .file_function("previous", previous)?
        .file_function("export", export)?
        .function("set_result", set_result)?
        .function("elapsed", elapsed)?
        .async_function("ask", ask)?;
    wf.child("memory")?
        .function("get", |lua, host, key: String| to_lua(lua, host.project.memory()?.get(&key)))?
        .file_function("set", |lua, host, (key, value): (String, Value)| {
            host.run_state()?;
            host.project.remember(&key, to_json(lua, &value)?)
        })?;
    Ok(())
}

fn append(host: &Host, entry: Entry, sync: bool) -> Result<()> {
    let run_state = host.run_state()?;
    run_state.worked.set(true);
    let mut journal = run_state.journal.borrow_mut();
    if sync { journal.append(entry) } else { journal.append_lazily(entry) }
}

/// Returns `"done"` and the remembered value, or `"interrupted"` or `"new"` after recording the start.
fn begin_step(lua: &Lua, host: &Host, key: String) -> Result<(&'static str, Value)> {
    let state = match host.run_state()?.journal.borrow().history.steps.get(&key).map(|step| &step.value) {
        Some(Some(value)) => return Ok(("done", from_json(lua, value)?)),
        Some(None) => "interrupted",
        None => "new",
    };
    super::tasks::obey_requests(host)?;
    host.emit(
        Event::new("step", Level::Detail, Some(format!("step {key}"))).with("key", &key).with("status", "running"),
    )?;
    append(host, Entry::StepBegun { key }, true)?;
    Ok((state, Value::Nil))
}

/// Returns the value as a resume will see it.
fn end_step(lua: &Lua, host: &Host, (key, value): (String, Value)) -> Result<Value> {
    let value = to_json(lua, &value)?;
    let remembered = from_json(lua, &value)?;
    append(host, Entry::StepDone { key: key.clone(), value }, true)?;
    host.emit(Event::new("step", Level::Detail, None).with("key", key).with("status", "done"))?;
    Ok(remembered)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SaveOptions {
    sync: Option<bool>,
}

fn save(lua: &Lua, host: &Host, (values, options): (Value, Value)) -> Result<()> {
    let SaveOptions { sync } = convert::options(lua, "wf.checkpoint.save", &options)?;
    let Json::Object(values) = to_json(lua, &values)? else {
        return Err(Error::new(kind::API, "wf.checkpoint.save: expected a table of names and values"));
    };
    append(host, Entry::Values { values }, sync != Some(false))
}

fn saved(lua: &Lua, host: &Host, key: String) -> Result<Value> {
    Ok(from_json(lua, host.run_state()?.journal.borrow().history.values.get(&key).unwrap_or(&Json::Null))?)
}

/// The replaced run's values, by the keys that a scope with this `prefix` knows them by.
fn previous(lua: &Lua, host: &Host, prefix: String) -> Result<Value> {
    // A damaged journal is one reason to start anew, so it must not prevent that.
    let history = host.run_state()?.previous.as_ref().and_then(|run| run.history().ok());
    let in_scope = |(key, value): (String, Json)| match key.strip_prefix(&prefix) {
        Some(own) => Some((own.to_owned(), value)),
        None => key.starts_with('/').then_some((key, value)),
    };
    to_lua(lua, history.into_iter().flat_map(|history| history.values).filter_map(in_scope).collect::<Map<_, _>>())
}

fn export(lua: &Lua, host: &Host, (document, directory): (Value, Option<String>)) -> Result<Option<PathBuf>> {
    let text = format!("{:#}\n", to_json(lua, &document)?);
    host.run_state()?;
    directory.map(|directory| store::export_checkpoint(&host.confine(&directory)?, text.as_bytes())).transpose()
}

fn set_result(lua: &Lua, host: &Host, (value, path): (Value, Vec<Value>)) -> Result<()> {
    let path = path.iter().map(|key| to_json(lua, key)).collect::<Result<_>>()?;
    host.run_state()?.journal.borrow_mut().append_lazily(Entry::Result { path, value: to_json(lua, &value)? })
}

fn elapsed(_: &Lua, host: &Host, (): ()) -> Result<f64> {
    let history = &host.run_state()?.journal.borrow().history;
    Ok(history.seconds + (clock::now() - history.last_time).max(0.0))
}

async fn ask(lua: Lua, host: Rc<Host>, (question, is_impatient): (Value, bool)) -> Result<String> {
    let question: Question = convert::options(&lua, "wf.ask", &question)?;
    let run_state = host.run_state()?;
    if let Some(answer) = run_state.journal.borrow().history.answers.get(&question.key) {
        return Ok(answer.clone());
    }
    let mailbox = run_state.dir.as_ref().map(|dir| dir.mailbox()).ok_or_else(|| {
        Error::new(kind::API, "wf.ask needs a recorded run").hint("remove `ephemeral` from the workflow")
    })?;
    if mailbox.answer(&question.key).is_none() {
        append(&host, Entry::Question(question.clone()), true)?;
        host.emit(Event::new("question", Level::Info, None).with("question", &question))?;
    }
    loop {
        if let Some(text) = mailbox.answer(&question.key) {
            append(&host, Entry::Answer { key: question.key.clone(), text: text.clone() }, true)?;
            host.emit(
                Event::new("answer", Level::Detail, Some(format!("answer: {text}")))
                    .with("key", &question.key)
                    .with("text", &text),
            )?;
            return Ok(text);
        }
        if is_impatient || host.control.pause.is_cancelled() || !mailbox.is_attended() {
            return Err(Error::new(kind::PAUSED, question.question.clone())
                .hint(format!("run `wf answer TEXT`; {}", question.how_to_answer())));
        }
        cancellation::wait(&host, async {
            tokio::time::sleep(Duration::from_millis(50)).await;
            Ok(())
        })
        .await?;
    }
}
