//! `wf trust`.

use super::exit::Exit;
use crate::error::{Error, Result, kind};
use crate::scripts::Approval;
use crate::store::Project;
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

/// Whether this process was started by a live run of the project, rather than by a person.
pub fn is_asked_by_a_run(project: &Project) -> bool {
    std::env::var_os(crate::process::MARKER).is_some() && project.runs().iter().any(|run| run.dir.is_live())
}
