//! The process that lists the tests of a file, or runs one of them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Scratch, natives};
use crate::control::Control;
use crate::error::{Error, Result, kind};
use crate::lua::{Host, RunState, Sink, Vm};
use crate::scripts::Scripts;
use crate::store::Project;

#[derive(Deserialize, Serialize)]
pub struct Order {
    /// The test file, and its name in messages.
    pub path: PathBuf,
    pub file: String,
    /// The test to run, as it was listed. Without one, the answer is the list.
    pub case: Option<Case>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Case {
    pub name: String,
    pub line: Option<usize>,
    /// What the prelude wants to be told when it runs the test.
    pub notes: Value,
}

/// What a worker prints.
pub type Answer = Result<Vec<Case>>;

pub async fn obey(order: &Order, sink: Sink) -> Answer {
    let scratch = Scratch::require()?;
    let project = Project::at(&scratch.path("project"))?;
    let control = Control::new();
    control.watch(|_| std::process::exit(1))?;
    let host = Host::new(project.clone(), Scripts::read(&project, None)?, control, sink);
    host.allow(&scratch.root);
    let facts = json!({ "order": order, "scratch": scratch.root, "state": project.state });
    let obey = async {
        let vm = Vm::for_tests(&host, natives::register)?;
        vm.call_loading("configure", [""; 0]).await?;
        let cases = vm.call("load_tests", facts).await?;
        if order.case.is_some() {
            let run_state = host.begin(RunState::default());
            let outcome = vm.call("run_test", ()).await;
            run_state.pool.shut_down();
            outcome?;
        }
        serde_json::from_value(cases).map_err(|cause| Error::new(kind::SCRIPT, cause.to_string()))
    };
    obey.await.map_err(|mut error| {
        let script = error.file.as_deref().and_then(|file| host.scripts.named(file));
        error.excerpt = script.and_then(|script| line_of(&script.text, &error));
        error
    })
}

/// The line of `text` that `error` points at.
pub fn line_of(text: &str, error: &Error) -> Option<String> {
    text.lines().nth(error.line?.checked_sub(1)?).map(str::to_owned)
}
