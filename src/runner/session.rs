//! One stretch of a run: from a start or a resume until it stops.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Outcome;
use super::workflow::{Workflow, explain};
use crate::error::{Error, Result, kind};
use crate::event::{self, Event, Level};
use crate::lua::RunState;
use crate::process::{Awake, Ledger, Pool};
use crate::scripts::Approval;
use crate::store::{self, Entry, Failure, Finish, History, Journal, Lock, Project, RunDir, Start, Status, Summary};
use crate::{clock, files, text};

/// What the user asked for.
#[derive(Default)]
pub struct Launch {
    pub args: Map<String, Value>,
    pub sets: Vec<String>,
    /// The arguments as typed.
    pub typed: String,
    /// Start anew even if an earlier run could be continued.
    pub restart: bool,
    /// Steps to forget.
    pub redo: Vec<String>,
}

/// A run that is ready to go. Attach a display to [`Self::dir`], then call [`Self::run`].
pub struct Session {
    workflow: Workflow,
    /// `None` for a run that is not recorded.
    pub dir: Option<RunDir>,
    lock: Option<Lock>,
    /// Whether it leaves the checkout to others.
    beside: bool,
    resumed: bool,
    /// When the last program of the session before ended.
    stopped_at: Option<f64>,
    /// Whether the session before ended by failing.
    follows_failure: bool,
    /// To be shown first.
    notices: Vec<Event>,
}

impl Session {
    /// Begins a run, or continues the unfinished one that has the same subject.
    pub async fn start(workflow: Workflow, launch: Launch) -> Result<Self> {
        let intent = workflow.prepare(&launch.args).await?;
        let project = workflow.host.project.clone();
        let start = Start { started_in: working_folder(&project), beside: intent.beside, ..Start::default() };
        if intent.ephemeral {
            return Ok(Self::unrecorded(workflow, History { start, ..History::default() }));
        }
        let checkout_lock = (!intent.beside).then(|| Lock::of_checkout(&project)).transpose()?;
        let about =
            |subject: &String| project.own_runs().into_iter().find(|run| run.is_about(workflow.name(), subject));
        let previous = intent.subject.as_ref().and_then(about);
        // Without it, a run could take the place of one that is still at work.
        let previous_lock = previous.as_ref().filter(|run| run.beside).map(|run| Lock::of_run(&run.dir)).transpose()?;
        if let Some(run) = previous.as_ref().filter(|run| !launch.restart && was_cut_short(run)) {
            let notice = format!("Run {} {}, so it continues; --restart starts anew", run.id, run.status.predicate());
            let lock = if run.beside { previous_lock } else { checkout_lock };
            let lock = lock.map_or_else(|| Lock::to_continue(run), Ok)?;
            return Self::reopen(workflow, launch, lock, run, notice).await;
        }
        let dir = RunDir::create(&project)?;
        let lock = checkout_lock.map_or_else(|| Lock::of_run(&dir), Ok)?;
        let mut session = Self { beside: intent.beside, ..Self::new(workflow, lock) };
        let ledger = session.clear_the_way(&dir, &History::default()).inspect_err(|_| _ = files::remove(&dir.path))?;
        let workflow = session.workflow.name().to_owned();
        let start = Start { run_id: dir.id(), workflow, subject: intent.subject, ..start };
        let journal = Journal::create(&dir.journal_path(), start)?;
        session.record(dir, journal, ledger, launch, previous.map(|run| run.dir))
    }

    pub async fn resume(workflow: Workflow, launch: Launch, run: &Summary) -> Result<Self> {
        let lock = Lock::to_continue(run)?;
        Self::reopen(workflow, launch, lock, run, format!("Resuming run {}", run.id)).await
    }

    /// Shows the workflow a stored run without recording anything. `None` unless it then declares itself ephemeral.
    pub async fn rehearse(workflow: Workflow, launch: Launch, history: History) -> Result<Option<Self>> {
        let args = workflow.declaration.carry_over(&history.session.args, &launch.args);
        let ephemeral = workflow.prepare(&args).await?.ephemeral;
        Ok(ephemeral.then(|| Self { resumed: true, ..Self::unrecorded(workflow, history) }))
    }

    /// Runs a script that does the work of a command of `wf`, and returns its result.
    pub async fn consult<T: DeserializeOwned>(workflow: Workflow, args: Map<String, Value>) -> Result<T> {
        let script = workflow.reference.clone();
        let outcome = Self::start(workflow, Launch { args, ..Launch::default() }).await?.run().await;
        if let Some(error) = outcome.finish.error {
            return Err(error);
        }
        serde_json::from_value(outcome.result)
            .map_err(|cause| Error::new(kind::SCRIPT, format!("{script} returned the wrong thing: {cause}")))
    }

    fn new(workflow: Workflow, lock: impl Into<Option<Lock>>) -> Self {
        Self {
            workflow,
            dir: None,
            lock: lock.into(),
            beside: false,
            resumed: false,
            stopped_at: None,
            follows_failure: false,
            notices: Vec::new(),
        }
    }

