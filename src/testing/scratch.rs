//! The directory of one test: its project, home, state and programs.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use crate::error::{Error, IoContext, Result, kind};
use crate::process::{Spec, identity, shell_command};
use crate::text;

const VARIABLE: &str = "WF_TEST_DIR";

const GIT_SETTINGS: &str = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\ntemplateDir =\n[maintenance]\nauto = false\n[core]\nfsync = none\n";

pub struct Scratch {
    pub root: PathBuf,
}

impl Scratch {
    /// The test that this process belongs to.
    pub fn current() -> Option<&'static Self> {
        static CURRENT: OnceLock<Option<Scratch>> = OnceLock::new();
        CURRENT.get_or_init(|| env::var_os(VARIABLE).map(|root| Self { root: root.into() })).as_ref()
    }

    pub fn require() -> Result<&'static Self> {
        Self::current().ok_or_else(|| Error::new(kind::USAGE, "this is a part of `wf test`").hint("run `wf test`"))
    }

    /// Furnishes the empty directory `root`.
    pub(super) fn create(root: &Path) -> Result<Self> {
        let create = || {
            let scratch = Self { root: root.canonicalize()? };
            for name in ["project", "home", "bin", "commands", "tmp"] {
                fs::create_dir(scratch.path(name))?;
            }
            fs::write(scratch.path("home/.gitconfig"), GIT_SETTINGS)?;
            symlink(env::current_exe()?, scratch.path("bin/wf"))?;
            Ok(scratch)
        };
        create().during("prepare", root)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Changes to this process's environment that leave nothing of it but PATH, behind the stand-ins.
    pub(super) fn environment(&self) -> BTreeMap<String, Option<String>> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let places =
            [self.path("bin")].into_iter().chain(env::split_paths(&inherited).filter(|path| path.is_absolute()));
        let set: [(&str, OsString); 10] = [
            ("PATH", env::join_paths(places).unwrap_or_default()),
            ("HOME", self.path("home").into()),
            ("WF_HOME", self.path("state").into()),
            ("TMPDIR", self.path("tmp").into()),
            (VARIABLE, self.root.clone().into()),
            ("GIT_CEILING_DIRECTORIES", self.root.clone().into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("WF_TEST_MODE", "1".into()),
            ("WF_TRUST", "1".into()),
            ("TZ", "UTC".into()),
        ];
        let removed = env::vars_os().map(|(name, _)| (name.to_string_lossy().into_owned(), None));
        removed.chain(set.map(|(name, value)| (name.to_owned(), Some(value.to_string_lossy().into_owned())))).collect()
    }

    /// Puts a stand-in in the place of the program `name`, or if `is_command` of commands with that [`identity`].
    pub fn stand_in(&self, name: &str, is_command: bool) -> Result<()> {
        let path = if is_command { self.command_path(name) } else { self.path("bin").join(name) };
        if path.is_symlink() {
            return Err(Error::new(kind::API, format!("a test cannot stand in for `{name}`")));
        }
        let (wf, socket) = (self.path("bin/wf"), self.path("socket"));
        let words = [&wf.to_string_lossy(), "__test", "stand-in", &socket.to_string_lossy(), "--", name];
        fs::write(&path, format!("#!/bin/sh\nexec {} \"$@\"\n", text::shell_words(words)))
            .and_then(|()| fs::set_permissions(&path, fs::Permissions::from_mode(0o755)))
            .during("write", &path)
    }

    /// Leads to its stand-in what PATH would not: a whole shell command, a recorded program, one named by its path.
    pub(super) fn lead_to_stand_in(&self, spec: &mut Spec, is_logged: bool) {
        let existing = |path: PathBuf| path.is_file().then(|| path.to_string_lossy().into_owned());
        let (program, identity) = (Path::new(&spec.argv[0]), identity(&spec.argv));
        let is_shell = shell_command(&spec.argv).is_some();
        // Only logged commands are recorded, so only they are replayed.
        if let Some(stand_in) = existing(self.command_path(identity)).filter(|_| is_shell || is_logged) {
            spec.argv.truncate(if is_shell { 1 } else { usize::MAX });
            spec.argv[0] = stand_in;
        } else if let Some(name) =
            program.file_name().filter(|_| program.is_absolute() && !program.starts_with(&self.root))
            && let Some(stand_in) = existing(self.path("bin").join(name))
        {
            spec.argv[0] = stand_in;
        }
    }

    fn command_path(&self, command: &str) -> PathBuf {
        self.path("commands").join(text::hash(command))
    }
}
