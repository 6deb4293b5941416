//! `wf check [SCRIPT]`.

use serde::Serialize;
use serde_json::json;

use super::{COMMANDS_SINCE_V1, is_command, silent_context};
use crate::cli::exit::Exit;
use crate::cli::output::{print_error, print_json};
use crate::cli::runtime::block_on;
use crate::error::{Error, Result, kind};
use crate::runner::{self, Context, Workflow};
use crate::scripts::v1::IdleCopy;
use crate::scripts::{self, Script, Scripts};
use crate::ui::Stream;

#[derive(clap::Args)]
pub struct Args {
    /// A workflow's name or a script's path [default: the settings, and every script of yours]
    #[arg(value_name = "SCRIPT")]
    scripts: Vec<String>,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
pub struct Report {
    /// The files of the user's that were looked at.
    pub checked: Vec<String>,
    pub problems: Vec<Error>,
    pub warnings: Vec<IdleCopy>,
}

/// A script, and how a run would load it.
#[derive(Serialize)]
struct Subject<'a> {
    role: &'static str,
    name: String,
    #[serde(skip)]
    script: &'a Script,
}

pub fn run(args: &Args) -> Result<Exit> {
    let context = silent_context()?;
    let report = block_on(async {
        let mut report = Report::default();
        if args.scripts.is_empty() {
            report.examine(&context, None).await?;
        }
        for typed in &args.scripts {
            report.examine(&context, Some(&scripts::reference(&context.project, typed)?)).await?;
        }
        Ok(report)
    })?;
    for problem in &report.problems {
        print_error(problem);
        Stream::Stderr.say("");
    }
    for warning in &report.warnings {
        Stream::Stderr.say(format!("warning: {}\n  = hint: {}\n", warning.message, warning.hint));
    }
    match (report.problems.len(), &report.checked[..]) {
        _ if args.json => print_json(&json!(report)),
        (0, []) if !report.warnings.is_empty() => Stream::Stdout.say("No other problems."),
        (0, []) => Stream::Stdout.say("No problems. There are no scripts of yours yet; `wf new NAME` writes one."),
        (0, checked) => Stream::Stdout.say(format!("No problems in {}.", checked.join(", "))),
        (1, _) => Stream::Stdout.say("1 problem."),
        (count, _) => Stream::Stdout.say(format!("{count} problems.")),
    }
    Ok(if report.problems.is_empty() { Exit::Done } else { Exit::Refused })
}

impl Report {
    /// Checks the settings, and then the script that `reference` names, or every script. Only a cancellation is an error.
    pub async fn examine(&mut self, context: &Context, reference: Option<&str>) -> Result<()> {
        let host = match context.host(reference) {
            Ok(host) => host,
            Err(error) => return self.note(error),
        };
        for copy in &host.scripts.copies.idle {
            if !self.warnings.contains(copy) {
                self.warnings.push(copy.clone());
            }
        }
        self.ask(context, &host.scripts, json!({ "role": "settings", "name": reference })).await?;
        host.scripts.configs.iter().for_each(|config| self.mark(config));
        let subjects = match subjects(&host.scripts, reference) {
            Ok(subjects) => subjects,
            Err(error) => return self.note(error),
        };
        for subject in subjects {
            self.ask(context, &host.scripts, &subject).await?;
            if subject.script.path.is_some() || reference.is_some() {
                self.mark(subject.script);
            }
            let is_hidden = is_command(&subject.name) && !COMMANDS_SINCE_V1.contains(&subject.name.as_str());
            if subject.role == "workflow" && subject.script.path.is_some() && is_hidden {
                let message = format!("{}: `wf {}` is a command of wf itself", subject.script.name, subject.name);
                self.note(Error::new(kind::SCRIPT, message).hint("rename the file"))?;
            }
        }
        Ok(())
    }

    /// Each script gets a host of its own, since one that passes a limit leaves its host unusable.
    async fn ask(&mut self, context: &Context, scripts: &Scripts, request: impl Serialize) -> Result<()> {
        let host = context.host_of(scripts.clone());
        let problems = Workflow::inspect(&host, &[], "check", request).await.unwrap_or_else(|error| vec![error]);
        problems.into_iter().try_for_each(|problem| self.note(runner::explain(&host, problem)))
    }

    fn mark(&mut self, script: &Script) {
        if !self.checked.contains(&script.name) {
            self.checked.push(script.name.clone());
        }
    }

    /// A broken library fails every script that uses it, and is reported once.
    fn note(&mut self, problem: Error) -> Result<()> {
        if problem.kind == kind::CANCELLED {
            return Err(problem);
        }
        let same = |known: &Error| {
            known.message == problem.message
                && (!problem.blames_script() || (&known.file, known.line) == (&problem.file, problem.line))
        };
        if !self.problems.iter().any(same) {
            self.problems.push(problem);
        }
        Ok(())
    }
}

fn subjects<'a>(scripts: &'a Scripts, reference: Option<&str>) -> Result<Vec<Subject<'a>>> {
    let subject = |role| move |(name, script)| Subject { role, name, script };
    let libraries = scripts.within("lib").filter(|(_, script)| script.path.is_some());
    let mut libraries = libraries.map(subject("library")).peekable();
    let Some(reference) = reference else {
        // A library of the user's may stand in for one that the bundled workflows need.
        let with_bundled = libraries.peek().is_some();
        let workflows = scripts.within("workflows").filter(|(_, script)| with_bundled || script.path.is_some());
        let tests = scripts.tests().map(|script| (script.name.clone(), script));
        let is_idle = |library: &Subject| scripts.copies.idle.iter().any(|copy| copy.name == library.name);
        let libraries = libraries.filter(|library| !is_idle(library));
        return Ok(libraries.chain(workflows.map(subject("workflow"))).chain(tests.map(subject("test"))).collect());
    };
    let script = scripts.workflow(reference)?;
    Ok(match libraries.find(|library| library.script.name == script.name) {
        Some(library) => vec![library],
        None if scripts.configs.iter().any(|config| config.name == script.name) => Vec::new(),
        None if script.name.ends_with("_test.lua") => vec![subject("test")((script.name.clone(), script))],
        None => vec![subject("workflow")((reference.to_owned(), script))],
    })
}
