//! The account of a run, for a pull request or a browser.

mod context;
mod diff;
mod earlier;
mod for_you;
mod git;
mod json;
pub(crate) mod markup;
mod render;
mod section;
mod timeline;
mod tone;
mod trust;

use std::path::{Path, PathBuf};

use serde::Serialize;

use self::section::Section;
use self::timeline::{Stretch, Timeline};
use self::trust::Trust;
use crate::account::{Account, Answer, Extent};
use crate::clock;
use crate::error::Result;
use crate::store::{Project, Status, Summary};

/// All that the templates show.
#[derive(Serialize)]
pub struct Report {
    /// The project's, from which diffs are read.
    #[serde(skip)]
    root: PathBuf,
    id: String,
    title: String,
    started: String,
    trust: Trust,
    standing: String,
    for_you: Vec<for_you::Item>,
    sections: Vec<Section>,
    /// Those that belong to no section.
    notices: Vec<String>,
    has_tasks: bool,
    timeline: Option<Timeline>,
    steps: Vec<Stretch>,
    answers: Vec<Answer>,
    documents: Vec<Document>,
    seconds: f64,
    resumes: usize,
    iterations: usize,
    tokens: f64,
    cost: Option<f64>,
    /// What earlier runs spent on the same plans.
    earlier_cost: Option<f64>,
    unpriced: bool,
}

#[derive(Serialize)]
struct Document {
    title: String,
    path: String,
}

impl Report {
    pub fn of(project: &Project, run: &Summary) -> Result<Self> {
        let account = Account::of(run, Extent::Whole)?;
        // A report is passed on, and the directories of this machine mean nothing to its readers.
        let show = |path: &Path| match path.strip_prefix(&run.dir.path) {
            Ok(name) => format!("RUN_DIR/{}", name.display()),
            Err(_) => project.relative(path),
        };
        let error = run.finish.as_ref().and_then(|finish| finish.error.as_ref());
        let (mut sections, notices) = Section::all(&account, error.map(|error| error.message.as_str()), show);
        earlier::complete(project, run, &mut sections);
        for section in &mut sections {
            section.trust = Trust::of_section(section);
        }
        let earlier_runs = sections.iter().flat_map(|section| &section.earlier_runs);
        let earlier_cost = earlier_runs.clone().filter_map(|run| run.cost).reduce(|a, b| a + b);
        let answers = earlier_runs.flat_map(|run| &run.answers).chain(&account.answers).cloned().collect();
        let (ending, standing) = trust::standing(run);
        let documents = account
            .documents
            .iter()
            .map(|document| Document { title: document.title.clone(), path: show(&document.path) });
        Ok(Self {
            root: project.root.clone(),
            id: run.id.clone(),
            title: format!("wf {}", run.title()),
            started: clock::timestamp(run.started).strftime("%Y-%m-%d %H:%M UTC").to_string(),
            trust: Trust::of_run(&sections, &notices, ending),
            standing,
            for_you: for_you::gather(&account, &sections, run.status == Status::Done),
            has_tasks: sections.iter().any(|section| !section.tasks.is_empty()),
            timeline: Timeline::of(&account, &sections),
            steps: Stretch::of_steps(&account),
            documents: documents.collect(),
            seconds: account.seconds,
            resumes: account.resumes.len(),
            iterations: sections.iter().map(|section| section.iterations).fold(0, usize::saturating_add),
            tokens: account.tokens,
            cost: account.cost(),
            earlier_cost,
            unpriced: account.unpriced,
            answers,
            sections,
            notices,
        })
    }
}
