//! `wf logs [RUN]`.

use std::io;
use std::time::Duration;

use super::exit::Exit;
use crate::error::Result;
use crate::event::{Event, Reader};
use crate::store::Project;
use crate::ui::{self, Plain, Stream, Verbosity};

#[derive(clap::Args)]
pub struct Args {
    /// The run's id [default: the latest]
    run: Option<String>,
    /// Keep printing until the run stops
    #[arg(short, long)]
    follow: bool,
    /// Also show every step and what agents said
    #[arg(long)]
    verbose: bool,
    /// Print the events themselves, one JSON object per line
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = Project::current()?;
    let run = project.find_run(args.run.as_deref())?;
    let mut events = Reader::open(&run.dir.events_path())?;
    let verbosity = if args.verbose { Verbosity::Verbose } else { Verbosity::Normal };
    let mut plain = Plain::new(Stream::Stdout, verbosity).without_overwriting();
    let mut show = |event: Event| -> io::Result<()> {
        if args.json {
            return Stream::Stdout.write(&format!("{}\n", serde_json::json!(event)));
        }
        plain.show(&ui::recount(&run.id, &event).unwrap_or(event))
    };
    loop {
        let more_to_come = args.follow && run.dir.is_live();
        if events.by_ref().try_for_each(&mut show).is_err() || !more_to_come {
            return Ok(Exit::Done);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}
