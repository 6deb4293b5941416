//! Where a test harness may reach into the kernel. A real run has none.

use std::any::Any;
use std::sync::OnceLock;
use std::time::Duration;

use crate::error::Result;
use crate::process::{Ending, Spec};
use crate::scripts::Scripts;

static CURRENT: OnceLock<&'static dyn Harness> = OnceLock::new();

/// Is told the name of the chunk and the number of each line that runs.
pub type LineHook = Box<dyn Fn(&Scripts, &str, usize) -> Result<()>>;

/// A time limit of a program, and its name.
pub type Deadline = (Duration, &'static str);

pub trait Harness: Sync {
    /// May change a program that is about to start.
    fn redirect(&self, spec: &mut Spec, label: &str, is_logged: bool);

    /// The result is kept for as long as a script waits for a program.
    fn while_waiting(&self) -> Box<dyn Any>;

    /// May change how a program ended. `first_deadline` is the one that silence would have passed first.
    fn amend(&self, ending: &mut Ending, first_deadline: Option<Deadline>) -> Result<()>;

    fn line_hook(&self) -> Result<Option<LineHook>>;
}

pub fn install(harness: &'static dyn Harness) {
    CURRENT.get_or_init(|| harness);
}

pub(super) fn current() -> Option<&'static dyn Harness> {
    CURRENT.get().copied()
}
