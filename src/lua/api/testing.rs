//! The natives behind `wf test`.

use super::Module;

pub(super) fn register(_wf: &Module<'_>, _kernel: &Module<'_>) -> mlua::Result<()> {
    Ok(())
}
