//! A workflow that is loaded but has not begun: nothing it has done so far had any effect.

use std::rc::Rc;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};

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
        Ok(Host::new(self.project.clone(), scripts, Arc::clone(&self.control), Rc::clone(&self.sink)))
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
    pub subject: Option<String>,
}

impl Workflow {
    /// Loads the settings, with `sets` on top, and then the workflow.
    pub async fn load(host: Rc<Host>, reference: &str, sets: &[String]) -> Result<Self> {
        let start = async || {
            let vm = Vm::new(&host)?;
            vm.call_loading("configure", sets).await?;
            let declaration = vm.call_loading("load", reference).await?;
            Ok::<_, Error>((vm, declaration))
        };
        let (vm, declaration) = start().await.map_err(|error| excerpt(&host, error))?;
        if vm.call("unclaimed_settings", ()).await?.get(0).is_some() {
            // They may belong to other scripts. Those load in a state of their own, where they cannot affect this run.
            let (scratch, _) = start().await?;
            scratch.call_loading("load_everything", ()).await?;
            scratch.call_loading("refuse_unclaimed_settings", ()).await?;
        }
        Ok(Self { reference: reference.to_owned(), declaration: read(declaration)?, host, vm })
    }

    pub fn name(&self) -> &str {
        scripts::workflow_name(&self.reference)
    }

    pub(super) async fn prepare(&self, args: &Map<String, Value>) -> Result<Intent> {
        self.declaration.granted(args, &self.host.project).for_each(|path| self.host.allow(&path));
        read(self.vm.call_loading("prepare", args).await.map_err(|error| excerpt(&self.host, error))?)
    }
}

fn read<T: serde::de::DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|cause| Error::new(kind::SCRIPT, cause.to_string()))
}

/// Attaches the script's line as it was when it ran.
pub(super) fn excerpt(host: &Host, mut error: Error) -> Error {
    let script = error.file.as_deref().and_then(|file| host.scripts.named(file));
    let line = script.zip(error.line).and_then(|(script, line)| script.text.lines().nth(line.checked_sub(1)?));
    error.excerpt = line.filter(|_| error.blames_script()).map(str::to_owned);
    error
}
