//! The one shape of every error, in Rust, in Lua and on disk.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kinds that the kernel raises. Scripts add their own.
pub mod kind {
    /// A `wf.*` function was called wrongly.
    pub const API: &str = "api";
    pub const CANCELLED: &str = "cancelled";
    /// A program could not be started.
    pub const EXEC: &str = "exec";
    pub const FILE: &str = "file";
    pub const JSON: &str = "json";
    pub const LIMIT: &str = "limit";
    pub const LOCK: &str = "lock";
    /// A program that the workflow needs is absent.
    pub const NEEDS: &str = "needs";
    pub const PAUSED: &str = "paused";
    pub const PLAN: &str = "plan";
    /// Lua raised it: a nil index, a call to `error`.
    pub const RUNTIME: &str = "runtime";
    pub const SANDBOX: &str = "sandbox";
    /// A script does not load or declares itself wrongly.
    pub const SCRIPT: &str = "script";
    pub const SETTINGS: &str = "settings";
    /// What `wf` stored cannot be read or written.
    pub const STATE: &str = "state";
    pub const TRUST: &str = "trust";
    pub const USAGE: &str = "usage";
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Details {
    pub kind: String,
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
    pub traceback: String,
    /// The script and line that raised it.
    pub file: Option<String>,
    pub line: Option<usize>,
    /// The text of that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// Why the run stops, when that is more specific than `error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// A pause that the user asked for in advance, and so no failure to a calling shell.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub expected: bool,
    /// Facts for the error log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<serde_json::Value>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Error(Box<Details>);

impl Error {
    pub fn new(kind: &str, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind: kind.to_owned(), message: message.into(), ..Details::default() }))
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn reason(mut self, reason: &str) -> Self {
        self.reason = Some(reason.to_owned());
        self
    }

    pub fn cancelled() -> Self {
        Self::new(kind::CANCELLED, "interrupted").reason("user_abort")
    }

    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        let error = Self::new(kind::FILE, format!("cannot {action} {}: {cause}", path.display()));
        match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
                error.hint("the disk is full; free some space, then run `wf resume`. Nothing recorded is lost")
            }
            io::ErrorKind::NotFound => error.hint("check the path"),
            io::ErrorKind::PermissionDenied => error.hint("check its owner and permissions"),
            _ => error,
        }
    }

    /// Whether this says that the request was wrong, as opposed to the work having failed.
    pub fn is_refusal(&self) -> bool {
        use kind::{LOCK, NEEDS, PLAN, SCRIPT, SETTINGS, TRUST, USAGE};
        [USAGE, SETTINGS, SCRIPT, PLAN, LOCK, NEEDS, TRUST].contains(&self.kind.as_str())
    }

    /// Whether the script's own line explains this error.
    pub fn blames_script(&self) -> bool {
        use kind::{API, EXEC, FILE, JSON, LIMIT, RUNTIME, SANDBOX, SCRIPT};
        [API, EXEC, FILE, JSON, LIMIT, RUNTIME, SANDBOX, SCRIPT].contains(&self.kind.as_str())
    }
}

impl std::ops::Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the action and the path in an I/O error.
pub trait IoContext<T> {
    fn during(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn during(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(action, path, &cause))
    }
}
