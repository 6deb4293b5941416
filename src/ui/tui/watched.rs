//! The run on the screen: its stream so far, and whether anything is at work on it.

use std::fs::File;

use super::listing::Listing;
use super::log::Log;
use crate::account::{Account, Extent};
use crate::error::Result;
use crate::event::Reader;
use crate::store::{Request, RunDir, Status, Summary};
use crate::ui::Bell;

/// Keys are read between two batches, however long the stream is.
const BATCH: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Running,
    Pausing,
    Stopping,
    TakenOver,
    Ended(Status),
}

#[derive(Default)]
pub struct News {
    pub changed: bool,
    pub rings: bool,
    /// More events are waiting.
    pub is_behind: bool,
}

pub struct Watched {
    pub dir: RunDir,
    pub title: String,
    pub account: Account,
    pub log: Log,
    pub standing: Standing,
    events: Reader,
    bell: Bell,
    /// What happened before this time is history, and rings no bell.
    opened: f64,
    _attendance: Option<File>,
}

impl Watched {
    /// For as long as this exists, the run waits for answers instead of pausing.
    pub fn open(dir: RunDir, title: String) -> Result<Self> {
        Ok(Self {
            events: Reader::open(&dir.events_path())?,
            _attendance: dir.mailbox().attend(),
            dir,
            title,
            account: Account::new(Extent::Screen),
            log: Log::default(),
            standing: Standing::Running,
            bell: Bell::default(),
            opened: crate::clock::now(),
        })
    }

    pub fn stored(run: &Summary) -> Result<Self> {
        Self::open(run.dir.clone(), run.title())
    }

    /// An ephemeral workflow is not, and so cannot be resumed.
    pub fn is_recorded(&self) -> bool {
        self.dir.journal_path().exists()
    }

    pub(super) fn listing(&self) -> Listing<'_> {
        Listing::of(&self.account)
    }

    pub fn is_live(&self) -> bool {
        matches!(self.standing, Standing::Running | Standing::Pausing | Standing::Stopping)
    }

    /// `is_live` must be older than this call, since a run writes its last event before it lets go of its lock.
    pub(super) fn refresh(&mut self, is_live: bool) -> News {
        let (mailbox, mut news, mut count) = (self.dir.mailbox(), News::default(), 0);
        for event in self.events.by_ref().take(BATCH) {
            self.account.apply(&event);
            self.log.write(&self.account.run_id, &event);
            news.rings |= self.bell.rings_for(&event, &mailbox) && event.time >= self.opened;
            count += 1;
        }
        news.is_behind = count == BATCH;
        let standing = match &self.account.finish {
            _ if mailbox.is_taken_over() => Standing::TakenOver,
            // Only now can it be resumed, or left without a question.
            finish if !is_live => Standing::Ended(finish.as_ref().map_or(Status::Interrupted, |finish| finish.status)),
            _ if mailbox.has(Request::Stop) => Standing::Stopping,
            _ if mailbox.has(Request::Pause) => Standing::Pausing,
            _ => Standing::Running,
        };
        news.changed = count > 0 || standing != self.standing;
        self.standing = standing;
        // A run that died wrote no last event. One that has only just begun is not dead.
        if !is_live && count == 0 && self.account.finish.is_none() {
            self.account.end_session();
        }
        news
    }
}
