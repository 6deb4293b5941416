//! `wf pause` and `wf stop`.

use std::time::{Duration, Instant};

use super::exit::Exit;
use crate::error::{Error, Result, kind};
use crate::store::{Project, Request};
use crate::ui::Stream;

/// Longer than a run can take to obey.
pub const PATIENCE: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct Args {
    /// The run's id [default: the one that is running]
    run: Option<String>,
}

pub fn run(args: &Args, request: Request) -> Result<Exit> {
    let run = Project::current()?.run_to_steer(args.run.as_deref())?;
    let id = &run.id;
    if !run.dir.is_live() {
        return Err(Error::new(kind::USAGE, format!("run {id} is not running; it {}", run.status.predicate()))
            .hint("`wf status` says why"));
    }
    run.dir.mailbox().send(request)?;
    if run.dir.mailbox().is_taken_over() {
        Stream::Stdout.say(format!("Run {id} is taken over, and will not go on afterwards.\nLater: wf resume {id}"));
        return Ok(Exit::Done);
    }
    if let Request::Pause = request {
        Stream::Stdout.say(format!("Run {id} will pause when the work in hand is done.\nLater: wf resume {id}"));
        return Ok(Exit::Done);
    }
    // A program that the run started would be waiting for its own end.
    let is_inside = std::env::var("WF_RUN").is_ok_and(|run| run == *id);
    let began = Instant::now();
    while !is_inside && run.dir.is_live() {
        if began.elapsed() > PATIENCE {
            return Err(Error::new(kind::STATE, format!("run {id} has not stopped yet"))
                .hint("if its process is suspended, continue it with `fg`; killing it is safe too"));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Stream::Stdout.say(format!("Run {id} has stopped.\nNext: wf resume {id}"));
    Ok(Exit::Done)
}
