//! Runs the user's `notify.command` when a run finishes, fails or needs a person.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use serde::Deserialize;

use crate::cli::runtime::block_on;
use crate::clock;
use crate::error::{Error, Result, kind};
use crate::event::Reader;
use crate::process::{Child, Pool, Progress, Spec};
use crate::runner::Session;
use crate::store::{Mailbox, Project, RunDir};
use crate::text::printable;
use crate::threads;
use crate::ui::Occasion;

const POLL: Duration = Duration::from_millis(100);
/// Far below what an environment can hold.
const MESSAGE_CHARS: usize = 2000;

#[derive(Clone, Deserialize)]
struct Settings {
    command: String,
    timeout: f64,
}

#[derive(Clone)]
pub struct Notifier {
    settings: Settings,
    project: PathBuf,
    run_id: String,
    workflow: String,
}

impl Notifier {
    /// `None` if the user has set no command.
    pub async fn of(session: &Session, project: &Project, run: &RunDir) -> Result<Option<Self>> {
        let settings: Settings = serde_json::from_value(session.setting("notify").await?)
            .map_err(|cause| Error::new(kind::SETTINGS, format!("notify: {cause}")))?;
        if settings.command.trim().is_empty() {
            return Ok(None);
        }
        let workflow = run.summary(project)?.workflow;
        Ok(Some(Self { settings, project: project.root.clone(), run_id: run.id(), workflow }))
    }

    /// Runs the command to its end or its time limit. Not for the thread that Lua lives on.
    pub fn tell(&self, occasion: &Occasion) -> Result<()> {
        let pool = Rc::new(Pool::default());
        let ending = block_on(async {
            let mut child = Child::spawn(&pool, self.spec(occasion))?;
            loop {
                if let Progress::Ended(ending) = child.advance().await? {
                    return Ok(ending);
                }
            }
        });
        pool.shut_down();
        let ending = ending?;
        let failure = match ending.code {
            _ if ending.ok => return Ok(()),
            _ if ending.timed_out => format!("was ended after {}", clock::format_duration(self.settings.timeout)),
            Some(code) => format!("exited with {code}"),
            None => "was killed".to_owned(),
        };
        Err(Error::new(kind::EXEC, format!("it {failure}\n{}", ending.stdout).trim_end()))
    }

    fn spec(&self, occasion: &Occasion) -> Spec {
        let facts = [
            ("WF_EVENT", occasion.name.to_owned()),
            ("WF_REASON", printable(&occasion.reason)),
            ("WF_MESSAGE", printable(&occasion.message).chars().take(MESSAGE_CHARS).collect()),
            ("WF_RUN", self.run_id.clone()),
            ("WF_WORKFLOW", self.workflow.clone()),
            ("WF_PROJECT", self.project.to_string_lossy().into_owned()),
        ];
        Spec {
            argv: ["sh", "-c", &self.settings.command].map(str::to_owned).into(),
            cwd: self.project.clone(),
            env: facts.into_iter().map(|(name, value)| (name.to_owned(), Some(value))).collect(),
            // There is always a limit, so that the command cannot hang `wf`.
            timeout: Some(Duration::from_secs_f64(self.settings.timeout.clamp(0.1, 3600.0))),
            keep: 1000,
            merge_stderr: true,
            keep_background: true,
            ..Spec::default()
        }
    }

    /// Tells of the questions in `events`, from a thread of its own.
    pub fn listen(self, mut events: Reader, mailbox: Mailbox) -> Result<Listener> {
        let (ending, ended) = mpsc::channel();
        let thread = threads::spawn("send notifications", move || {
            let mut failure = None;
            loop {
                let (occasion, is_last) = match ended.recv_timeout(POLL) {
                    Err(RecvTimeoutError::Timeout) => {
                        (events.find_map(|event| Occasion::of_question(&event, &mailbox)), false)
                    }
                    last => (last.ok(), true),
                };
                failure = occasion.and_then(|occasion| self.tell(&occasion).err()).or(failure);
                if is_last {
                    return failure;
                }
            }
        })?;
        Ok(Listener { ending, thread })
    }
}

pub struct Listener {
    ending: mpsc::Sender<Occasion>,
    thread: JoinHandle<Option<Error>>,
}

impl Listener {
    /// Tells of the run's end, if that is an occasion. Returns the latest failure of the command.
    pub fn finish(self, occasion: Option<Occasion>) -> Option<Error> {
        let _ = occasion.map(|occasion| self.ending.send(occasion));
        drop(self.ending);
        self.thread.join().ok().flatten()
    }
}
