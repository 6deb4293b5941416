//! `wf doctor`. What it knows of git and of agents is in `scripts/lib/wf/doctor.lua`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::check::Report;
use super::{editor, silent_context};
use crate::cli::exit::Exit;
use crate::cli::output::{print_json, print_table};
use crate::cli::runtime::block_on;
use crate::error::{Error, IoContext, Result, kind};
use crate::runner::{Context, Session, Workflow};
use crate::scripts::Scripts;
use crate::store::Project;

const PROGRAMS: &str = "<wf>/lib/wf/doctor.lua";

#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    /// Also try this place, such as ssh:HOST or podman:IMAGE
    #[arg(long, value_name = "PLACE")]
    on: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Finding {
    subject: String,
    /// `ok`, `absent`, `warning` or `error`.
    status: String,
    message: String,
    hint: Option<String>,
}

impl Finding {
    fn new(subject: &str, status: &str, message: impl Into<String>) -> Self {
        Self { subject: subject.to_owned(), status: status.to_owned(), message: message.into(), hint: None }
    }

    fn error(subject: &str, error: &Error) -> Self {
        let message = match (error.file.as_ref().filter(|_| error.blames_script()), error.line) {
            (Some(file), Some(line)) => format!("{file}:{line}: {error}"),
            (Some(file), None) => format!("{file}: {error}"),
            (None, _) => error.to_string(),
        };
        Self { hint: error.hint.clone(), ..Self::new(subject, "error", message) }
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let context = silent_context()?;
    let sets = Vec::from_iter(args.on.iter().map(|place| format!("places.on={place}")));
    let findings = block_on(examine(&context, &sets))?;
    if args.json {
        print_json(&json!(findings));
    } else {
        let rows = |finding: &Finding| {
            let hint = finding.hint.clone().map(|hint| [String::new(), String::new(), format!("hint: {hint}")]);
            [[&finding.status, &finding.subject, &finding.message].map(String::clone)].into_iter().chain(hint)
        };
        print_table(&Vec::from_iter(findings.iter().flat_map(rows)));
    }
    Ok(if findings.iter().any(|finding| finding.status == "error") { Exit::Failed } else { Exit::Done })
}

async fn examine(context: &Context, sets: &[String]) -> Result<Vec<Finding>> {
    let mut report = Report::default();
    report.examine(context, None).await?;
    let mut findings = match async { programs(context, context.host(None)?.scripts.clone(), sets).await }.await {
        // Settings that are broken or not trusted are reported below, and must not hide the rest.
        Err(error) if !report.problems.is_empty() && error.kind != kind::CANCELLED => {
            programs(context, Scripts::bundled(), sets).await?
        }
        findings => findings?,
    };
    let subject = |problem: &Error| if problem.kind == kind::SETTINGS { "settings" } else { "scripts" };
    findings.extend(report.problems.iter().map(|problem| Finding::error(subject(problem), problem)));
    for warning in report.warnings {
        findings.push(Finding { hint: Some(warning.hint), ..Finding::new("scripts", "warning", warning.message) });
    }
    if report.problems.is_empty() {
        let files = if report.checked.is_empty() { "the defaults".to_owned() } else { report.checked.join(", ") };
        findings.push(Finding::new("settings", "ok", files));
    }
    findings.push(state(&context.project));
    if editor::is_stale(&context.project) {
        let finding = Finding::new("editor", "warning", "its definitions are from another version of wf");
        findings.push(Finding { hint: Some("run `wf init`".to_owned()), ..finding });
    }
    Ok(findings)
}

async fn programs(context: &Context, scripts: Scripts, sets: &[String]) -> Result<Vec<Finding>> {
    let workflow = Workflow::load(context.host_of(scripts), PROGRAMS, sets).await?;
    Session::consult(workflow, Map::new()).await
}

/// Tries a write where the state is, or where it would be created.
fn state(project: &Project) -> Finding {
    let existing = project.state.ancestors().find(|directory| directory.exists()).unwrap_or(&project.state);
    match tempfile::tempfile_in(existing).during("write in", existing) {
        Ok(_) => Finding::new("state", "ok", format!("{} (runs: {})", project.state.display(), project.runs().len())),
        Err(error) => Finding::error("state", &error.hint("set WF_HOME to a directory that you can write")),
    }
}
