//! The natives behind `wf.reserve_tree` and `wf.relocate`.

use std::path::PathBuf;

use mlua::{MetaMethod, UserData, UserDataFields, UserDataMethods};

use super::Module;
use crate::error::{Error, Result, kind};
use crate::lua::{Host, scope};
use crate::store::{Lock, TreeDir};

struct Reservation {
    folder: TreeDir,
    lock: Option<Lock>,
}

impl UserData for Reservation {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("folder", |_, this| Ok(this.folder.path.clone()));
        fields.add_field_method_get("work", |_, this| Ok(this.folder.work_path()));
        fields.add_field_method_get("given", |_, this| Ok(this.folder.given_path()));
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method_mut(MetaMethod::Close, |_, this, ()| {
            this.lock = None;
            Ok(())
        });
    }
}

/// Holds the root to go back to.
struct Relocation(Option<PathBuf>);

impl UserData for Relocation {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Close, |_, this, ()| {
            scope::replace_root(this.0.clone());
            Ok(())
        });
    }
}

pub(super) fn register(wf: &Module<'_>, kernel: &Module<'_>) -> mlua::Result<()> {
    wf.function("reserve_tree", |_, host, branch: String| reserve(host, &branch))?;
    kernel
        .function("root", |_, host, ()| Ok(host.root()))?
        .function("relocate", |_, host, dir: String| Ok(Relocation(scope::replace_root(Some(host.confine(&dir)?)))))?;
    Ok(())
}

fn reserve(host: &Host, branch: &str) -> Result<Reservation> {
    let run = host.run_state()?.dir.as_ref().ok_or_else(|| {
        Error::new(kind::API, "a workflow that is not recorded cannot have a work tree").hint("leave out `ephemeral`")
    })?;
    let folder = TreeDir::of_branch(&host.project, branch);
    let lock = folder.reserve(branch, &run.id())?;
    host.allow(&folder.path);
    Ok(Reservation { folder, lock: Some(lock) })
}
