//! Running a command somewhere else, through any program that carries standard input and output there.
//!
//! ```text
//! wf ── guard ── wf __near ── ssh, bwrap, … ══ frames ══ wf __far ── guard ── the command
//! ```
//!
//! To `wf`, the near end is an ordinary child that prints what the command prints and ends as it ends. Each end sends
//! heartbeats, and gives up when the link closes or goes silent: the far end then ends the command's tree, and the near
//! end dies of [`LOST`]. The carrier's own exit code is never believed.

mod call;
mod far;
mod frame;
mod near;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use far::serve as serve_far;
pub use near::serve as serve_near;

use super::Spec;
use super::pool::own_executable;
use crate::error::{IoContext, Result};

/// The hidden subcommands of the two ends.
pub const NEAR_COMMAND: &str = "__near";
pub const FAR_COMMAND: &str = "__far";

/// The signal that the near end dies of when no result has come.
pub(super) const LOST: i32 = libc::SIGHUP;

/// Holds the near end's [`Orders`]. A command line would show their variables to every user of the machine.
const ORDERS: &str = "WF_LINK";

/// The far end's first line. Whatever comes before it, such as a login's banner, is passed over.
const GREETING: &str = concat!("wf link ", env!("CARGO_PKG_VERSION"), "\n");

/// The `through` option of `wf.exec`.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Route {
    /// The command that starts the far end.
    carrier: Vec<String>,
    /// The working directory there.
    cwd: PathBuf,
    /// Seconds of silence after which either end gives up.
    patience: f64,
    /// A file there. The command starts only when all that earlier ones with the same ledger started has ended.
    ledger: Option<PathBuf>,
    /// A directory here, whose files the command gets a copy of.
    directory: Option<PathBuf>,
    /// A tool server's socket here, which the command can reach.
    socket: Option<PathBuf>,
    /// Files here that take the place of standard input and output, for data that is large or is not text.
    input: Option<PathBuf>,
    output: Option<PathBuf>,
    postscript: Option<Postscript>,
}

/// A second command, run there when the first has ended, which saves a link of its own. It has no say in the result.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Postscript {
    argv: Vec<String>,
    /// A file here for its output. It is not written if the command fails, or prints too much to be quick.
    output: PathBuf,
}

#[derive(Deserialize, Serialize)]
struct Orders {
    route: Route,
    env: BTreeMap<String, Option<String>>,
    merge_stderr: bool,
}

impl Route {
    /// Puts the near end in the place of the command.
    pub fn apply(self, spec: &mut Spec) -> Result<()> {
        let program = own_executable().during("find", "wf".as_ref())?;
        spec.argv.splice(..0, [program.to_string_lossy().into_owned(), NEAR_COMMAND.to_owned()]);
        let orders = Orders { route: self, env: std::mem::take(&mut spec.env), merge_stderr: spec.merge_stderr };
        let orders = String::from_utf8_lossy(&crate::files::json_line(&orders)).into_owned();
        spec.env.insert(ORDERS.to_owned(), Some(orders));
        spec.is_linked = true;
        Ok(())
    }

    fn patience(&self) -> Duration {
        Duration::try_from_secs_f64(self.patience).unwrap_or(Duration::MAX)
    }
}
