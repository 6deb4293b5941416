//! The natives that serve tools to an agent.

use super::Module;

pub(super) fn register(_wf: &Module<'_>, _kernel: &Module<'_>) -> mlua::Result<()> {
    Ok(())
}
