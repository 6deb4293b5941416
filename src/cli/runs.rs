//! `wf runs`.

use serde_json::json;

use super::exit::Exit;
use super::output::{print_json, print_table};
use crate::clock;
use crate::error::Result;
use crate::store::{Project, Summary};
use crate::ui::Stream;

#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON array, newest first
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = Project::current()?;
    let runs = project.runs();
    if args.json {
        print_json(&runs.iter().map(document).collect());
    } else if runs.is_empty() {
        Stream::Stdout.say("This project has no runs yet. Start one with `wf build PLAN`.");
    } else {
        let zone = jiff::tz::TimeZone::system();
        let row = |run: &Summary| {
            let started =
                clock::timestamp(run.started).to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M").to_string();
            let elsewhere = Some(&run.project.root).filter(|root| !run.beside && **root != project.root);
            let command =
                elsewhere.map_or_else(|| run.title(), |root| format!("{} in {}", run.title(), root.display()));
            [
                run.id.clone(),
                started,
                run.status.name().to_owned(),
                run.reason().unwrap_or_default().to_owned(),
                command,
            ]
        };
        let header = ["RUN", "STARTED", "STATUS", "REASON", "WORKFLOW"].map(str::to_owned);
        print_table(&[header].into_iter().chain(runs.iter().map(row)).collect::<Vec<_>>());
    }
    Ok(Exit::Done)
}

fn document(run: &Summary) -> serde_json::Value {
    json!({
        "run_id": run.id,
        "workflow": run.workflow,
        "subject": run.subject,
        "status": run.status,
        "reason": run.reason(),
        "started": clock::timestamp(run.started).to_string(),
        "project": run.project.root.to_string_lossy(),
        "dir": run.dir.path.to_string_lossy(),
    })
}
