//! A list of things to do.

use std::collections::{HashMap, HashSet, VecDeque};

use super::fields::Fields;
use super::task::{INTERRUPTED, PENDING, Task};

pub(super) const MOST: usize = 10_000;

#[derive(Default)]
pub struct Tasks {
    order: VecDeque<String>,
    by_id: HashMap<String, Task>,
    running: HashSet<String>,
}

impl Tasks {
    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    pub fn get(&self, id: &str) -> Option<&Task> {
        self.by_id.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Task> {
        self.order.iter().filter_map(|id| self.get(id))
    }

    pub(super) fn get_mut(&mut self, id: &str) -> Option<&mut Task> {
        self.by_id.get_mut(id)
    }

    pub(super) fn running(&self) -> impl Iterator<Item = &String> {
        self.running.iter()
    }

    /// Changes or adds one task.
    pub(super) fn update(&mut self, id: String, fields: Fields<'_>, now: f64) {
        self.change(id, fields, |task| task.update(fields, now));
    }

    /// Takes the order of a new list. A task that has left it goes last, and stays only if any work went into it.
    pub(super) fn restate<'a>(&mut self, entries: impl Iterator<Item = Fields<'a>>) {
        let mut places = HashMap::new();
        for (place, entry) in entries.enumerate() {
            let Some(id) = entry.label("id") else { continue };
            places.insert(id.clone(), place);
            self.change(id, entry, |task| task.restate(entry));
        }
        self.by_id.retain(|id, task| {
            task.is_dropped = !places.contains_key(id);
            !task.is_dropped || task.status != PENDING || !task.turns.is_empty()
        });
        self.order.retain(|id| self.by_id.contains_key(id));
        self.order.make_contiguous().sort_by_key(|id| places.get(id).copied().unwrap_or(usize::MAX));
    }

    pub(super) fn interrupt(&mut self, now: f64) {
        self.running.clear();
        self.by_id.values_mut().for_each(|task| task.stop(now, INTERRUPTED));
    }

    fn change(&mut self, id: String, fields: Fields<'_>, change: impl FnOnce(&mut Task)) {
        if !self.by_id.contains_key(&id)
            && let Some(oldest) = fields.extent.push(&mut self.order, id.clone(), MOST)
        {
            self.by_id.remove(&oldest);
            self.running.remove(&oldest);
        }
        let task = self.by_id.entry(id.clone()).or_insert_with_key(|id| Task::new(id.clone()));
        change(task);
        if task.is_running() {
            self.running.insert(id);
        } else {
            self.running.remove(&id);
        }
    }
}
