//! Gives each event to the part of its scope, so that two builds in one run stay apart.

use super::fields::Fields;
use super::{Part, Tasks};
use crate::event::Event;

const MOST: usize = 200;

/// In the order of their first events.
#[derive(Default)]
pub struct Parts {
    entries: Vec<Entry>,
    task_events: usize,
    unscoped_list: UnscopedList,
}

struct Entry {
    part: Part,
    /// The number of its latest event about tasks.
    last_task_event: usize,
}

/// Release 0.1.0 named no scopes. When one of its runs is resumed, a call must find the tasks that it had listed.
#[derive(Default)]
struct UnscopedList {
    /// The steps that were under way when the run's own part last listed its tasks.
    within: Vec<String>,
    is_of_earlier_session: bool,
}

impl Parts {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Part> {
        self.entries.iter().map(|entry| &entry.part)
    }

    pub fn get(&self, scope: Option<&str>) -> Option<&Part> {
        self.iter().find(|part| part.scope.as_deref() == scope)
    }

    /// Those whose tasks are what the run is about. A new noun begins a new list even if a call brings it, so the
    /// reviews of a plan give way to the phases of the build that follows them.
    pub fn with_tasks(&self) -> Vec<&Part> {
        let listing: Vec<_> = self.entries.iter().filter(|entry| !entry.part.tasks.is_empty()).collect();
        let stands = |entry: &&&Entry| !listing.iter().any(|inner| entry.gives_way_to(inner));
        listing.iter().filter(stands).map(|entry| &entry.part).collect()
    }

    pub(super) fn apply(&mut self, event: &Event, fields: Fields<'_>, now: f64, steps: &Tasks) {
        let scope = event.scope.as_deref().map(|scope| fields.extent.label(scope));
        if scope.is_none() && event.kind == "tasks" {
            self.unscoped_list = UnscopedList { within: steps.running().cloned().collect(), ..UnscopedList::default() };
        }
        let position = self.position(&scope).unwrap_or_else(|| self.add(scope, fields.extent.limit(MOST)));
        let entry = &mut self.entries[position];
        entry.part.apply(event, fields, now);
        if matches!(event.kind.as_str(), "task" | "tasks") {
            self.task_events += 1;
            entry.last_task_event = self.task_events;
        }
    }

    pub(super) fn begin_session(&mut self) {
        self.unscoped_list.is_of_earlier_session = true;
        // A call that is done keeps its summary, since it does not run again.
        if let Some(own) = self.position(&None) {
            self.entries[own].part.summary = None;
        }
    }

    pub(super) fn interrupt(&mut self, now: f64) {
        for Entry { part, .. } in &mut self.entries {
            part.earlier_lists.iter_mut().chain([&mut part.tasks]).for_each(|tasks| tasks.interrupt(now));
        }
    }

    fn position(&self, scope: &Option<String>) -> Option<usize> {
        self.entries.iter().rposition(|entry| entry.part.scope == *scope)
    }

    fn add(&mut self, scope: Option<String>, most: usize) -> usize {
        if let Some(position) = self.hand_over_unscoped_list(&scope) {
            return position;
        }
        if self.entries.len() >= most {
            let has_no_tasks = |entry: &Entry| entry.part.tasks.is_empty();
            self.entries.remove(self.entries.iter().position(has_no_tasks).unwrap_or(0));
        }
        self.entries.push(Entry { part: Part::new(scope), last_task_event: 0 });
        self.entries.len() - 1
    }

    fn hand_over_unscoped_list(&mut self, scope: &Option<String>) -> Option<usize> {
        let (list, name) = (&self.unscoped_list, scope.as_ref()?);
        let inner = format!("{name}/");
        let is_innermost = list.within.contains(name) && !list.within.iter().any(|key| key.starts_with(&inner));
        let position = self.position(&None).filter(|_| list.is_of_earlier_session && is_innermost)?;
        self.entries[position].part.scope.clone_from(scope);
        self.unscoped_list = UnscopedList::default();
        Some(position)
    }
}

impl Entry {
    fn gives_way_to(&self, other: &Self) -> bool {
        let encloses = match (&self.part.scope, &other.part.scope) {
            (_, None) => false,
            (None, Some(_)) => true,
            (Some(outer), Some(inner)) => inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/')),
        };
        let nouns = self.part.noun.as_ref().zip(other.part.noun.as_ref());
        let is_over = self.last_task_event < other.last_task_event && self.part.tasks.running().next().is_none();
        encloses && is_over && nouns.is_some_and(|(own, others)| own != others)
    }
}
