//! A workflow that is loaded but has not begun: nothing it has done so far had any effect.

use std::rc::Rc;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::args::Declaration;
use crate::control::Control;
use crate::error::{Error, Result, kind};
use crate::lua::{Host, Sink, Vm};
use crate::scripts::{self, Approval, Scripts};
use crate::store::Project;

/// What every script that one command loads has in common.
pub struct Context {
    pub project: Project,
    pub control: Arc<Control>,
    pub sink: Sink,
}

impl Context {
    /// The scripts that `workflow` could use, provided that a person has agreed to them.
    pub fn host(&self, workflow: Option<&str>) -> Result<Rc<Host>> {
        let scripts = Scripts::read(&self.project, workflow)?;
        Approval::read(&self.project)?.check(&self.project, &scripts)?;
        Ok(self.host_of(scripts))
    }

    /// For scripts that need no approval, or have had it.
    pub fn host_of(&self, scripts: Scripts) -> Rc<Host> {
        Host::new(self.project.clone(), scripts, Arc::clone(&self.control), Rc::clone(&self.sink))
    }
}

pub struct Workflow {
    /// A name, or a path from the project.
    pub reference: String,
    pub declaration: Declaration,
    pub host: Rc<Host>,
    pub(super) vm: Vm,
}

/// What a workflow says once it has seen its arguments.
#[derive(Deserialize)]
pub(super) struct Intent {
    pub ephemeral: bool,
    pub beside: bool,
    pub subject: Option<String>,
}

impl Workflow {
    /// Loads the settings, with `sets` on top, and then the workflow.
    pub async fn load(host: Rc<Host>, reference: &str, sets: &[String]) -> Result<Self> {
        let workflow = Self::load_alone(host, reference, sets).await?;
        let unclaimed = workflow.vm.call("unclaimed_settings", ()).await?;
        if unclaimed.get(0).is_some() {
            // They may belong to other scripts. Those load in a state of their own, where they cannot affect this run.
            let request = json!({ "sections": unclaimed, "workflow": reference });
            Self::inspect::<Value>(&workflow.host, sets, "claim_settings", request).await?;
        }
        Ok(workflow)
    }

    /// Like [`Self::load`], but settings that the workflow does not use go unchecked.
    pub async fn load_alone(host: Rc<Host>, reference: &str, sets: &[String]) -> Result<Self> {
        let (vm, declaration) = configure_and_call(&host, sets, "load", reference).await?;
        Ok(Self { reference: reference.to_owned(), declaration: read(declaration)?, host, vm })
    }

    /// Asks a function of the prelude's inspector about the scripts. Nothing that it loads can act.
    pub async fn inspect<T: DeserializeOwned>(
        host: &Rc<Host>,
        sets: &[String],
        function: &str,
        argument: impl Serialize,
    ) -> Result<T> {
        read(configure_and_call(host, sets, "inspect", (function, argument)).await?.1)
    }

    pub fn name(&self) -> &str {
        scripts::workflow_name(&self.reference)
    }

    pub(super) async fn prepare(&self, args: &Map<String, Value>) -> Result<Intent> {
        self.declaration.granted(args, &self.host.project).for_each(|path| self.host.allow(&path));
        read(self.vm.call_loading("prepare", args).await.map_err(|error| explain(&self.host, error))?)
    }
}

async fn configure_and_call(
    host: &Rc<Host>,
    sets: &[String],
    function: &str,
    argument: impl Serialize,
) -> Result<(Vm, Value)> {
    let vm = Vm::new(host)?;
    vm.call_loading("configure", sets).await.map_err(|error| explain(host, error))?;
    let value = vm.call_loading(function, argument).await.map_err(|error| explain(host, error))?;
    Ok((vm, value))
}

fn read<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|cause| Error::new(kind::SCRIPT, cause.to_string()))
}

/// Attaches the script's line as it was when it ran, and says where the API is described.
pub fn explain(host: &Host, mut error: Error) -> Error {
    let script = error.file.as_deref().and_then(|file| host.scripts.named(file));
    let line = script.zip(error.line).and_then(|(script, line)| script.text.lines().nth(line.checked_sub(1)?));
    error.excerpt = line.filter(|_| error.blames_script()).map(str::to_owned);
    if error.hint.is_none() && error.kind == kind::API {
        return error.hint("docs/api.md has the arguments of every function, and so has your editor after `wf init`");
    }
    error
}
