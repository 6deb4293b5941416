//! `wf watch [RUN]`.

use std::io;
use std::sync::Arc;

use super::process::{become_resume, catch_signals};
use super::takeover::{self, Afterwards};
use crate::cli::exit::Exit;
use crate::control::Control;
use crate::error::{Error, Result, kind};
use crate::store::Project;
use crate::ui::Stream;
use crate::ui::tui::{self, App, Watched, Wish};

#[derive(clap::Args)]
pub struct Args {
    /// The run's id [default: the one that is running, or else the latest]
    run: Option<String>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let run = Project::current()?.run_to_show(args.run.as_deref())?;
    tui::require_terminal(Stream::Stdout, "`wf watch`", "use `wf logs --follow`")?;
    let control = catch_signals()?;
    let app = App::new(run.project.clone(), Watched::stored(&run)?, Arc::default());
    match attend(app, Stream::Stdout, &control, || control.was_signalled()) {
        _ if control.was_signalled() => Ok(Exit::Interrupted),
        Ok(Some(run_id)) => Err(become_resume(&run_id, &["--tui"])),
        Ok(None) => Ok(Exit::Done),
        Err(cause) => Err(Error::new(kind::STATE, format!("cannot use the terminal: {cause}"))),
    }
}

/// Shows `app`, with any take-overs in between. Returns the run to resume in this terminal, if there is one.
pub fn attend(
    mut app: App,
    stream: Stream,
    control: &Control,
    is_dismissed: impl Fn() -> bool,
) -> io::Result<Option<String>> {
    loop {
        let conversation = match tui::show(&mut app, stream, &is_dismissed)? {
            Wish::Leave => return Ok(None),
            Wish::Resume(run_id) => return Ok(Some(run_id)),
            Wish::TakeOver(conversation) => conversation,
        };
        match takeover::converse(&app.project, &app.run.dir, &conversation, control, stream) {
            Ok(Afterwards::ResumeHere) => return Ok(Some(app.run.dir.id())),
            Ok(Afterwards::GoesOn | Afterwards::Rests) => {}
            Err(error) => app.complain(&error),
        }
    }
}
