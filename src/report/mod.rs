//! The account of a run, for a pull request or a browser.

mod account;
mod context;
mod fields;
mod fit;
mod markup;
mod render;
mod task;
mod timeline;
mod trust;

use std::path::Path;

use serde::Serialize;

use crate::clock;
use crate::error::Result;
use crate::event::Reader;
use crate::store::{Project, Summary};
use account::Account;

/// All that the two templates show.
#[derive(Serialize)]
pub struct Report {
    id: String,
    title: String,
    started: String,
    trust: trust::Trust,
    timeline: Option<timeline::Timeline>,
    context: Option<context::Comparison>,
    cost: Option<f64>,
    #[serde(flatten)]
    account: Account,
}

impl Report {
    /// What happened comes from the events. How the run stands comes from `run`, since a killed one could not say.
    pub fn of(project: &Project, run: &Summary) -> Result<Self> {
        let path = run.dir.events_path();
        let events = path.exists().then(|| Reader::open(&path)).transpose()?;
        let mut account = Account::of(events.into_iter().flatten(), run.status);
        // A report is passed on, and the directories of this machine mean nothing to its readers.
        for document in &mut account.documents {
            let path = Path::new(&document.path);
            let in_run = path.strip_prefix(&run.dir.path).map(|name| format!("RUN_DIR/{}", name.display()));
            document.path = in_run.unwrap_or_else(|_| project.relative(path));
        }
        Ok(Self {
            id: run.id.clone(),
            title: format!("wf {} {}", run.workflow, run.subject.as_deref().unwrap_or_default()).trim_end().to_owned(),
            started: clock::timestamp(run.started).strftime("%Y-%m-%d %H:%M UTC").to_string(),
            trust: trust::Trust::of(&account, run),
            timeline: timeline::Timeline::of(&account),
            context: context::Comparison::of(&account.samples, account.formula, account.threshold),
            cost: account.cost(),
            account,
        })
    }
}

/// How a reader should take something, best first.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
enum Tone {
    Good,
    #[default]
    Neutral,
    Doubt,
    Bad,
}

/// `1 task`, `2 tasks`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
