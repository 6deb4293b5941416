//! `wf gc`.

use super::exit::Exit;
use crate::error::Result;
use crate::store::{Project, Status, Summary};
use crate::ui::Stream;
use crate::{clock, files};

#[derive(clap::Args)]
pub struct Args {
    /// Remove those that ended longer ago than this, such as 12h or 7d
    #[arg(long, value_name = "AGE", default_value = "30d", value_parser = clock::parse_duration)]
    older_than: f64,
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let runs = Project::current()?.runs();
    let is_finished =
        |run: &Summary| matches!(run.status, Status::Done | Status::Failed) || run.replaced_by(&runs).is_some();
    let old = runs.iter().filter(|run| run.status != Status::Running && clock::now() - run.updated >= args.older_than);
    let (finished, unfinished): (Vec<_>, Vec<_>) = old.partition(|run| is_finished(run));
    let verb = if args.dry_run { "Would remove" } else { "Removed" };
    for run in &finished {
        if !args.dry_run {
            files::remove(&run.dir.path)?;
        }
        Stream::Stdout.say(format!("{verb} {} ({})", run.id, run.status.name()));
    }
    Stream::Stdout.say(format!(
        "{verb} {} run(s); kept {} of that age that can be resumed.",
        finished.len(),
        unfinished.len()
    ));
    Ok(Exit::Done)
}
