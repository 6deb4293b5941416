//! `wf status [RUN]`.

use serde_json::json;

use super::{Exit, print_json, print_table};
use crate::error::Result;
use crate::event::Reader;
use crate::store::{Project, Status, Summary};
use crate::ui::{self, Stream};

#[derive(clap::Args)]
pub struct Args {
    /// The run's id [default: the latest]
    run: Option<String>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let run = Project::current()?.find_run(args.run.as_deref())?;
    let history = run.dir.history()?;
    if args.json {
        let mut document = json!({
            "run_id": run.id,
            "status": run.status,
            "reason": run.reason(),
            "result": history.result,
            "dir": run.dir.path.to_string_lossy(),
        });
        if let Some(error) = run.finish.as_ref().and_then(|finish| finish.error.as_ref()) {
            document["error"] = json!(error);
        }
        if let Some(question) = &history.question {
            document["question"] = json!(question);
        }
        print_json(&document);
        return Ok(Exit::Done);
    }
    print_table(&[
        ["Command".to_owned(), format!("wf {} {}", run.workflow, history.session.typed)],
        ["Files".to_owned(), run.dir.path.display().to_string()],
    ]);
    if let Some(report) = latest_report(&run) {
        Stream::Stdout.say(format!("\n{}", report.trim()));
    }
    let id = &run.id;
    Stream::Stdout.say(match (&run.finish, &history.question) {
        (Some(finish), _) => {
            if let Some(error) = finish.error.as_ref().filter(|_| finish.status == Status::Failed) {
                Stream::Stdout.say(format!("\n{}", ui::render_error(error, false)));
            }
            format!("\n{}", ui::ending(id, finish, Some(history.seconds)))
        }
        (None, _) if run.status == Status::Interrupted => {
            format!("\nRun {id} was interrupted: its process died.\nNext: wf resume {id}")
        }
        (None, Some(question)) => {
            format!("\nRun {id} is running, and asks: {}\nNext: wf answer TEXT", question.question)
        }
        (None, None) => format!("\nRun {id} is running.\nNext: wf logs --follow"),
    });
    Ok(Exit::Done)
}

/// The workflow's own summary; for a run that has given none since it started, the last thing it said.
fn latest_report(run: &Summary) -> Option<String> {
    let (mut summary, mut last) = (None, None);
    for event in Reader::open(&run.dir.events_path()).ok()? {
        match event.kind.as_str() {
            "started" => summary = None,
            "summary" => summary = event.message,
            _ if event.level > crate::event::Level::Detail => last = event.message.or(last),
            _ => {}
        }
    }
    summary.or(last)
}
