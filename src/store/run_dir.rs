//! The directory of one run.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::record::{Entry, Finish, Record, Status};
use super::{History, Journal, Lock, Mailbox, Project, journal};
use crate::error::{Error, IoContext, Result, kind};
use crate::{clock, files};

#[derive(Clone)]
pub struct RunDir {
    pub path: PathBuf,
}

/// What the first and last records of a journal say.
#[derive(Clone)]
pub struct Summary {
    /// The checkout that it was started in.
    pub project: Project,
    pub dir: RunDir,
    pub id: String,
    pub workflow: String,
    pub subject: Option<String>,
    pub beside: bool,
    pub status: Status,
    /// `None` while it runs, and after it was killed.
    pub finish: Option<Finish>,
    pub started: f64,
    pub updated: f64,
}

impl Summary {
    pub fn is_about(&self, workflow: &str, subject: &str) -> bool {
        self.workflow == workflow && self.subject.as_deref() == Some(subject)
    }

    /// The later run among `runs` that took over this one's subject.
    pub fn replaced_by<'a>(&self, runs: &'a [Self]) -> Option<&'a Self> {
        let subject = self.subject.as_deref()?;
        let mut later = runs.iter().filter(|run| run.started > self.started && run.project.state == self.project.state);
        later.find(|run| run.is_about(&self.workflow, subject))
    }

    /// Whether it is running, or can be resumed. `runs` are all that there are.
    pub fn is_open(&self, runs: &[Self]) -> bool {
        self.status == Status::Running || (self.status != Status::Done && self.replaced_by(runs).is_none())
    }

    /// Such as "build plan.md".
    pub fn title(&self) -> String {
        self.subject.as_ref().map_or_else(|| self.workflow.clone(), |subject| format!("{} {subject}", self.workflow))
    }

    pub fn ledger_path(&self) -> PathBuf {
        if self.beside { self.dir.ledger_path() } else { self.project.ledger_path() }
    }

    pub fn reason(&self) -> Option<&str> {
        let killed = (self.status == Status::Interrupted).then_some("user_abort");
        self.finish.as_ref().map(|finish| finish.reason.as_str()).or(killed)
    }
}

impl RunDir {
    pub fn at(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn create(project: &Project) -> Result<Self> {
        let id = format!("{}-{:04x}", clock::timestamp(clock::now()).strftime("%Y%m%d-%H%M%S"), fastrand::u16(..));
        let dir = project.run_dir(&id);
        files::create_private_dir(&dir.path)?;
        Ok(dir)
    }

    pub fn id(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn journal_path(&self) -> PathBuf {
        self.path.join("journal.jsonl")
    }

    pub fn events_path(&self) -> PathBuf {
        self.path.join("events.jsonl")
    }

    pub fn logs_path(&self) -> PathBuf {
        self.path.join("logs")
    }

    /// A run in the checkout uses the project's instead.
    pub fn ledger_path(&self) -> PathBuf {
        self.path.join("children.jsonl")
    }

    /// Whether a process holds the run's own lock, or its checkout's on its behalf.
    pub fn is_live(&self) -> bool {
        let state = self.path.ancestors().nth(2);
        [Some(self.path.as_path()), state].into_iter().flatten().filter_map(Lock::live_run).any(|id| id == self.id())
    }

    pub fn mailbox(&self) -> Mailbox {
        Mailbox::in_directory(self.path.join("mailbox"))
    }

    pub fn history(&self) -> Result<History> {
        Journal::read(&self.journal_path())
    }

    /// The number of the last command that was logged.
    pub fn last_log_number(&self) -> usize {
        let number = |entry: fs::DirEntry| entry.file_name().to_str()?.split('-').next()?.parse().ok();
        fs::read_dir(self.logs_path()).into_iter().flatten().flatten().filter_map(number).max().unwrap_or(0)
    }

    pub fn log_path(&self, number: usize, label: &str) -> PathBuf {
        let label: String = label.chars().take(48).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
        self.logs_path().join(format!("{number:04}-{label}.log"))
    }

    pub fn summary(&self, project: &Project) -> Result<Summary> {
        let path = self.journal_path();
        let file = File::open(&path).during("read", &path)?;
        let mut first = Vec::new();
        BufReader::with_capacity(512, &file).read_until(b'\n', &mut first).during("read", &path)?;
        let Record { time: started, entry: Entry::Start(start) } = journal::parse(&first, &path, 1)? else {
            return Err(Error::new(kind::STATE, format!("{} does not begin as a journal", path.display())));
        };
        let last = serde_json::from_slice::<Record>(&last_line(&file).during("read", &path)?).ok();
        let updated = last.as_ref().map_or(started, |record| record.time);
        let finish = match last {
            Some(Record { entry: Entry::Finish(finish), .. }) => Some(finish),
            _ => None,
        };
        let unfinished = || if self.is_live() { Status::Running } else { Status::Interrupted };
        Ok(Summary {
            project: project.clone(),
            dir: self.clone(),
            id: start.run_id,
            workflow: start.workflow,
            subject: start.subject,
            beside: start.beside,
            status: finish.as_ref().map_or_else(unfinished, |finish| finish.status),
            finish,
            started,
            updated,
        })
    }
}

/// The last complete line, without reading the rest.
fn last_line(file: &File) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    let mut span = 1024;
    loop {
        let start = length.saturating_sub(span);
        let mut tail = vec![0; (length - start) as usize];
        file.read_exact_at(&mut tail, start)?;
        let mut pieces = tail.rsplit(|byte| *byte == b'\n').skip(1);
        let line = pieces.next().unwrap_or_default();
        if start == 0 || pieces.next().is_some() {
            return Ok(line.to_vec());
        }
        span *= 8;
    }
}
