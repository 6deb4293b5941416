//! The part of `wf gc` that removes what runs have left on other machines, through `scripts/lib/wf/places/collect.lua`.

use serde::Deserialize;
use serde_json::{Map, json};

use super::authoring::silent_context;
use super::runtime::block_on;
use crate::error::Result;
use crate::runner::{Session, Workflow};
use crate::store::{Status, Summary};
use crate::ui::Stream;

const COLLECTOR: &str = "<wf>/lib/wf/places/collect.lua";

#[derive(Deserialize)]
struct Leftover {
    run: String,
    place: String,
    is_gone: bool,
}

/// Returns the ids of the runs that must be kept, since only they know of something that is still there.
pub fn collect(runs: &[Summary], is_dry_run: bool) -> Result<Vec<String>> {
    let has_notes =
        |run: &&Summary| run.dir.path.join("places").read_dir().is_ok_and(|mut notes| notes.next().is_some());
    let stopped = runs.iter().filter(|run| run.status != Status::Running);
    let dirs: Vec<_> = stopped.filter(has_notes).map(|run| &run.dir.path).collect();
    if dirs.is_empty() {
        return Ok(Vec::new());
    }
    let args = Map::from_iter([("dirs".to_owned(), json!(dirs)), ("dry_run".to_owned(), json!(is_dry_run))]);
    let context = silent_context()?;
    let leftovers: Vec<Leftover> = block_on(async {
        let workflow = Workflow::load(context.host(None)?, COLLECTOR, &[]).await?;
        Session::consult(workflow, args).await
    })?;
    let mut kept = Vec::new();
    for Leftover { run, place, is_gone } in leftovers {
        if is_dry_run || is_gone {
            let verb = if is_dry_run { "Would remove" } else { "Removed" };
            Stream::Stdout.say(format!("{verb} what {run} left on {place}"));
        } else {
            Stream::Stdout.say(format!("Cannot reach {place}, where {run} left something; try again once it is back"));
            kept.push(run);
        }
    }
    Ok(kept)
}
