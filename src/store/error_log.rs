//! The project's `errors.jsonl`: one line for every failure, with test runs in a file of their own.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{History, Project};
use crate::error::{Error, IoContext, Result, kind};
use crate::{clock, files, text};

const VERSION: u32 = 1;
const ROTATE_AT: u64 = 10 << 20;
const ROTATED_KEPT: u32 = 5;

const OPEN: &str = "ERROR";
const PLANNED: &str = "FIX_PLANNED";
const RESOLVED: &str = "RESOLVED";

type Fields = Map<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    /// Such as `agent_error` or `validation_error`.
    #[serde(rename = "type")]
    pub error_type: String,
    pub message: String,
    pub source: Option<String>,
    #[serde(default)]
    pub context: Map<String, Value>,
    #[serde(skip)]
    pub stack: Vec<String>,
}

impl From<&Error> for Failure {
    fn from(error: &Error) -> Self {
        let error_type = match error.kind.as_str() {
            named if named.ends_with("_error") => named,
            kind::STATE => "state_error",
            kind::FILE | kind::SANDBOX => "file_error",
            kind::JSON | kind::PLAN => "parse_error",
            kind::USAGE | kind::SETTINGS | kind::API => "validation_error",
            kind::NEEDS => "dependency_error",
            _ => "execution_error",
        };
        Self {
            error_type: error_type.to_owned(),
            message: error.message.clone(),
            source: error.file.clone(),
            context: error.context.as_ref().and_then(Value::as_object).cloned().unwrap_or_default(),
            stack: error.traceback.lines().map(str::to_owned).collect(),
        }
    }
}

#[derive(Serialize)]
struct Line<'a> {
    timestamp: String,
    environment: &'a str,
    command: String,
    workflow_id: &'a str,
    user_args: &'a str,
    error_type: &'a str,
    error_message: &'a str,
    source: &'a str,
    stack: &'a [String],
    context: &'a Map<String, Value>,
    status: &'a str,
    status_updated_at: Option<&'a str>,
    repair_plan_path: Option<&'a str>,
    version: u32,
}

/// The logs other than the project's own that have entries waiting for a repair plan.
#[derive(Default, Deserialize, Serialize)]
struct OtherLogs {
    version: u32,
    paths: BTreeSet<PathBuf>,
}

pub struct ErrorLog {
    pub path: PathBuf,
    environment: &'static str,
    /// Runs beside each other take turns, or marking an entry could lose one that is added meanwhile.
    project: Project,
}

impl ErrorLog {
    pub(super) fn of(project: &Project) -> Self {
        let is_on = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
        let (file, environment) = if is_on("WF_TEST_MODE") || is_on("CLAUDE_TEST_MODE") {
            ("test-errors.jsonl", "test")
        } else {
            ("errors.jsonl", "production")
        };
        Self { path: project.state.join(file), environment, project: project.clone() }
    }

    pub fn append(&self, run: &History, failure: &Failure) -> Result<()> {
        let line = Line {
            timestamp: clock::timestamp(clock::now()).to_string(),
            environment: self.environment,
            command: format!("/{}", run.start.workflow),
            workflow_id: &run.start.run_id,
            user_args: &run.session.typed,
            error_type: &failure.error_type,
            error_message: &failure.message,
            source: failure.source.as_deref().unwrap_or(&run.start.workflow),
            stack: &failure.stack,
            context: &failure.context,
            status: OPEN,
            status_updated_at: None,
            repair_plan_path: None,
            version: VERSION,
        };
        let _turn = self.project.take_turn()?;
        self.rotate()?;
        files::open_lines(&self.path)?.write_all(&files::json_line(&line)).during("write", &self.path)
    }

    /// The lines of `other`, or else of this log and its rotated files, oldest first. Each has a key, which names it
    /// wherever rotation moves it, and its fields if it is a JSON object.
    pub fn read(&self, other: Option<&Path>) -> Result<impl Iterator<Item = (String, Option<Fields>)> + use<>> {
        let mut lines = Vec::new();
        for path in self.files(other) {
            let bytes = files::read(&path)?;
            lines.extend(split(&bytes).filter(|line| !content(line).is_empty()).map(<[u8]>::to_vec));
        }
        Ok(lines.into_iter().map(|line| (key(&line), parse(&line))))
    }

