//! One piece of work, and every try at it.

use std::collections::VecDeque;

use serde::Serialize;

use super::Extent;
use super::fields::Fields;

pub const RUNNING: &str = "running";
pub const PENDING: &str = "pending";
pub const INTERRUPTED: &str = "interrupted";
pub const DONE: &str = "done";
pub const VERIFIED: &str = "verified";
pub const UNVERIFIED: &str = "unverified";
pub const UNCHANGED: &str = "unchanged";
pub const BLOCKED: &str = "blocked";
pub const FAILED: &str = "failed";
pub const APPROVED: &str = "approved";
pub const REJECTED: &str = "rejected";
/// Ends a turn that the next one followed at once.
pub const CONTINUED: &str = "continued";
/// Ends a turn whose agent is called back for a message, or for text that it has not had.
const RECALLED: &str = "called back";

const MOST_TURNS: usize = 3;
const MOST_CHECKS: usize = 5;

#[derive(Clone, Default, Serialize)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub status: String,
    /// Why it stands as it does, or what the agent said that it did.
    pub note: Option<String>,
    pub depends_on: Vec<String>,
    pub commit: Option<String>,
    /// What `commit` was put on, before any commits of the agent's own.
    pub base: Option<String>,
    /// The times that it was accepted before it was built again, oldest first.
    #[serde(skip)]
    pub former_landings: Vec<Landing>,
    /// The run that did it, where a report has taken it from an earlier one.
    pub earlier_run: Option<String>,
    /// The git ref that holds work which was not accepted.
    pub parked: Option<String>,
    /// The first few of `file_count`.
    pub files: Vec<String>,
    pub file_count: Option<usize>,
    pub attempts: usize,
    pub cost: Option<f64>,
    pub tokens: Option<f64>,
    /// One attempt takes several when it is interrupted or makes partial progress.
    pub turns: VecDeque<Turn>,
    /// The latest list left it out.
    #[serde(skip)]
    pub is_dropped: bool,
    /// The cost of the calls of agents that named it. A review of it is one.
    #[serde(skip)]
    charged: Option<f64>,
}

/// The commits that a task's accepted work became.
#[derive(Clone)]
pub struct Landing {
    pub commit: String,
    pub base: Option<String>,
}

/// A stretch of work on a task. Its times are seconds of the run's running time.
#[derive(Clone, Default, Serialize)]
pub struct Turn {
    pub attempt: usize,
    pub lane: Option<String>,
    /// Where its commands ran, if not simply on this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// Who made it.
    pub agent: Option<String>,
    pub model: Option<String>,
    pub start: f64,
    /// `None` while it lasts.
    pub end: Option<f64>,
    pub outcome: String,
    pub note: Option<String>,
    /// The last result of each.
    pub checks: VecDeque<Check>,
}

#[derive(Clone, Serialize)]
pub struct Check {
    pub command: String,
    /// Where it ran, if not at the project's root.
    pub dir: Option<String>,
    pub ok: bool,
    /// It has failed and then passed on the same files.
    pub flaky: bool,
    pub failure: Option<String>,
    /// A screen keeps it only of a check that failed.
    pub output: String,
    pub seconds: Option<f64>,
    /// Work went on after it ran.
    pub outdated: bool,
}

impl Check {
    /// Puts the result that `fields` give in the place of any earlier one of the same command.
    pub(super) fn note(fields: Fields<'_>, checks: &mut VecDeque<Self>) {
        let ok = fields.flag("ok");
        let command = fields.label("command").unwrap_or_default();
        let was_flaky = checks.iter().any(|earlier| earlier.command == command && earlier.flaky);
        let check = Self {
            command,
            dir: fields.label("dir"),
            ok,
            flaky: was_flaky || fields.flag("flaky"),
            failure: fields.label("failure"),
            output: fields.text("output").filter(|_| !ok || fields.extent == Extent::Whole).unwrap_or_default(),
            seconds: fields.number("seconds"),
            outdated: false,
        };
        checks.retain(|earlier| earlier.command != check.command);
        fields.extent.push(checks, check, MOST_CHECKS);
    }
}

