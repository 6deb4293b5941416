//! `wf gc`.

use std::process::Command;

use super::exit::Exit;
use super::leftovers;
use crate::error::{IoContext, Result};
use crate::store::{Lock, Project, Status, Summary, TreeDir};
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
    let project = Project::current()?;
    let runs = project.runs();
    let entangled = leftovers::collect(&runs, args.dry_run)?;
    let is_finished =
        |run: &Summary| matches!(run.status, Status::Done | Status::Failed) || run.replaced_by(&runs).is_some();
    let old = runs.iter().filter(|run| run.status != Status::Running && clock::now() - run.updated >= args.older_than);
    let old = old.filter(|run| !entangled.contains(&run.id));
    let (finished, unfinished): (Vec<_>, Vec<_>) = old.partition(|run| is_finished(run));
    let verb = if args.dry_run { "Would remove" } else { "Removed" };
    for run in &finished {
        if !args.dry_run {
            files::remove(&run.dir.path)?;
        }
        Stream::Stdout.say(format!("{verb} {} ({})", run.id, run.status.name()));
    }
    let is_kept = |id: &String| runs.iter().any(|run| run.id == *id) && finished.iter().all(|run| run.id != *id);
    for checkout in project.work_trees() {
        let abandoned =
            TreeDir::all(&checkout).into_iter().filter(|tree| !tree.last_run().as_ref().is_some_and(is_kept));
        abandoned.into_iter().try_for_each(|tree| remove_tree(&tree, args.dry_run))?;
    }
    Stream::Stdout.say(format!(
        "{verb} {} run(s); kept {} of that age that can be resumed.",
        finished.len(),
        unfinished.len()
    ));
    Ok(Exit::Done)
}

/// Removes the work tree that a run left, unless git finds uncommitted files in it. Its branch stays.
fn remove_tree(tree: &TreeDir, dry_run: bool) -> Result<()> {
    let path = tree.work_path();
    if !path.exists() {
        return Ok(());
    }
    let Some(_lock) = Lock::try_in(&tree.path)? else { return Ok(()) };
    if dry_run {
        Stream::Stdout.say(format!("Would remove the work tree {}, if all of it is committed", path.display()));
        return Ok(());
    }
    let git = |words: &[&str]| Command::new("git").current_dir(&path).args(words).output().during("remove", &path);
    let untracked = git(&["ls-files", "-z", "--others", "--exclude-standard"])?.stdout;
    for copy in String::from_utf8_lossy(&untracked).split('\0').filter(|file| tree.is_as_given(file)) {
        files::remove(&path.join(copy))?;
    }
    Stream::Stdout.say(if git(&["worktree", "remove", "."])?.status.success() {
        format!("Removed the work tree {}", path.display())
    } else {
        format!(
            "Kept the work tree {}, since git may not have all that is in it; `git worktree remove --force` removes it",
            path.display()
        )
    });
    Ok(())
}