    /// Marks the lines with these keys as waiting for `plan`. Returns how many there were.
    pub fn plan_fix(&self, other: Option<&Path>, keys: &HashSet<String>, plan: &str) -> Result<usize> {
        let _turn = self.project.take_turn()?;
        if let Some(other) = other {
            let mut paths = files::read_state::<OtherLogs>(&self.others_path())?.paths;
            paths.insert(other.to_owned());
            files::write(&self.others_path(), &files::json_line(&OtherLogs { version: VERSION, paths }))?;
        }
        let mark = |line: &[u8]| {
            let mut fields = keys.contains(&key(line)).then(|| parse(line))??;
            fields.insert("repair_plan_path".to_owned(), plan.into());
            Some(with_status(fields, PLANNED))
        };
        self.files(other).iter().map(|path| rewrite(path, mark)).sum()
    }

    /// Marks as resolved what was waiting for a plan that `is_built`. Returns each changed file and its count.
    pub fn resolve(&self, is_built: impl Fn(&str) -> bool) -> Result<Vec<(PathBuf, usize)>> {
        let mark = |line: &[u8]| {
            // Every build comes here, and most lines are not worth parsing.
            memchr::memmem::find(line, PLANNED.as_bytes())?;
            let fields = parse(line).filter(|fields| fields["status"] == PLANNED)?;
            is_built(fields.get("repair_plan_path")?.as_str()?).then(|| with_status(fields, RESOLVED))
        };
        let _turn = self.project.state.exists().then(|| self.project.take_turn()).transpose()?;
        let others = files::read_state::<OtherLogs>(&self.others_path())?.paths;
        let mut changed = Vec::new();
        for path in self.files(None).into_iter().chain(others.into_iter().filter(|path| path.is_file())) {
            let count = rewrite(&path, mark)?;
            changed.extend((count > 0).then_some((path, count)));
        }
        Ok(changed)
    }

    fn files(&self, other: Option<&Path>) -> Vec<PathBuf> {
        match other {
            Some(path) => vec![path.to_owned()],
            None => (0..=ROTATED_KEPT).rev().map(|age| self.aged(age)).filter(|path| path.exists()).collect(),
        }
    }

    fn aged(&self, age: u32) -> PathBuf {
        if age == 0 { self.path.clone() } else { self.path.with_extension(format!("jsonl.{age}")) }
    }

    fn others_path(&self) -> PathBuf {
        self.path.with_file_name("other-error-logs.json")
    }

    fn rotate(&self) -> Result<()> {
        if fs::metadata(&self.path).is_ok_and(|metadata| metadata.len() >= ROTATE_AT) {
            for age in (0..ROTATED_KEPT).rev().filter(|age| self.aged(*age).exists()) {
                fs::rename(self.aged(age), self.aged(age + 1)).during("rotate", &self.aged(age))?;
            }
        }
        Ok(())
    }
}

fn split(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

fn content(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

fn key(line: &[u8]) -> String {
    text::hash(content(line))[..20].to_owned()
}

/// The oldest entries have no status, and are open.
fn parse(line: &[u8]) -> Option<Fields> {
    let mut fields: Fields = serde_json::from_slice(content(line)).ok()?;
    if fields.get("status").is_none_or(Value::is_null) {
        fields.insert("status".to_owned(), OPEN.into());
    }
    Some(fields)
}

fn with_status(mut fields: Fields, status: &str) -> Fields {
    fields.insert("status".to_owned(), status.into());
    fields.insert("status_updated_at".to_owned(), clock::timestamp(clock::now()).to_string().into());
    fields
}

/// Replaces the lines for which `change` has new fields, and keeps all others byte for byte.
fn rewrite(path: &Path, change: impl Fn(&[u8]) -> Option<Fields>) -> Result<usize> {
    let (old, mut new, mut count) = (files::read(path)?, Vec::new(), 0);
    for line in split(&old) {
        match change(line) {
            Some(fields) => {
                new.extend(Value::Object(fields).to_string().bytes());
                new.extend(&line[line.trim_ascii_end().len()..]);
                count += 1;
            }
            None => new.extend(line),
        }
    }
    if count > 0 {
        files::write(path, &new)?;
    }
    Ok(count)
}
