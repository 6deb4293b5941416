//! `wf tell [RUN] TEXT [--phase ID]`.

use super::addressee;
use super::exit::Exit;
use crate::account::{Account, Extent};
use crate::error::{Error, Result, kind};
use crate::store::{Message, Project, Status, Summary};
use crate::text::printable;
use crate::ui::Stream;

const IDS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The message, after the run's id if it is not for the live or the latest unfinished one
    #[arg(value_name = "TEXT", required = true)]
    words: Vec<String>,
    /// Only for the agent of this phase or task [default: those at work, and all later ones]
    #[arg(long, value_name = "ID")]
    phase: Option<String>,
}

pub fn run(Args { mut words, phase }: Args) -> Result<Exit> {
    let project = Project::current()?;
    let all = project.runs();
    let run = match addressee::take_named(&all, &mut words) {
        Some(named) => named,
        None if project.live_runs().is_empty() => project.run_to_resume()?,
        None => project.run_to_steer(None)?,
    };
    let message = Message::new(&words.join(" "), phase)?;
    if !run.is_open(&all) {
        return Err(Error::new(kind::USAGE, format!("run {} is over, so no agent would get the message", run.id))
            .hint(
                "for a build that is still to start, write it in the plan; `wf redo PHASE WHY` builds a phase again",
            ));
    }
    if let Some(task) = &message.task {
        require_open_task(&run, task)?;
    }
    run.dir.mailbox().send_message(&message)?;
    Stream::Stdout.say(receipt(&run, &message));
    Ok(Exit::Done)
}

/// Only a plan lists all its tasks beforehand; a script may yet come to one that the run has not seen.
fn require_open_task(run: &Summary, id: &str) -> Result<()> {
    let account = Account::of(run, Extent::default())?;
    let Some(latest) = account.parts.with_tasks().pop() else { return Ok(()) };
    let tasks = || account.parts.iter().flat_map(|part| part.tasks.iter());
    let open: Vec<_> = tasks().filter(|task| !task.is_complete()).map(|task| task.id.as_str()).collect();
    let (noun, is_known) = (latest.noun(), tasks().any(|task| task.id == id));
    if open.contains(&id) || (!is_known && latest.plan.is_none()) {
        return Ok(());
    }
    let problem = if is_known {
        format!("{noun} {id} is finished, so no agent would get the message")
    } else {
        format!("run {} has no {noun} `{id}`", run.id)
    };
    let ids = open[..open.len().min(IDS_SHOWN)].join(", ");
    let choice = if open.is_empty() { String::new() } else { format!("name one that is still to do ({ids}), or ") };
    Err(Error::new(kind::USAGE, problem).hint(printable(&format!("{choice}leave out --phase"))))
}

fn receipt(run: &Summary, message: &Message) -> String {
    let id = &run.id;
    let whom = message.task.as_ref().map_or("its agents".to_owned(), |task| format!("the agent of {task}"));
    let next = if run.dir.history().is_ok_and(|history| history.question.is_some()) {
        "\nIt is still waiting for an answer: wf answer TEXT".to_owned()
    } else if run.status == Status::Running {
        String::new()
    } else {
        format!("\nNext: wf resume {id}")
    };
    format!("Run {id} has your message for {whom}.{next}")
}
