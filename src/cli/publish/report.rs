//! `wf report [RUN]`.

use std::path::PathBuf;

use super::print;
use crate::cli::exit::Exit;
use crate::error::{IoContext, Result};
use crate::report::Report;
use crate::store::Project;
use crate::ui::Stream;

#[derive(clap::Args)]
pub struct Args {
    /// The run's id [default: the latest]
    run: Option<String>,
    /// Write one self-contained web page instead of printing Markdown; `-` prints it
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON document instead of Markdown
    #[arg(long, conflicts_with = "html")]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let run = Project::current()?.find_run(args.run.as_deref())?;
    let report = Report::of(&run.project, &run)?;
    match &args.html {
        None if args.json => print(&format!("{}\n", report.json())),
        None => print(&report.markdown()?),
        Some(path) if path.as_os_str() == "-" => print(&report.html()?),
        Some(path) => {
            // Not replaced atomically, since it may be a device or a pipe.
            std::fs::write(path, report.html()?).during("write", path)?;
            Stream::Stderr.say(format!("Wrote {}", path.display()));
            Ok(Exit::Done)
        }
    }
}
