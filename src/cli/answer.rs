//! `wf answer [RUN] TEXT`.

use super::exit::Exit;
use super::options::Options;
use super::{addressee, resume};
use crate::error::{Error, Result, kind};
use crate::store::{Project, Status};
use crate::ui::Stream;

#[derive(clap::Args)]
pub struct Args {
    /// The answer, after the run's id if it is not the latest one that asked
    #[arg(value_name = "TEXT", required = true)]
    words: Vec<String>,
    /// Only leave the answer; `wf resume` takes it up
    #[arg(long)]
    no_resume: bool,
    #[command(flatten)]
    options: Options,
}

pub fn run(Args { mut words, no_resume, options }: Args) -> Result<Exit> {
    let project = Project::current()?;
    let all = project.runs();
    let candidates = addressee::take_named(&all, &mut words).map_or_else(|| project.near_runs(), |run| vec![run]);
    let mut open = candidates.iter().filter(|run| run.is_open(&all));
    let Some((run, question)) = open.find_map(|run| Some((run, run.dir.history().ok()?.question?))) else {
        return Err(Error::new(kind::USAGE, "no run is waiting for an answer")
            .hint("`wf status` says how the latest run stands"));
    };
    run.dir.mailbox().send_answer(&question.key, &question.accept(&words.join(" "))?)?;
    if no_resume || run.status == Status::Running {
        Stream::Stderr.say(format!("Run {} has your answer.", run.id));
        return Ok(Exit::Done);
    }
    let display = options.display_words().into_iter().map(str::to_owned);
    let sets = options.set.iter().map(|set| format!("--set={set}"));
    resume::run(&[run.id.clone()].into_iter().chain(display).chain(sets).collect::<Vec<_>>())
}
