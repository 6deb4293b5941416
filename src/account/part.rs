//! What happened in one scope: in the run itself, or in one `wf.call`.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;

use super::fields::Fields;
use super::for_person::ForPerson;
use super::task::{FAILED, RUNNING};
use super::{Advice, Check, Sample, Task, Tasks};
use crate::event::{Event, Level};

const USUAL_NOUN: &str = "task";
const MOST_NOTICES: usize = 100;
const MOST_SAMPLES: usize = 100;
const MOST_EARLIER_LISTS: usize = 10;

#[derive(Default)]
pub struct Part {
    /// `None` for the run itself.
    pub scope: Option<String>,
    /// The workflow that was called.
    pub workflow: Option<String>,
    /// The error with which the call failed.
    pub failure: Option<String>,
    /// The file that the tasks come from.
    pub plan: Option<PathBuf>,
    /// The commit that its branch was at when it last listed its tasks.
    pub head: Option<String>,
    pub tasks: Tasks,
    /// The lists under earlier nouns, such as the reviews before a build. They count only towards time and cost.
    pub earlier_lists: VecDeque<Tasks>,
    /// The last result of each check that belongs to no task.
    pub checks: VecDeque<Check>,
    pub notices: VecDeque<String>,
    pub for_person: ForPerson,
    /// The workflow found no check for the project as a whole.
    pub is_unchecked: bool,
    /// The workflow's own last words.
    pub summary: Option<String>,
    pub iterations: usize,
    pub iteration_limit: Option<usize>,
    /// The size of context, in tokens, at which a conversation is replaced.
    pub threshold: Option<f64>,
    pub advice: Option<Advice>,
    pub samples: VecDeque<Sample>,
    /// What the workflow calls a task, if it has said.
    pub(super) noun: Option<String>,
    /// The cost of its calls of agents.
    charged: Option<f64>,
    noticed: HashSet<String>,
}

impl Part {
    pub(super) fn new(scope: Option<String>) -> Self {
        Self { scope, ..Self::default() }
    }

    pub fn noun(&self) -> &str {
        self.noun.as_deref().unwrap_or(USUAL_NOUN)
    }

    /// Tells it from the other parts of its run, as in `a: build a.md`. `plan` is the way to write its plan's path.
    pub fn title(&self, plan: Option<&str>) -> String {
        let name = match (&self.scope, &self.workflow) {
            (None, _) => "The run itself".to_owned(),
            // A queue names each call after its plan.
            (Some(scope), Some(workflow)) if plan == Some(scope) => workflow.clone(),
            (Some(scope), Some(workflow)) if scope != workflow => format!("{scope}: {workflow}"),
            (Some(scope), _) => scope.clone(),
        };
        match plan {
            Some(plan) if self.scope.is_none() => format!("{name}: {plan}"),
            Some(plan) => format!("{name} {plan}"),
            None => name,
        }
    }

    pub fn cost(&self) -> Option<f64> {
        let tasks = self.earlier_lists.iter().chain([&self.tasks]).flat_map(Tasks::iter);
        tasks.filter_map(Task::uncharged_cost).chain(self.charged).reduce(|a, b| a + b)
    }

    pub(super) fn apply(&mut self, event: &Event, fields: Fields<'_>, now: f64) {
        match event.kind.as_str() {
            "scope" if self.scope.is_some() => self.update_call(fields),
            "tasks" => self.list_tasks(fields),
            "task" => self.update_task(fields, now),
            "check" => self.add_check(fields),
            "for_you" => self.for_person.add_message(fields),
            "usage" => self.charge(fields),
            "context" => self.add_sample(fields),
            "advice" => self.advice = Advice::read(fields),
            "iteration" => self.begin_iteration(fields),
            "summary" => self.summary = fields.message(),
            // The headline says this, so it is no notice as well.
            "unchecked" => {
                self.is_unchecked = true;
                return;
            }
            _ => {}
        }
        if event.kind == "notice" || event.level == Level::Warn {
            self.add_notice(fields);
        }
    }

    fn update_call(&mut self, fields: Fields<'_>) {
        self.workflow = fields.label("workflow");
        match fields.label("status").as_deref() {
            Some(RUNNING) => (self.summary, self.failure) = (None, None),
            Some(FAILED) => self.failure = Some(fields.message().unwrap_or_default()),
            _ => {}
        }
    }

    fn list_tasks(&mut self, fields: Fields<'_>) {
        if let Some(noun) = fields.label("noun") {
            if noun != self.noun() {
                fields.extent.push(&mut self.earlier_lists, std::mem::take(&mut self.tasks), MOST_EARLIER_LISTS);
            }
            self.noun = Some(noun);
        }
        self.plan = fields.path("path");
        self.head = fields.label("head");
        self.for_person.restate(fields);
        self.tasks.restate(fields.tables("tasks"));
    }

    fn update_task(&mut self, fields: Fields<'_>, now: f64) {
        let Some(id) = fields.label("id") else { return };
        self.tasks.update(id, fields, now);
        if fields.label("status").is_some_and(|status| status == RUNNING) || fields.has("files") {
            self.checks.iter_mut().for_each(|check| check.outdated = true);
        }
    }

    fn add_check(&mut self, fields: Fields<'_>) {
        let command = fields.label("command");
        if let Some(of_project) = self.checks.iter_mut().find(|check| Some(&check.command) == command.as_ref()) {
            of_project.flaky |= fields.flag("flaky");
        }
        let task = fields.label("task").and_then(|id| self.tasks.get_mut(&id));
        let turn = task.and_then(|task| task.turns.back_mut());
        Check::note(fields, turn.map_or(&mut self.checks, |turn| &mut turn.checks));
    }

    fn charge(&mut self, fields: Fields<'_>) {
        let Some(cost) = fields.number("cost") else { return };
        *self.charged.get_or_insert(0.0) += cost;
        if let Some(task) = fields.label("task").and_then(|id| self.tasks.get_mut(&id)) {
            task.charge(cost);
        }
    }

    fn add_sample(&mut self, fields: Fields<'_>) {
        if let Some(sample) = Sample::read(fields) {
            fields.extent.push(&mut self.samples, sample, MOST_SAMPLES);
        }
    }

    fn begin_iteration(&mut self, fields: Fields<'_>) {
        self.iterations = fields.count("number").unwrap_or(self.iterations);
        self.iteration_limit = fields.count("limit").filter(|limit| *limit > 0);
        self.threshold = fields.number("threshold").filter(|tokens| *tokens > 0.0).or(self.threshold);
    }

    fn add_notice(&mut self, fields: Fields<'_>) {
        let Some(notice) = fields.message().filter(|notice| self.noticed.insert(notice.clone())) else { return };
        if let Some(oldest) = fields.extent.push(&mut self.notices, notice, MOST_NOTICES) {
            self.noticed.remove(&oldest);
        }
    }
}

/// What to call tasks of all these nouns together.
pub fn common_noun<'a>(mut nouns: impl Iterator<Item = &'a str>) -> &'a str {
    nouns.next().filter(|first| nouns.all(|noun| noun == *first)).unwrap_or(USUAL_NOUN)
}
