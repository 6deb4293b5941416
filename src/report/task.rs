//! One piece of work, and every try at it.

use serde::Serialize;

use super::Tone;
use super::fields::Fields;

pub const RUNNING: &str = "running";
pub const PENDING: &str = "pending";
pub const INTERRUPTED: &str = "interrupted";
pub const DONE: &str = "done";
pub const VERIFIED: &str = "verified";
pub const APPROVED: &str = "approved";
pub const REJECTED: &str = "rejected";

/// The statuses that mean something to a report, in the order in which it lists them.
pub const STATUSES: [(&str, Tone, &str); 12] = [
    (VERIFIED, Tone::Good, "wf ran the checks on the work, and they passed"),
    (APPROVED, Tone::Good, "the reviewer found nothing that must change"),
    (REJECTED, Tone::Bad, "the reviewer asked for changes"),
    ("failed", Tone::Bad, "no attempt was accepted"),
    ("blocked", Tone::Bad, "waiting for a person's answer"),
    ("unverified", Tone::Doubt, "accepted on the agent's word, with no check behind it"),
    ("unchanged", Tone::Doubt, "the agent said that nothing needed changing"),
    (INTERRUPTED, Tone::Doubt, "under way when the run stopped"),
    ("skipped", Tone::Doubt, "left out"),
    (RUNNING, Tone::Neutral, "under way now"),
    (PENDING, Tone::Neutral, "still to do"),
    (DONE, Tone::Neutral, "marked as done, with no check in this run behind it"),
];

pub fn tone(status: &str) -> Tone {
    STATUSES.iter().find(|(name, ..)| *name == status).map_or(Tone::Neutral, |(_, tone, _)| *tone)
}

#[derive(Default, Serialize)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub status: String,
    /// Why it stands as it does, or what the agent said that it did.
    pub note: Option<String>,
    pub commit: Option<String>,
    /// The git ref that holds work which was not accepted.
    pub parked: Option<String>,
    /// The first few of `file_count`.
    pub files: Vec<String>,
    pub file_count: Option<usize>,
    pub attempts: usize,
    pub cost: Option<f64>,
    /// One attempt takes several when it is interrupted or makes partial progress.
    pub turns: Vec<Turn>,
}

/// A stretch of work on a task. Its times are seconds of the run's running time.
#[derive(Default, Serialize)]
pub struct Turn {
    pub attempt: usize,
    pub lane: Option<String>,
    pub start: f64,
    pub end: f64,
    pub outcome: String,
    pub note: Option<String>,
    /// The last result of each.
    pub checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    pub command: String,
    pub ok: bool,
    pub failure: Option<String>,
    pub output: String,
    pub seconds: Option<f64>,
    /// Work went on after it ran.
    pub outdated: bool,
}

impl Check {
    pub fn read(fields: Fields<'_>) -> Self {
        Self {
            command: fields.text("command").unwrap_or_default(),
            ok: fields.flag("ok"),
            failure: fields.text("failure"),
            output: fields.text("output").unwrap_or_default(),
            seconds: fields.number("seconds"),
            outdated: false,
        }
    }

    pub fn replace_in(self, checks: &mut Vec<Self>) {
        checks.retain(|earlier| earlier.command != self.command);
        checks.push(self);
    }
}

impl Task {
    pub fn new(id: String) -> Self {
        Self { id, status: PENDING.to_owned(), ..Self::default() }
    }

    /// Takes its entry in a `tasks` event, where work that is under way counts as pending.
    pub fn restate(&mut self, fields: Fields<'_>) {
        let status = fields.text("status").unwrap_or_else(|| self.status.clone());
        if status != self.status && !(status == PENDING && [RUNNING, INTERRUPTED].contains(&self.status.as_str())) {
            (self.status, self.note) = (status, None);
        }
        self.parked = fields.text("parked");
        self.take_facts(fields);
    }

    /// Takes a `task` event.
    pub fn update(&mut self, fields: Fields<'_>, now: f64) {
        if let Some(status) = fields.text("status") {
            self.note = fields.text("note");
            if status == RUNNING {
                self.begin_turn(fields, now);
            } else {
                self.end_turn(&status, now);
            }
            self.status = status;
        }
        self.take_facts(fields);
    }

    fn take_facts(&mut self, fields: Fields<'_>) {
        self.title = fields.text("title").unwrap_or(std::mem::take(&mut self.title));
        self.note = fields.text("note").or(self.note.take());
        self.cost = fields.number("cost").or(self.cost);
        self.attempts = fields.count("attempt").unwrap_or(self.attempts);
        self.commit = fields.text("commit").or(self.commit.take());
        if fields.0.contains_key("files") {
            self.files = fields.texts("files");
            self.file_count = Some(fields.count("file_count").unwrap_or_default().max(self.files.len()));
        }
    }

    fn begin_turn(&mut self, fields: Fields<'_>, now: f64) {
        self.stop(now, "continued");
        (self.commit, self.parked, self.file_count, self.files) = (None, None, None, Vec::new());
        self.attempts = fields.count("attempt").unwrap_or(self.attempts.saturating_add(1));
        let (attempt, lane, outcome) = (self.attempts, fields.text("lane"), RUNNING.to_owned());
        self.turns.push(Turn { attempt, lane, start: now, end: now, outcome, ..Turn::default() });
    }

    fn end_turn(&mut self, status: &str, now: f64) {
        // Work that was claimed before a stop is judged after the resume, with no new turn.
        let is_open = |turn: &&mut Turn| turn.outcome == RUNNING || turn.outcome == INTERRUPTED;
        let Some(turn) = self.turns.last_mut().filter(is_open) else { return };
        if turn.outcome == RUNNING {
            turn.end = now;
        }
        turn.note.clone_from(&self.note);
        turn.outcome = match (status, &self.note) {
            (PENDING, Some(_)) => REJECTED,
            (PENDING, None) => "partial",
            _ => status,
        }
        .to_owned();
    }

    /// Ends the turn in hand, if there is one, without a verdict.
    pub fn stop(&mut self, now: f64, outcome: &str) {
        if let Some(turn) = self.turns.last_mut().filter(|turn| turn.outcome == RUNNING) {
            (turn.end, turn.outcome) = (now, outcome.to_owned());
        }
        if self.status == RUNNING {
            outcome.clone_into(&mut self.status);
        }
    }
}
