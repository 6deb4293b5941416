//! `wf trust`.

use super::exit::Exit;
use crate::error::{Error, Result, kind};
use crate::scripts::Approval;
use crate::store::{Lock, Project};
use crate::ui::Stream;

pub fn run() -> Result<Exit> {
    let project = Project::current()?;
    if is_asked_by_a_run(&project) {
        return Err(Error::new(kind::TRUST, "`wf trust` is for a person, not for a program that a run started")
            .hint("run it from your own terminal"));
    }
    for script in Approval::grant(&project)? {
        Stream::Stdout.say(format!("Confirmed the change to {script}."));
    }
    Stream::Stdout.say(format!("The scripts of {} are trusted.", project.root.display()));
    Ok(Exit::Done)
}

/// Whether this process was started by the project's live run, rather than by a person.
pub fn is_asked_by_a_run(project: &Project) -> bool {
    Lock::live_run(project).is_some() && std::env::var_os(crate::process::MARKER).is_some()
}
