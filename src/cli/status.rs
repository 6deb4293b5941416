//! `wf status [RUN]`.

use serde_json::json;

use super::exit::Exit;
use super::output::{print_json, print_table};
use crate::account::{Account, Extent, Part};
use crate::error::Result;
use crate::store::{History, Project, Question, Session, Status, Summary};
use crate::ui::{self, Stream};
use crate::{clock, scripts, text};

#[derive(clap::Args)]
pub struct Args {
    /// The run's id [default: the latest]
    run: Option<String>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = Project::current()?;
    let run = project.find_run(args.run.as_deref())?;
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
    let Session { script, typed, .. } = &history.session;
    let command = scripts::command(if script.is_empty() { &run.workflow } else { script });
    print_table(&[
        ["Command".to_owned(), format!("{command} {typed}")],
        ["Files".to_owned(), run.dir.path.display().to_string()],
    ]);
    if let Some(report) = latest_report(&run.project, &run) {
        Stream::Stdout.say(format!("\n{}", report.trim()));
    }
    let failure = run.finish.as_ref().filter(|finish| finish.status == Status::Failed);
    if let Some(error) = failure.and_then(|finish| finish.error.as_ref()) {
        Stream::Stdout.say(format!("\n{}", ui::render_error(error, false)));
    }
    for other in project.live_runs().iter().filter(|other| other.id != run.id) {
        Stream::Stdout.say(format!("\nAlso running: {} ({})", other.id, other.title()));
    }
    let standing = standing(&run, &history);
    Stream::Stdout.say(match (next_instead(&project, &run, &history), standing.rsplit_once("\nNext: ")) {
        (Some(next), Some((sentence, _))) => format!("\n{sentence}\nNext: {next}"),
        _ => format!("\n{standing}"),
    });
    Ok(Exit::Done)
}

/// A sentence on how the run stands, and a line on what to type next.
fn standing(run: &Summary, history: &History) -> String {
    let (id, took) = (&run.id, clock::format_duration(history.seconds));
    match (&run.finish, &history.question) {
        _ if run.dir.mailbox().is_taken_over() => {
            format!(
                "Run {id} is taken over: a person is talking to its agent.\nNext: leave the agent's program, and the run goes on"
            )
        }
        (Some(finish), _) => ui::ending(id, finish, Some(history.seconds)),
        (None, _) if run.status == Status::Interrupted => {
            format!(
                "Run {id} was interrupted after {took}: its process was killed, or the machine stopped.\nNext: wf resume {id}"
            )
        }
        (None, Some(question)) => {
            let (asks, how) = (&question.question, question.how_to_answer());
            format!("Run {id} is running, and asks: {asks}\nNext: run `wf answer TEXT`; {how}")
        }
        (None, None) => format!("Run {id} is running.\nNext: wf watch {id}"),
    }
}

/// What to type when something has happened since the run stopped, so that its own advice no longer holds.
fn next_instead(project: &Project, run: &Summary, history: &History) -> Option<String> {
    if matches!(run.status, Status::Done | Status::Running) {
        return None;
    }
    let is_answered = |question: &Question| run.dir.mailbox().answer(&question.key).is_some();
    if let Some(later) = run.replaced_by(&project.runs()) {
        Some(format!("wf status {}, the later run that took its place", later.id))
    } else if history.session.script.is_empty() {
        Some("type the command that started it again; it had not begun".to_owned())
    } else {
        history.question.as_ref().is_some_and(is_answered).then(|| format!("wf resume {}; it has your answer", run.id))
    }
}

/// The summary of each part; for a run that has given none since it started, the last thing it said.
fn latest_report(project: &Project, run: &Summary) -> Option<String> {
    let account = Account::of(run, Extent::Whole).ok()?;
    let with_tasks = account.parts.with_tasks();
    let has_tasks = |part: &Part| with_tasks.iter().any(|listing| listing.scope == part.scope);
    let parts: Vec<_> = account.parts.iter().filter(|part| part.summary.is_some() || has_tasks(part)).collect();
    if parts.len() < 2 {
        return parts.first().and_then(|part| part.summary.clone()).or(account.last_message.clone());
    }
    let describe = |part: &&Part| {
        let plan = part.plan.as_deref().map(|plan| project.relative(plan));
        let summary = part.summary.clone().unwrap_or_else(|| progress(part));
        format!("== {}\n{}", part.title(plan.as_deref()), summary.trim())
    };
    Some(parts.iter().map(describe).collect::<Vec<_>>().join("\n\n"))
}

fn progress(part: &Part) -> String {
    let complete = part.tasks.iter().filter(|task| task.is_complete()).count();
    format!("Complete: {complete} of {}.", text::count(part.tasks.iter().count(), part.noun()))
}
