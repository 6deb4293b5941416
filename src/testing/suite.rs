//! Finding tests, and giving each a scratch directory and a worker.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio_util::sync::CancellationToken;
use walkdir::WalkDir;

use super::Scratch;
use super::coverage::{HitLog, Hits};
use super::worker::{self, Answer, Case, Order};
use crate::error::{Error, IoContext, Result, kind};
use crate::process::{Child, Pool, Progress, Spec};
use crate::scripts::BUNDLED;
use crate::{clock, files};

const SUFFIX: &str = "_test.lua";
const MOST_FILES: usize = 2000;

pub struct Suite {
    /// It becomes each scratch project's `.wf`.
    pub subject: Subject,
    pub timeout: Option<Duration>,
    /// Whether scratch directories of failed tests stay.
    pub keep: bool,
    /// `None` unless coverage is wanted.
    pub hits: Option<RefCell<Hits>>,
    pub pool: Rc<Pool>,
    pub cancel: CancellationToken,
}

/// How a test ended. A file that does not load is a failed test with no name.
#[derive(Serialize)]
pub struct TestResult {
    pub file: String,
    pub line: Option<usize>,
    pub name: Option<String>,
    pub error: Option<Error>,
    /// What the test printed, and after a failure what its last command did.
    pub output: String,
    pub seconds: f64,
    pub kept: Option<PathBuf>,
}

/// The test files among and below `paths`, in order. A file that is named is taken whatever it is called.
pub fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.exists() {
            return Err(Error::new(kind::USAGE, format!("there is no {}", path.display()))
                .hint("name test files, or directories that hold them"));
        }
        let wanted = |file: &PathBuf| file == path || is_test(file);
        let fresh: Vec<_> = files_below(path).filter(wanted).filter(|file| !found.contains(file)).collect();
        found.extend(fresh);
    }
    Ok(found)
}

fn is_test(path: &Path) -> bool {
    path.to_string_lossy().ends_with(SUFFIX)
}

fn is_among(path: &Path, directory: &Path, places: &[&str]) -> bool {
    places.iter().any(|place| path.starts_with(directory.join(place)))
}

fn files_below(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(directory).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != ".git").flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// What is under test: a directory like `.wf`, without its tests and the copies that are there for an editor.
pub struct Subject {
    directory: PathBuf,
    files: Vec<PathBuf>,
    /// Those that the binary does not have just so. Testing the bundled scripts thus costs no copies.
    to_copy: Vec<PathBuf>,
}

impl Subject {
    pub fn at(directory: PathBuf) -> Result<Self> {
        let is_subject = |path: &PathBuf| !is_test(path) && !is_among(path, &directory, &["tests", "editor"]);
        let files: Vec<_> = files_below(&directory).filter(is_subject).take(MOST_FILES + 1).collect();
        if files.len() > MOST_FILES {
            let message =
                format!("{} holds more than {MOST_FILES} files, and every test gets a copy", directory.display());
            return Err(Error::new(kind::USAGE, message)
                .hint("keep scripts in a directory of their own, and test data in its tests/"));
        }
        let is_bundled = |path: &PathBuf| {
            let bundled = BUNDLED.iter().find(|file| *path == directory.join(file.name));
            bundled.is_some_and(|file| fs::read(path).is_ok_and(|bytes| bytes == file.text.as_bytes()))
        };
        let to_copy = files.iter().filter(|path| !is_bundled(path)).cloned().collect();
        Ok(Self { directory, files, to_copy })
    }

    /// The files in the places that `wf` loads scripts from.
    pub fn scripts(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(|path| is_among(path, &self.directory, &["config.lua", "lib", "workflows"]))
    }

    fn copy(&self, into: &Path) -> Result<()> {
        self.to_copy.iter().try_for_each(|path| {
            let copy = into.join(path.strip_prefix(&self.directory).unwrap_or(path));
            fs::create_dir_all(copy.parent().unwrap_or(into))
                .and_then(|()| fs::copy(path, &copy))
                .map(drop)
                .during("copy", path)
        })
    }
}

impl Suite {
    /// Runs `case`. Without one, loads the file and returns its tests.
    pub async fn run(&self, file: &Path, case: Option<Case>) -> Result<(TestResult, Vec<Case>)> {
        if self.cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        let directory =
            tempfile::Builder::new().prefix("wf-test-").tempdir().during("write to", &std::env::temp_dir())?;
        let scratch = Scratch::create(directory.path())?;
        self.subject.copy(&scratch.path("project/.wf"))?;
        let hits = self.hits.as_ref().filter(|_| case.is_some());
        hits.map(|_| HitLog::request(&scratch)).transpose()?;
        let order = Order { path: file.canonicalize().during("open", file)?, file: file.display().to_string(), case };
        let began = Instant::now();
        let (answer, output) = self.work(&scratch, &order).await?;
        let seconds = began.elapsed().as_secs_f64();
        hits.map(|hits| hits.borrow_mut().gather(&scratch)).transpose()?;

        let kept = (self.keep && answer.is_err()).then(|| directory.keep().join("project"));
        let (name, line) = order.case.map_or((None, None), |case| (Some(case.name), case.line));
        let error = answer.as_ref().err().cloned();
        let result = TestResult { file: order.file, line, name, error, output, seconds, kept };
        Ok((result, answer.unwrap_or_default()))
    }

    /// The worker's answer, and what else it printed.
    async fn work(&self, scratch: &Scratch, order: &Order) -> Result<(Answer, String)> {
        let spec = Spec {
            argv: [&scratch.path("bin/wf").to_string_lossy(), "__test", "worker"].map(str::to_owned).into(),
            cwd: scratch.path("project"),
            env: scratch.environment(),
            stdin: Some(files::json_line(order)),
            timeout: self.timeout,
            keep: 4 << 20,
            ..Spec::default()
        };
        let mut child = Child::spawn(&self.pool, spec)?;
        while let Some(progress) = self.cancel.run_until_cancelled(child.advance()).await {
            if let Progress::Ended(ending) = progress? {
                return Ok((self.read_answer(&ending.stdout, ending.timed_out), ending.stderr));
            }
        }
        child.stop().await;
        Err(Error::cancelled())
    }

    fn read_answer(&self, printed: &str, timed_out: bool) -> Answer {
        let died = |_| Err(Error::new(kind::LIMIT, "the test's process was ended").hint("look for an endless loop"));
        let mut answer: Answer = serde_json::from_str(printed).unwrap_or_else(died);
        if let Some(limit) = self.timeout.filter(|_| timed_out) {
            let late = format!("the test took longer than {}", clock::format_duration(limit.as_secs_f64()));
            let mut error = Error::new(kind::LIMIT, late).hint("look for a wait that nothing ends, or raise --timeout");
            (error.file, error.line) = answer.err().map_or((None, None), |cause| (cause.file.clone(), cause.line));
            answer = Err(error);
        }
        answer.map_err(|mut error| {
            let on_disk = error.file.as_ref().and_then(|file| fs::read_to_string(file).ok());
            error.excerpt = error.excerpt.clone().or_else(|| worker::line_of(&on_disk?, &error));
            error
        })
    }
}
