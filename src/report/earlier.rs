//! Completes a report with what earlier runs did of the same plans.

use std::collections::HashSet;

use serde::Serialize;

use super::git::Branch;
use super::section::Section;
use crate::account::task::{DONE, Landing, UNCHANGED};
use crate::account::{Account, Answer, Extent, Message, Part, Task};
use crate::store::{Project, Summary};

/// An earlier run, as far as it bears on one section.
#[derive(Default, Serialize)]
pub struct EarlierRun {
    pub id: String,
    /// The tasks that stand as it left them.
    pub tasks: Vec<String>,
    /// Those that have been built again since.
    pub rebuilt: Vec<String>,
    pub cost: Option<f64>,
    #[serde(skip)]
    pub messages: Vec<Message>,
    #[serde(skip)]
    pub answers: Vec<Answer>,
}

/// How an earlier run's work on a task bears on the branch that a report is about.
enum Bearing {
    /// It is on the branch, though perhaps rebased.
    Landed(Landing),
    /// It was the same build, and git can say neither yes nor no: nothing was committed, or the branch is unknown.
    Assumed,
    /// It was the same build, but its commit has been squashed or dropped.
    Rewritten,
}

/// One section's look back through the runs, from the newest.
struct Search<'a> {
    section: &'a mut Section,
    branch: Option<Branch>,
    /// The tasks that the plan has as done, and that no run has accounted for yet.
    unexplained: HashSet<String>,
}

pub fn complete(project: &Project, run: &Summary, sections: &mut [Section]) {
    let earlier_runs = Vec::from_iter(project.runs().into_iter().filter(|other| other.started < run.started));
    if earlier_runs.is_empty() {
        return;
    }
    let of_plans = sections.iter_mut().filter(|section| section.plan.is_some());
    let mut searches = Vec::from_iter(of_plans.map(|section| Search::new(project, section)));
    for earlier in earlier_runs {
        let is_same_build = run.subject.is_some() && earlier.subject == run.subject;
        if !searches.iter().any(|search| is_same_build || search.has_work_of(&earlier)) {
            continue;
        }
        // A run that cannot be read leaves its tasks as the plan has them.
        let Ok(account) = Account::of(&earlier, Extent::Whole) else { continue };
        for part in account.parts.iter().rev() {
            let plan = part.plan.as_deref().map(|plan| project.relative(plan));
            for search in searches.iter_mut().filter(|search| search.section.plan == plan) {
                search.take(&earlier.id, &account, part, is_same_build);
            }
        }
    }
}

impl<'a> Search<'a> {
    fn new(project: &Project, section: &'a mut Section) -> Self {
        let branch = section.head.as_deref().and_then(|head| Branch::ending_at(&project.root, head));
        let unexplained = section.tasks.iter().filter(|task| task.status == DONE).map(|task| task.id.clone()).collect();
        Self { section, branch, unexplained }
    }

    fn has_work_of(&self, run: &Summary) -> bool {
        self.branch.as_ref().is_some_and(|branch| branch.has_work_of(&run.id))
    }

    fn take(&mut self, run_id: &str, account: &Account, part: &Part, is_same_build: bool) {
        let mut run = EarlierRun { id: run_id.to_owned(), cost: part.cost(), ..EarlierRun::default() };
        for task in &mut self.section.tasks {
            // A file such as PLAN.md holds one plan after another, so the title must match as well.
            let is_same_task = |old: &&Task| old.title == task.title && old.status != DONE;
            let Some(old) = part.tasks.get(&task.id).filter(is_same_task) else { continue };
            match bearing(old, run_id, self.branch.as_ref(), is_same_build) {
                Some(bearing) if self.unexplained.remove(&task.id) => {
                    *task = inherit(old, run_id, bearing);
                    run.tasks.push(task.id.clone());
                }
                // A redo has found that its earlier work still holds.
                Some(landed @ Bearing::Landed(_)) if task.status == UNCHANGED && task.commit.is_none() => {
                    *task = inherit(old, run_id, landed);
                    run.tasks.push(task.id.clone());
                }
                Some(Bearing::Landed(landing)) => {
                    task.former_landings.insert(0, landing);
                    run.rebuilt.push(task.id.clone());
                }
                _ => {}
            }
        }
        if run.tasks.is_empty() && run.rebuilt.is_empty() {
            return;
        }
        // A notice may be all that says that a verified task changed its own tests.
        let ids = || run.tasks.iter().chain(&run.rebuilt);
        for notice in &part.notices {
            if ids().any(|id| names(notice, part.noun(), id)) && !self.section.notices.contains(notice) {
                self.section.notices.push(notice.clone());
            }
        }
        run.messages = part.for_person.messages.iter().cloned().collect();
        run.answers = account.answers.iter().filter(|answer| answer.scope == part.scope).cloned().collect();
        self.section.earlier_runs.insert(0, run);
    }
}

fn bearing(task: &Task, run_id: &str, branch: Option<&Branch>, is_same_build: bool) -> Option<Bearing> {
    let (Some(commit), Some(branch)) = (&task.commit, branch) else {
        return (is_same_build && task.is_complete()).then_some(Bearing::Assumed);
    };
    match branch.find(commit, run_id, &task.id) {
        Some(found) if found == commit => task.landing().map(Bearing::Landed),
        Some(rebased) => Some(Bearing::Landed(Landing { commit: rebased.to_owned(), base: None })),
        None => is_same_build.then_some(Bearing::Rewritten),
    }
}

fn inherit(old: &Task, run_id: &str, bearing: Bearing) -> Task {
    let mut task = old.clone();
    task.earlier_run = Some(run_id.to_owned());
    match bearing {
        Bearing::Landed(Landing { commit, base }) => (task.commit, task.base) = (Some(commit), base),
        Bearing::Assumed => {}
        Bearing::Rewritten => {
            let commit: String = task.commit.take().unwrap_or_default().chars().take(7).collect();
            task.note = Some(format!("it was {} as {commit}, which is no longer on the branch", task.status));
            task.status = DONE.to_owned();
            task.turns.clear();
        }
    }
    task
}

/// Whether `text` speaks of "phase 1", as against "phase 12" or "phase 1.2".
fn names(text: &str, noun: &str, id: &str) -> bool {
    let name = format!("{noun} {id}");
    let goes_on = |rest: &str| rest.trim_start_matches(['.', '-']).starts_with(char::is_alphanumeric);
    text.match_indices(&name).any(|(at, _)| !goes_on(&text[at + name.len()..]))
}
