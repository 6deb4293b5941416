//! The project's `errors.jsonl`: one line for every failure, with test runs in a file of their own.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::History;
use crate::error::{Error, IoContext, Result, kind};
use crate::{clock, files};

const VERSION: u32 = 1;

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

pub struct ErrorLog {
    pub path: PathBuf,
    environment: &'static str,
}

impl ErrorLog {
    pub(super) fn in_directory(directory: &Path) -> Self {
        let is_on = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
        let (file, environment) = if is_on("WF_TEST_MODE") || is_on("CLAUDE_TEST_MODE") {
            ("test-errors.jsonl", "test")
        } else {
            ("errors.jsonl", "production")
        };
        Self { path: directory.join(file), environment }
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
            status: "ERROR",
            status_updated_at: None,
            repair_plan_path: None,
            version: VERSION,
        };
        files::open_lines(&self.path)?.write_all(&files::json_line(&line)).during("write", &self.path)
    }
}
