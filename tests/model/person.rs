//! The person in the checkout: what they do, and what they may expect to find afterwards.

use std::collections::BTreeSet;

use super::rig::{RUN_BRANCH, Rig};
use super::scenario::Deed;

/// One piece of the person's work.
pub struct Work {
    /// The turn of the play in which it was done.
    pub turn: usize,
    pub kind: Kind,
}

pub enum Kind {
    /// Text that is found nowhere else.
    Token(String),
    File {
        path: String,
        contents: Option<String>,
    },
    Staged {
        path: String,
        entries: String,
    },
    Ignored {
        path: String,
        token: String,
    },
    Commit {
        branch: String,
        hash: String,
        subject: String,
    },
    Branch(String),
    Merge,
}

pub struct Person {
    pub work: Vec<Work>,
    /// The branch that they chose last.
    pub branch: String,
    /// The commits that their own rebases replaced, and those that took their place.
    pub rebased: BTreeSet<String>,
    pub done: Vec<Deed>,
    /// Stamped on the work that they do from now on.
    pub turn: usize,
    tokens: usize,
}

impl Person {
    pub fn new(rig: &Rig) -> Self {
        let branch = RUN_BRANCH.to_owned();
        let mut person = Self { work: vec![], branch, rebased: BTreeSet::new(), done: vec![], turn: 0, tokens: 0 };
        person.write_ignored(rig, "old.secret");
        person
    }

    /// Returns whether git let it happen.
    pub fn act(&mut self, rig: &Rig, deed: Deed) -> bool {
        // Each deed has files of its own, so that none undoes another.
        let number = self.done.len() + 1;
        let (tracked, new) = (format!("mine-{number}.txt"), format!("new-{number}.txt"));
        let happened = match deed {
            Deed::EditTrackedFile => self.edit(rig, &tracked),
            Deed::WriteUntrackedFile => self.edit(rig, &new),
            Deed::WriteIgnoredFile => self.write_ignored(rig, "new.secret"),
            Deed::EditFileOfPhase(phase) => self.edit(rig, &format!("phase-{phase}.txt")),
            Deed::Stage => self.stage(rig, "stage", &tracked, 1),
            Deed::StageThenEdit => self.stage(rig, "stage_then_edit", &tracked, 2),
            Deed::Commit => self.commit(rig, "commit", &tracked),
            Deed::SwitchToTheirBranch => self.switch(rig, &["switch", "theirs"]),
            Deed::SwitchToNewBranch => self.switch(rig, &["switch", "--create", "fresh"]),
            Deed::HalfResolveMerge => self.half_merge(rig),
            Deed::PullFastForward => self.commit(rig, "pull_forward", &new),
            Deed::PullRebase => self.pull_rebase(rig, &new),
        };
        self.done.extend(happened.then_some(deed));
        happened
    }

    /// Finishes their merge, commits their files and goes back to the run's branch. Returns what git objected to.
    pub fn make_way(&mut self, rig: &Rig) -> String {
        let mut words = vec!["commit_all"];
        words.extend(self.work.iter().filter_map(|work| match &work.kind {
            Kind::File { path, .. } => Some(path.as_str()),
            _ => None,
        }));
        let head = rig.head();
        let committing = rig.shell("person.sh", &rig.project.root, &words);
        if rig.head() != head {
            self.note_commit(rig);
        }
        if committing.status != Some(0) {
            return committing.text();
        }
        self.work.retain(|work| !matches!(work.kind, Kind::File { .. } | Kind::Staged { .. } | Kind::Merge));
        if rig.branch() == RUN_BRANCH || self.switch(rig, &["switch_back"]) {
            return String::new();
        }
        "git refuses to switch back".to_owned()
    }

    pub fn has_switched(&self) -> bool {
        self.done.iter().any(|deed| matches!(deed, Deed::SwitchToTheirBranch | Deed::SwitchToNewBranch))
    }

    fn edit(&mut self, rig: &Rig, path: &str) -> bool {
        self.run(rig, &["edit", path], 1);
        self.note_file(rig, path);
        true
    }

    fn write_ignored(&mut self, rig: &Rig, path: &str) -> bool {
        let token = self.new_token();
        rig.project.write(path, &token);
        self.note(Kind::Ignored { path: path.to_owned(), token });
        true
    }

    fn stage(&mut self, rig: &Rig, function: &str, path: &str, tokens: usize) -> bool {
        let happened = self.run(rig, &[function, path], tokens);
        if happened {
            self.note_file(rig, path);
            self.note_staged(rig, path);
        }
        happened
    }

    fn commit(&mut self, rig: &Rig, function: &str, path: &str) -> bool {
        let happened = self.run(rig, &[function, path], 1);
        if happened {
            self.note_commit(rig);
        }
        happened
    }

    fn switch(&mut self, rig: &Rig, words: &[&str]) -> bool {
        let happened = self.run(rig, words, 0);
        if happened {
            self.branch = rig.branch();
            self.note(Kind::Branch(rig.branch()));
        }
        happened
    }

    fn half_merge(&mut self, rig: &Rig) -> bool {
        let happened = self.run(rig, &["half_merge"], 2);
        if happened {
            self.note(Kind::Merge);
            for path in ["clash-1.txt", "clash-2.txt"] {
                self.note_file(rig, path);
                self.note_staged(rig, path);
            }
        }
        happened
    }

    fn pull_rebase(&mut self, rig: &Rig, path: &str) -> bool {
        let before = rig.head();
        let happened = self.run(rig, &["pull_rebase", path], 1);
        if happened {
            self.rebased.extend(rig.commits(&format!("{before}...HEAD")));
            self.note_commit_at(rig, "FETCH_HEAD");
        }
        happened
    }

    /// Calls a function of `shell/person.sh`, with as many new tokens after its other arguments.
    fn run(&mut self, rig: &Rig, words: &[&str], tokens: usize) -> bool {
        let tokens: Vec<_> = (0..tokens).map(|_| self.new_token()).collect();
        let words: Vec<_> = words.iter().copied().chain(tokens.iter().map(String::as_str)).collect();
        let happened = rig.shell("person.sh", &rig.project.root, &words).status == Some(0);
        if happened {
            tokens.into_iter().for_each(|token| self.note(Kind::Token(token)));
        }
        happened
    }

    fn new_token(&mut self) -> String {
        self.tokens += 1;
        format!("TOKEN-{:02}", self.tokens)
    }

    fn note(&mut self, kind: Kind) {
        self.work.push(Work { turn: self.turn, kind });
    }

    fn note_file(&mut self, rig: &Rig, path: &str) {
        self.note(Kind::File { path: path.to_owned(), contents: rig.file(path) });
    }

    fn note_staged(&mut self, rig: &Rig, path: &str) {
        self.note(Kind::Staged { path: path.to_owned(), entries: rig.staged(path) });
    }

    fn note_commit(&mut self, rig: &Rig) {
        self.note_commit_at(rig, "HEAD");
    }

    fn note_commit_at(&mut self, rig: &Rig, revision: &str) {
        let branch = rig.branch();
        if !branch.is_empty() {
            let subject = rig.git(&["log", "-1", "--format=%s", revision]);
            self.note(Kind::Commit { branch, hash: rig.git(&["rev-parse", revision]), subject });
        }
    }
}
