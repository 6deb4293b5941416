//! The natives with which the prelude records a run for `wf test --from-run`.

use std::path::PathBuf;

use mlua::Value;

use super::Module;
use crate::error::Result;
use crate::lua::{Host, convert, harness};
use crate::recorder::Recorder;

pub(super) fn register(kernel: &Module<'_>) -> mlua::Result<()> {
    kernel
        .function("is_recording", |_, host, ()| Ok(recorder(host)?.is_some()))?
        .function("memory", |lua, host, ()| convert::to_lua(lua, host.project.memory()?))?
        .function("work_tree", |_, host, directory: Option<PathBuf>| {
            let directory = host.root().join(directory.unwrap_or_default());
            let top = directory.ancestors().enumerate().find(|(_, ancestor)| ancestor.join(".git").exists());
            Ok(top.map(|(depth, top)| (top.to_owned(), depth)).unzip())
        })?
        .file_function("survey", |lua, host, (top, status, paths): (PathBuf, String, Vec<String>)| {
            convert::to_lua(lua, recorder(host)?.map(|recorder| recorder.survey(&top, &status, paths, &host.scripts)))
        })?
        .function("record", |lua, host, note: Value| {
            let note = convert::options(lua, "the record of a command", &note)?;
            recorder(host)?.map_or(Ok(()), |recorder| recorder.append(note))
        })?;
    Ok(())
}

/// `None` for a run that has no directory, and for one under test.
fn recorder(host: &Host) -> Result<Option<Recorder<'_>>> {
    Ok(host.run_state()?.dir.as_ref().filter(|_| harness::current().is_none()).map(Recorder))
}