impl Task {
    pub(super) fn new(id: String) -> Self {
        Self { id, status: PENDING.to_owned(), ..Self::default() }
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.id, self.title).trim_end().to_owned()
    }

    pub fn is_running(&self) -> bool {
        self.status == RUNNING
    }

    pub fn is_complete(&self) -> bool {
        matches!(self.status.as_str(), DONE | APPROVED | VERIFIED | UNVERIFIED | UNCHANGED)
    }

    pub fn landing(&self) -> Option<Landing> {
        Some(Landing { commit: self.commit.clone()?, base: self.base.clone() })
    }

    /// Its last turn was verified, and something later took that back.
    pub fn is_revoked(&self) -> bool {
        self.status != VERIFIED && self.turns.back().is_some_and(|turn| turn.outcome == VERIFIED)
    }

    pub(super) fn charge(&mut self, cost: f64) {
        let charged = self.charged.unwrap_or(0.0) + cost;
        self.charged = Some(charged);
        self.cost = Some(self.cost.map_or(charged, |stated| stated.max(charged)));
    }

    /// What the workflow says that it cost beyond the calls that named it.
    pub(super) fn uncharged_cost(&self) -> Option<f64> {
        Some(self.cost? - self.charged.unwrap_or(0.0))
    }

    /// Takes its entry in a `tasks` event, where work that is under way counts as pending.
    pub(super) fn restate(&mut self, fields: Fields<'_>) {
        let status = fields.label("status").unwrap_or_else(|| self.status.clone());
        if status != self.status && !(status == PENDING && [RUNNING, INTERRUPTED].contains(&self.status.as_str())) {
            (self.status, self.note) = (status, None);
        }
        self.parked = fields.label("parked");
        self.take_facts(fields);
    }

    /// Takes a `task` event.
    pub(super) fn update(&mut self, fields: Fields<'_>, now: f64) {
        self.is_dropped = false;
        if let Some(status) = fields.label("status") {
            self.note = fields.text("note");
            if status == RUNNING {
                self.begin_turn(fields, now);
            } else {
                self.end_turn(if fields.flag("recalled") { RECALLED } else { &status }, now);
            }
            self.status = status;
        }
        // The one that answered may be a fallback for the one that was called.
        if let Some(turn) = self.turns.back_mut().filter(|_| fields.has("agent")) {
            (turn.agent, turn.model) = (fields.label("agent"), fields.label("model"));
        }
        if let Some(turn) = self.turns.back_mut().filter(|_| fields.has("place")) {
            turn.place = fields.label("place");
        }
        self.take_facts(fields);
    }

    fn take_facts(&mut self, fields: Fields<'_>) {
        self.title = fields.label("title").unwrap_or(std::mem::take(&mut self.title));
        self.note = fields.text("note").or(self.note.take());
        self.depends_on = fields.labels("depends_on").unwrap_or(std::mem::take(&mut self.depends_on));
        self.cost = fields.number("cost").or(self.cost).into_iter().chain(self.charged).reduce(f64::max);
        self.tokens = fields.number("tokens").or(self.tokens);
        self.attempts = fields.count("attempt").unwrap_or(self.attempts);
        if let Some(commit) = fields.label("commit").filter(|commit| self.commit.as_ref() != Some(commit)) {
            (self.commit, self.base) = (Some(commit), fields.label("base"));
        }
        self.parked = fields.label("parked").or(self.parked.take()).filter(|_| self.commit.is_none());
        if fields.has("files") {
            self.files = fields.labels("files").unwrap_or_default();
            self.file_count = Some(fields.count("file_count").unwrap_or_default().max(self.files.len()));
        }
    }

    fn begin_turn(&mut self, fields: Fields<'_>, now: f64) {
        self.stop(now, CONTINUED);
        if fields.extent == Extent::Whole {
            self.former_landings.extend(self.landing());
        }
        (self.commit, self.parked, self.file_count, self.files) = (None, None, None, Vec::new());
        self.attempts = fields.count("attempt").unwrap_or(self.attempts.saturating_add(1));
        let (attempt, lane, outcome) = (self.attempts, fields.label("lane"), RUNNING.to_owned());
        fields.extent.push(&mut self.turns, Turn { attempt, lane, start: now, outcome, ..Turn::default() }, MOST_TURNS);
    }

    fn end_turn(&mut self, status: &str, now: f64) {
        // Work that was claimed before a stop is judged after the resume, with no new turn.
        let is_open = |turn: &&mut Turn| turn.outcome == RUNNING || turn.outcome == INTERRUPTED;
        let Some(turn) = self.turns.back_mut().filter(is_open) else { return };
        turn.end.get_or_insert(now);
        turn.note.clone_from(&self.note);
        turn.outcome = match (status, &self.note) {
            (PENDING, Some(_)) => REJECTED,
            (PENDING, None) => "partial",
            _ => status,
        }
        .to_owned();
    }

    /// Ends the turn in hand, if there is one, before its outcome is known.
    pub(super) fn stop(&mut self, now: f64, outcome: &str) {
        if let Some(turn) = self.turns.back_mut().filter(|turn| turn.outcome == RUNNING) {
            (turn.end, turn.outcome) = (Some(now), outcome.to_owned());
        }
        if self.status == RUNNING {
            outcome.clone_into(&mut self.status);
        }
    }
}
