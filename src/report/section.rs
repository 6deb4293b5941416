//! How a report is divided: one section for each scope that has something of its own to show.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use serde::Serialize;

use super::context::Comparison;
use super::diff::Diff;
use super::earlier::EarlierRun;
use super::trust::Trust;
use crate::account::{Account, Advice, Check, Part, Task};

#[derive(Default, Serialize)]
pub struct Section {
    pub scope: Option<String>,
    pub workflow: Option<String>,
    pub plan: Option<String>,
    /// The error with which the call failed, unless the run failed with it too.
    pub failure: Option<String>,
    /// What the workflow calls a task.
    pub noun: String,
    /// Those that an earlier run did are as that run left them.
    pub tasks: Vec<Task>,
    /// The same tasks, as far as this run alone knows them.
    #[serde(skip)]
    pub own_tasks: Vec<Task>,
    /// Oldest first.
    pub earlier_runs: Vec<EarlierRun>,
    pub head: Option<String>,
    /// Those of each task, in order. Only a page has them.
    pub diffs: Vec<Vec<Diff>>,
    /// How many tasks the sections before it have.
    pub tasks_before: usize,
    pub checks: VecDeque<Check>,
    /// No check for the project as a whole was found at the start, and none has run since.
    pub is_unchecked: bool,
    pub notices: Vec<String>,
    pub summary: Option<String>,
    pub iterations: usize,
    pub cost: Option<f64>,
    pub trust: Trust,
    pub title: String,
    context: Option<Comparison>,
    sample_count: usize,
    advice: Option<Advice>,
    threshold: Option<f64>,
}

impl Section {
    /// There is always at least one. Also returns the notices of the scopes that have none.
    pub fn all(account: &Account, run_error: Option<&str>, show: impl Fn(&Path) -> String) -> (Vec<Self>, Vec<String>) {
        let with_tasks = account.parts.with_tasks();
        let (mut sections, mut notices) = (Vec::new(), Vec::new());
        let mut tasks_before = 0;
        for part in account.parts.iter() {
            let has_tasks = with_tasks.iter().any(|listing| listing.scope == part.scope);
            let section = Self { tasks_before, ..Self::of(part, has_tasks, run_error, &show) };
            tasks_before += section.tasks.len();
            if section.is_worth_showing() {
                sections.push(section);
            } else {
                notices.extend(section.notices);
            }
        }
        if sections.is_empty() {
            sections.push(Self::default());
        }
        let mut seen = HashSet::new();
        notices.retain(|notice| seen.insert(notice.clone()));
        (sections, notices)
    }

    fn of(part: &Part, has_tasks: bool, run_error: Option<&str>, show: impl Fn(&Path) -> String) -> Self {
        let plan = part.plan.as_deref().filter(|_| has_tasks).map(show);
        let samples = Vec::from(part.samples.clone());
        let tasks = Vec::from_iter(part.tasks.iter().filter(|_| has_tasks).cloned());
        Self {
            title: part.title(plan.as_deref()),
            scope: part.scope.clone(),
            workflow: part.workflow.clone(),
            plan,
            failure: part.failure.clone().filter(|failure| Some(failure.as_str()) != run_error),
            noun: part.noun().to_owned(),
            own_tasks: tasks.clone(),
            tasks,
            head: part.head.clone(),
            checks: part.checks.clone(),
            is_unchecked: part.is_unchecked && part.checks.is_empty(),
            notices: part.notices.clone().into(),
            summary: part.summary.clone(),
            iterations: part.iterations,
            cost: part.cost(),
            context: Comparison::of(&samples, part.threshold),
            sample_count: samples.len(),
            advice: part.advice.clone(),
            threshold: part.threshold,
            ..Self::default()
        }
    }

    /// Reads the diffs of all the sections' tasks from the repository at `root`.
    pub fn add_diffs(sections: &mut [Self], root: &Path) {
        let landings = |task: &Task| Vec::from_iter(task.former_landings.iter().cloned().chain(task.landing()));
        let count = sections.iter().flat_map(|section| &section.tasks).flat_map(landings).count();
        let diffs = |task: &Task| landings(task).iter().map(|landing| Diff::of(root, landing, count)).collect();
        for section in sections {
            section.diffs = section.tasks.iter().map(diffs).collect();
        }
    }

    pub fn is_worth_showing(&self) -> bool {
        let has_work = !self.tasks.is_empty() || !self.checks.is_empty() || self.iterations > 0;
        has_work || self.context.is_some() || self.summary.is_some() || self.failure.is_some()
    }
}
