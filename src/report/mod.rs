//! The account of a run, for a pull request or a browser.

mod context;
mod json;
mod markup;
mod render;
mod section;
mod timeline;
mod tone;
mod trust;

use std::collections::VecDeque;
use std::path::Path;

use serde::Serialize;

use self::section::Section;
use self::timeline::{Stretch, Timeline};
use self::trust::Trust;
use crate::account::{Account, Answer, Extent};
use crate::clock;
use crate::error::Result;
use crate::store::{Project, Summary};

/// All that the templates show.
#[derive(Serialize)]
pub struct Report {
    id: String,
    title: String,
    started: String,
    trust: Trust,
    standing: String,
    sections: Vec<Section>,
    /// Those that belong to no section.
    notices: Vec<String>,
    has_tasks: bool,
    timeline: Option<Timeline>,
    steps: Vec<Stretch>,
    answers: VecDeque<Answer>,
    documents: Vec<Document>,
    seconds: f64,
    resumes: usize,
    iterations: usize,
    tokens: f64,
    cost: Option<f64>,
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
        let (sections, notices) = Section::all(&account, error.map(|error| error.message.as_str()), show);
        let (ending, standing) = trust::standing(run);
        let documents = account
            .documents
            .iter()
            .map(|document| Document { title: document.title.clone(), path: show(&document.path) });
        Ok(Self {
            id: run.id.clone(),
            title: format!("wf {} {}", run.workflow, run.subject.as_deref().unwrap_or_default()).trim_end().to_owned(),
            started: clock::timestamp(run.started).strftime("%Y-%m-%d %H:%M UTC").to_string(),
            trust: Trust::of_run(&sections, &notices, ending),
            standing,
            has_tasks: sections.iter().any(|section| !section.tasks.is_empty()),
            timeline: Timeline::of(&account, &sections),
            steps: Stretch::of_steps(&account),
            documents: documents.collect(),
            seconds: account.seconds,
            resumes: account.resumes.len(),
            iterations: sections.iter().map(|section| section.iterations).fold(0, usize::saturating_add),
            tokens: account.tokens,
            cost: account.cost(),
            unpriced: account.unpriced,
            answers: account.answers,
            sections,
            notices,
        })
    }
}
