//! What the native functions work on.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::scope;
use crate::control::Control;
use crate::error::{Error, Result, kind};
use crate::event::{self, Event};
use crate::files::{self, Roots};
use crate::process::Pool;
use crate::scripts::Scripts;
use crate::store::{Journal, Project, RunDir};

/// Shows an event at once, for as long as there is no run directory to write it to.
pub type Sink = Rc<dyn Fn(&Event)>;

pub struct Host {
    pub project: Project,
    pub scripts: Scripts,
    pub control: Arc<Control>,
    pub(super) roots: RefCell<Roots>,
    /// Set when a limit is passed. From then on no script code can catch an error or run for long.
    pub(super) latch: RefCell<Option<Error>>,
    sink: Sink,
    run_state: OnceCell<RunState>,
}

/// What a script needs in order to act. While scripts are loading there is none, so loading has no effects.
#[derive(Default)]
pub struct RunState {
    /// `None` for a run that is not recorded.
    pub dir: Option<RunDir>,
    pub events: Option<event::Writer>,
    pub journal: RefCell<Journal>,
    pub pool: Rc<Pool>,
    /// The run that this one replaces.
    pub previous: Option<RunDir>,
    pub last_log_number: Cell<usize>,
    /// Whether the script has done anything worth keeping a record of.
    pub worked: Cell<bool>,
    /// What `wf.suggest` was last given.
    pub suggestion: RefCell<Option<String>>,
}

impl Host {
    pub fn new(project: Project, scripts: Scripts, control: Arc<Control>, sink: Sink) -> Rc<Self> {
        let mut roots = Roots::new(&project.root);
        project.git_directories().iter().for_each(|directory| roots.allow(directory));
        let roots = RefCell::new(roots);
        Rc::new(Self { project, scripts, control, roots, latch: RefCell::default(), sink, run_state: OnceCell::new() })
    }

    pub fn allow(&self, path: &Path) {
        self.roots.borrow_mut().allow(path);
    }

    pub fn confine(&self, path: &str) -> Result<PathBuf> {
        self.roots.borrow().confine_from(&self.root(), Path::new(path))
    }

    /// Where the script's relative paths start: the project's root, unless it has moved into a work tree.
    pub fn root(&self) -> PathBuf {
        scope::root().unwrap_or_else(|| self.project.root.clone())
    }

    pub fn relative(&self, path: &Path) -> String {
        files::relative(&self.root(), path)
    }

    pub fn begin(&self, run_state: RunState) -> &RunState {
        if let Some(dir) = &run_state.dir {
            self.allow(&dir.path);
        }
        self.run_state.get_or_init(|| run_state)
    }

    pub fn run_state(&self) -> Result<&RunState> {
        self.run_state.get().ok_or_else(|| {
            Error::new(kind::SCRIPT, "a script cannot act while it is being loaded")
                .hint("move this call into the workflow's `run` function")
        })
    }

    pub fn emit(&self, mut event: Event) -> Result<()> {
        event.scope = scope::name();
        match self.run_state.get().and_then(|run_state| run_state.events.as_ref()) {
            Some(writer) => writer.write(&event)?,
            None => (self.sink)(&event),
        }
        Ok(())
    }
}
