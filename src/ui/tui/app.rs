//! What the display remembers from one frame to the next.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::tz::TimeZone;

use super::answer::Draft;
use super::listing::Item;
use super::message::Letter;
use super::view::FileView;
use super::watched::{News, Standing, Watched};
use crate::account::{Conversation, Part};
use crate::error::Error;
use crate::store::{Project, Summary};

/// What a person can ask for that needs the terminal back.
#[derive(Debug, PartialEq)]
pub enum Wish {
    Leave,
    /// The run with this id.
    Resume(String),
    TakeOver(Conversation),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Overview,
    Log,
    Plan,
    Documents,
    Runs,
}

impl Tab {
    pub const ALL: [Self; 5] = [Self::Overview, Self::Log, Self::Plan, Self::Documents, Self::Runs];
}

/// Something opened on top of a tab.
#[derive(Clone, PartialEq)]
pub enum Page {
    Keys,
    Task { scope: Option<String>, id: String },
    Document(String, PathBuf),
}

/// What is done if the next key is `y`.
pub enum Doubt {
    Stop,
    StopAndLeave,
    TakeOver(Conversation),
}

/// The selected row of a list, or the first visible row of a text.
#[derive(Default)]
pub struct Position {
    /// `None` until a person has moved it: the view follows the work.
    pub chosen: Option<usize>,
    /// These three are as the last frame found them.
    pub shown: usize,
    pub last: usize,
    pub height: usize,
}

impl Position {
    pub fn settle(&mut self, usual: usize, last: usize, height: usize) -> usize {
        (self.shown, self.last, self.height) = (self.chosen.unwrap_or(usual).min(last), last, height);
        self.shown
    }

    pub fn shift(&mut self, rows: isize) {
        self.chosen = Some(self.shown.saturating_add_signed(rows).min(self.last));
    }
}

pub struct App {
    pub project: Project,
    pub run: Watched,
    /// Set while this process is the one that runs `run`.
    pub(super) hosting: Arc<AtomicBool>,
    pub(super) now: f64,
    pub(super) zone: TimeZone,
    pub(super) tab: Tab,
    pub(super) page: Option<Page>,
    /// One for each tab, then one for the page.
    pub(super) positions: [Position; Tab::ALL.len() + 1],
    pub(super) draft: Option<Draft>,
    pub(super) letter: Option<Letter>,
    pub(super) doubt: Option<Doubt>,
    /// Shown until the next key.
    pub(super) remark: Option<String>,
    pub(super) runs: Vec<Summary>,
    pub(super) file: FileView,
}

impl App {
    pub fn new(project: Project, run: Watched, hosting: Arc<AtomicBool>) -> Self {
        Self {
            project,
            run,
            hosting,
            now: 0.0,
            zone: TimeZone::system(),
            tab: Tab::Overview,
            page: None,
            positions: Default::default(),
            draft: None,
            letter: None,
            doubt: None,
            remark: None,
            runs: Vec::new(),
            file: FileView::default(),
        }
    }

    pub fn complain(&mut self, error: &Error) {
        let hint = error.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
        self.remark = Some(format!("Not possible: {error}{hint}"));
    }

    pub(super) fn is_hosting(&self) -> bool {
        self.hosting.load(Ordering::Acquire)
    }

    pub(super) fn refresh(&mut self, now: f64) -> News {
        if self.tab == Tab::Runs && now.floor() != self.now.floor() {
            self.runs = self.project.runs();
        }
        self.now = now;
        let is_live = self.is_hosting() || self.run.dir.is_live();
        let news = self.run.refresh(is_live);
        let mailbox = self.run.dir.mailbox();
        let asked = self.run.account.open_questions().find(|question| mailbox.answer(&question.key).is_none());
        let asked = asked.filter(|_| self.run.standing == Standing::Running);
        if asked != self.draft.as_ref().map(|draft| &draft.question) {
            self.draft = asked.cloned().map(Draft::new);
        }
        news
    }

    pub(super) fn position(&mut self) -> &mut Position {
        &mut self.positions[if self.page.is_some() { Tab::ALL.len() } else { self.tab as usize }]
    }

    pub(super) fn selected(&self, tab: Tab) -> usize {
        self.positions[tab as usize].shown
    }

    pub(super) fn selected_item(&self) -> Option<Item<'_>> {
        self.run.listing().iter().nth(self.selected(Tab::Overview))
    }

    /// The part of the task that is chosen or in hand; failing that, the latest that has had an iteration or a plan.
    pub(super) fn selected_part(&self) -> Option<&Part> {
        let listing = self.run.listing();
        let row = self.positions[Tab::Overview as usize].chosen.or_else(|| listing.in_hand());
        let latest = || self.run.account.parts.iter().rfind(|part| part.iterations > 0 || part.plan.is_some());
        row.and_then(|row| listing.iter().nth(row)?.part).or_else(latest)
    }

    pub(super) fn plan(&self) -> Option<PathBuf> {
        let named = || self.run.account.documents.iter().rfind(|document| document.title.starts_with("Plan"));
        self.selected_part().and_then(|part| part.plan.clone()).or_else(|| Some(named()?.path.clone()))
    }
}