    fn unrecorded(workflow: Workflow, history: History) -> Self {
        workflow.host.begin(RunState { journal: RefCell::new(Journal::in_memory(history)), ..RunState::default() });
        Self::new(workflow, None)
    }

    async fn reopen(workflow: Workflow, launch: Launch, lock: Lock, run: &Summary, notice: String) -> Result<Self> {
        let journal = Journal::open(&run.dir.journal_path())?;
        let stored = &journal.history.session;
        check_steps(&journal.history, &launch.redo)?;
        let launch = Launch {
            args: workflow.declaration.carry_over(&stored.args, &launch.args),
            sets: [stored.sets.as_slice(), &launch.sets].concat(),
            typed: if stored.typed.is_empty() { launch.typed } else { stored.typed.clone() },
            ..launch
        };
        // Loaded again, since the run's own `--set` values come before its scripts.
        let workflow = Workflow::load(workflow.host, &workflow.reference, &launch.sets).await?;
        workflow.prepare(&launch.args).await?;
        let follows_failure = run.status == Status::Failed;
        let mut session = Self { beside: run.beside, resumed: true, follows_failure, ..Self::new(workflow, lock) };
        session.notices.push(Event::log(Level::Info, notice));
        let ledger = session.clear_the_way(&run.dir, &journal.history)?;
        session.record(run.dir.clone(), journal, ledger, launch, None)
    }

    /// Makes sure that nothing of an earlier session is still at work, or changed a script on its way out.
    fn clear_the_way(&mut self, dir: &RunDir, history: &History) -> Result<Ledger> {
        let host = &self.workflow.host;
        let path = if self.beside { dir.ledger_path() } else { host.project.ledger_path() };
        let ledger = Ledger::take(&path)?;
        let quiet_since = Ledger::quiet_since(&path);
        self.stopped_at = quiet_since.filter(|_| ledger.has_label(&history.session_name())).map(clock::seconds);
        let survivors = ledger.end_survivors()? + end_survivors_beside(&host.project, dir)?;
        if survivors > 0 {
            let notice = format!("ended {survivors} process(es) that a killed run had left behind");
            self.notices.push(Event::log(Level::Warn, notice));
        }
        Approval::begin(&host.project, &host.scripts, self.beside.then_some(dir), quiet_since)?;
        Ok(ledger)
    }

    fn record(
        mut self,
        dir: RunDir,
        mut journal: Journal,
        ledger: Ledger,
        launch: Launch,
        previous: Option<RunDir>,
    ) -> Result<Self> {
        let host = &self.workflow.host;
        // Someone short of space may have deleted the logs.
        files::create_private_dir(&dir.logs_path())?;
        dir.mailbox().clear_requests()?;
        host.control.listen(dir.mailbox());
        self.lock.as_ref().map(|lock| lock.announce(&dir.id())).transpose()?;
        journal.append_lazily(Entry::Session(store::Session {
            script: self.workflow.reference.clone(),
            args: launch.args,
            sets: launch.sets,
            typed: launch.typed,
            scripts: host.scripts.manifest(&host.project),
        }))?;
        ledger.label(&journal.history.session_name())?;
        launch.redo.into_iter().try_for_each(|key| journal.append_lazily(Entry::StepForgotten { key }))?;
        host.begin(RunState {
            events: Some(event::Writer::open(&dir.events_path())?),
            journal: RefCell::new(journal),
            pool: Rc::new(Pool::new(Some(ledger))),
            previous,
            last_log_number: Cell::new(dir.last_log_number()),
            dir: Some(dir.clone()),
            ..RunState::default()
        });
        self.dir = Some(dir);
        Ok(self)
    }

    /// Returns with every child gone and the lock released.
    pub async fn run(self) -> Outcome {
        let host = &self.workflow.host;
        let run_state = host.run_state().expect("every constructor begins the run");
        let returned = self.execute().await.map_err(|error| explain(host, error));
        run_state.pool.shut_down();

        let refused = returned.as_ref().is_err_and(|error| error.is_refusal() && !run_state.worked.get());
        let keep = |value: Value| match value {
            Value::Null => Ok(()),
            value => run_state.journal.borrow_mut().append_lazily(Entry::Result { path: Vec::new(), value }),
        };
        let mut finish = Finish::new(returned.and_then(keep).err());
        finish.next = run_state.suggestion.take().filter(|_| finish.status == Status::Done);
        let mut run_id = self.dir.as_ref().map(RunDir::id);
        if let Some(dir) = &self.dir {
            let closed = if refused { self.withdraw(run_state, dir) } else { self.close(run_state, &finish) };
            // The first failure says more than a later one, such as the same full disk again.
            if let Some(error) = closed.err().filter(|_| finish.status != Status::Failed) {
                finish = Finish::new(Some(error));
            }
            run_id.take_if(|_| refused && !self.resumed);
        }
        let result = run_state.journal.borrow().history.result.clone();
        Outcome { run_id, finish, result, refused }
    }

