//! What the overview lists: the tasks of every part; for a workflow that declares none, its steps.

use crate::account::{Account, Feed, Part, Task, Tasks, common_noun};

pub struct Listing<'a> {
    account: &'a Account,
    parts: Vec<&'a Part>,
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub task: &'a Task,
    /// The list that it is in, and that its dependencies are in.
    pub list: &'a Tasks,
    /// `None` for a step.
    pub part: Option<&'a Part>,
    /// Whether other parts have tasks too.
    is_among_others: bool,
}

impl<'a> Listing<'a> {
    pub fn of(account: &'a Account) -> Self {
        Self { account, parts: account.parts.with_tasks() }
    }

    pub fn has_tasks(&self) -> bool {
        !self.parts.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = Item<'a>> {
        self.lists().flat_map(move |(part, list)| {
            list.iter().filter(|task| !task.is_dropped).map(move |task| self.item(part, list, task))
        })
    }

    pub fn get(&self, scope: Option<&str>, id: &str) -> Option<Item<'a>> {
        let (part, list) = self.lists().find(|(part, _)| part.is_none_or(|part| part.scope.as_deref() == scope))?;
        list.get(id).map(|task| self.item(part, list, task))
    }

    /// The position of the first item that is running, or else that is still to do.
    pub fn in_hand(&self) -> Option<usize> {
        let running = self.iter().position(|item| item.task.is_running());
        running.or_else(|| self.iter().position(|item| !item.task.is_complete()))
    }

    /// What the items are called, as a heading.
    pub fn heading(&self) -> String {
        let nouns = self.parts.iter().map(|part| part.noun());
        let mut noun = if self.has_tasks() { common_noun(nouns) } else { "step" }.chars();
        noun.next().into_iter().flat_map(char::to_uppercase).chain(noun).chain(['s']).collect()
    }

    /// The feeds in which something is going on; failing that, the last one in which something was.
    pub fn busy_feeds(&self) -> Vec<&'a Feed> {
        let task_of = |feed: &Feed| self.get(feed.scope.as_deref(), &feed.name).filter(|item| item.part.is_some());
        let is_busy = |feed: &&Feed| task_of(feed).map_or(feed.is_open, |item| item.task.is_running());
        let busy: Vec<_> = self.account.feeds.iter().filter(is_busy).collect();
        if busy.is_empty() { self.account.feeds.iter().next_back().into_iter().collect() } else { busy }
    }

    fn lists(&self) -> impl Iterator<Item = (Option<&'a Part>, &'a Tasks)> {
        let steps = (!self.has_tasks()).then_some((None, &self.account.steps));
        self.parts.iter().map(|&part| (Some(part), &part.tasks)).chain(steps)
    }

    fn item(&self, part: Option<&'a Part>, list: &'a Tasks, task: &'a Task) -> Item<'a> {
        Item { task, list, part, is_among_others: self.parts.len() > 1 }
    }
}

impl<'a> Item<'a> {
    pub fn scope(&self) -> Option<&'a str> {
        self.part?.scope.as_deref()
    }

    pub fn name(&self) -> String {
        match self.scope().filter(|_| self.is_among_others) {
            Some(scope) => format!("{scope}/{}", self.task.name()),
            None => self.task.name(),
        }
    }
}