    /// The value of a setting, as the workflow sees it.
    pub async fn setting(&self, name: &str) -> Result<Value> {
        self.workflow.vm.call("setting", name).await
    }

    async fn execute(&self) -> Result<Value> {
        let (host, name) = (&self.workflow.host, self.workflow.name());
        let start = host.run_state()?.journal.borrow().history.start.clone();
        let id = Some(start.run_id).filter(|id| !id.is_empty());
        if let Some(id) = id.as_ref().filter(|_| self.dir.is_some()) {
            let started = Event::new("started", Level::Detail, Some(format!("run {id} of {name}")));
            // `wf watch` loads no settings.
            let started = started.with("bell", self.setting("notify.bell").await?);
            host.emit(started.with("run_id", id).with("workflow", name).with("resumed", self.resumed))?;
        }
        let stays_awake = self.dir.is_some() && self.setting("agent.stay_awake").await? != false;
        let _awake = stays_awake.then(Awake::hold);
        self.notices.iter().try_for_each(|notice| host.emit(notice.clone()))?;
        let facts = json!({
            "id": id,
            "workflow": name,
            "dir": self.dir.as_ref().map(|dir| dir.path.to_string_lossy()),
            "project": host.project.root.to_string_lossy(),
            "started_in": start.started_in.as_deref().unwrap_or("."),
            "started_at": host.run_state()?.journal.borrow().history.started,
            "program": std::env::current_exe().unwrap_or_else(|_| "wf".into()).to_string_lossy(),
            "resumed": self.resumed,
            "beside": start.beside,
            "stopped_at": self.stopped_at,
            "follows_failure": self.follows_failure,
        });
        self.workflow.vm.call("run", facts).await
    }

    /// Leaves no trace of a session that was refused before it did anything.
    fn withdraw(&self, run_state: &RunState, dir: &RunDir) -> Result<()> {
        if self.resumed {
            run_state.journal.borrow().withdraw()?
        } else {
            files::remove(&dir.path)?
        }
        self.end_watch().map(drop)
    }

    /// Returns the scripts that changed during the session.
    fn end_watch(&self) -> Result<Vec<String>> {
        Approval::end(&self.workflow.host.project, self.dir.as_ref().filter(|_| self.beside))
    }

    fn close(&self, run_state: &RunState, finish: &Finish) -> Result<()> {
        let host = &self.workflow.host;
        run_state.journal.borrow_mut().append(Entry::Finish(finish.clone()))?;
        if let Some(error) = finish.error.as_ref().filter(|_| finish.status == Status::Failed) {
            host.project.error_log().append(&run_state.journal.borrow().history, &Failure::from(error))?;
        }
        for script in self.end_watch()? {
            let notice = format!(
                "{script} changed during the run. That had no effect; read it, then confirm it with `wf trust`"
            );
            host.emit(Event::log(Level::Warn, notice))?;
        }
        let finished =
            Event::new("finished", Level::Info, None).with("status", finish.status).with("reason", &finish.reason);
        let finished = finish.next.iter().fold(finished, |event, next| event.with("next", next));
        host.emit(finished.with("error", &finish.error).with("seconds", run_state.journal.borrow().history.seconds))
    }
}

/// Ends what killed runs beside the checkout left running, other than `own`. Returns how many processes that was.
fn end_survivors_beside(project: &Project, own: &RunDir) -> Result<usize> {
    let mut count = 0;
    for run in project.own_runs() {
        let was_killed = run.beside && run.finish.is_none() && run.status == Status::Interrupted;
        let has_children = was_killed && run.id != own.id() && Ledger::quiet_since(&run.ledger_path()).is_none();
        // The lock keeps the run from being resumed meanwhile.
        if has_children && let Some(_lock) = Lock::try_in(&run.dir.path)? {
            count += Ledger::take(&run.ledger_path())?.end_unfinished()?;
        }
    }
    Ok(count)
}

/// The working directory, if it is below the project's root.
fn working_folder(project: &Project) -> Option<String> {
    let here = std::env::current_dir().ok()?;
    let below = here.strip_prefix(&project.root).ok()?.to_str()?;
    (!below.is_empty()).then(|| below.to_owned())
}

/// Whether the run stopped before it reached an end of its own.
fn was_cut_short(run: &Summary) -> bool {
    matches!(run.status, Status::Interrupted | Status::Paused) || run.reason() == Some("error")
}

pub fn check_steps(history: &History, keys: &[String]) -> Result<()> {
    let Some(unknown) = keys.iter().find(|key| !history.steps.contains_key(*key)) else { return Ok(()) };
    let hint = text::did_you_mean(unknown, history.steps.keys().map(String::as_str))
        .unwrap_or_else(|| "`wf resume --dry-run` lists its steps".to_owned());
    Err(Error::new(kind::USAGE, format!("the run has no step `{unknown}`")).hint(hint))
}
