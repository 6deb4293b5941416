//! A checkout, and the directory in which its state is kept.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ErrorLog;
use crate::error::{Error, IoContext, Result, kind};
use crate::{files, text};

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    /// `$WF_HOME/projects/NAME-HASH`; created on first write.
    pub state: PathBuf,
}

/// Values that scripts keep from one run to the next.
#[derive(Default, Deserialize, Serialize)]
struct Memory {
    version: u32,
    values: Map<String, Value>,
}

impl Project {
    /// The nearest git checkout around the working directory; failing that, the nearest `.wf`, or the directory itself.
    pub fn current() -> Result<Self> {
        let here = env::current_dir().during("find", Path::new("the working directory"))?;
        let holding = |name: &str| here.ancestors().find(|directory| directory.join(name).exists());
        Self::at(holding(".git").or_else(|| holding(".wf")).unwrap_or(&here))
    }

    pub fn at(root: &Path) -> Result<Self> {
        let root = fs::canonicalize(root).during("open", root)?;
        let name: String = root.file_name().unwrap_or_default().to_string_lossy().chars().take(40).collect();
        let key = format!("{name}-{}", &text::hash(root.as_os_str().as_encoded_bytes())[..12]);
        Ok(Self { state: home()?.join("projects").join(key), root })
    }

    /// `path` relative to the project where it is inside, so that stored runs and messages do not name the machine.
    pub fn relative(&self, path: &Path) -> String {
        files::relative(&self.root, path)
    }

    /// The checkout's git directory, and the one that it shares with other work trees. Either may lie outside it.
    pub fn git_directories(&self) -> Vec<PathBuf> {
        let entry = self.root.join(".git");
        let own = read_pointer(&entry, "gitdir: ").map_or(entry, |path| self.root.join(path));
        let common = read_pointer(&own.join("commondir"), "").map(|path| own.join(path));
        // A pointer to anything else opens nothing.
        [own].into_iter().chain(common).filter(|directory| directory.join("HEAD").is_file()).collect()
    }

    /// This checkout, and the other work trees of its repository.
    pub fn work_trees(&self) -> Vec<Self> {
        let Some(common) = self.git_directories().pop().and_then(|path| path.canonicalize().ok()) else {
            return vec![self.clone()];
        };
        let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
        let entries =
            linked.filter_map(|entry| Some(entry.path().join(read_pointer(&entry.path().join("gitdir"), "")?)));
        let roots = entries.chain([common]).filter(|entry| entry.ends_with(".git"));
        let others = roots.filter_map(|entry| Self::at(entry.parent()?).ok()).filter(|other| other.root != self.root);
        [self.clone()].into_iter().chain(others).collect()
    }

    /// Hold it while changing a file of the state that runs beside each other share.
    pub fn take_turn(&self) -> Result<File> {
        self.create_state()?;
        let path = self.state.join("turn");
        let file = File::create(&path).during("open", &path)?;
        file.lock().during("lock", &path)?;
        Ok(file)
    }

    pub fn create_state(&self) -> Result<()> {
        let ignore = self.state.join(".gitignore");
        if !ignore.exists() {
            files::create_private_dir(&self.state)?;
            // In case WF_HOME lies inside a work tree.
            fs::write(&ignore, "*\n").during("write", &ignore)?;
        }
        Ok(())
    }

    pub fn ledger_path(&self) -> PathBuf {
        self.state.join("children.jsonl")
    }

    pub fn error_log(&self) -> ErrorLog {
        ErrorLog::of(self)
    }

    pub fn memory(&self) -> Result<Map<String, Value>> {
        Ok(files::read_state::<Memory>(&self.memory_path())?.values)
    }

    pub fn remember(&self, key: &str, value: Value) -> Result<()> {
        let _turn = self.take_turn()?;
        let mut values = self.memory()?;
        values.insert(key.to_owned(), value);
        values.retain(|_, value| !value.is_null());
        files::write(&self.memory_path(), &files::json_line(&Memory { version: 1, values }))
    }

    fn memory_path(&self) -> PathBuf {
        self.state.join("memory.json")
    }

    /// The user's own settings and scripts.
    pub fn user_directory() -> Option<PathBuf> {
        Some(variable("XDG_CONFIG_HOME").or_else(|| Some(variable("HOME")?.join(".config")))?.join("wf"))
    }
}

/// The path in one of the files by which git links a work tree to its repository.
fn read_pointer(file: &Path, label: &str) -> Option<String> {
    let text = String::from_utf8(files::read(file).ok()?).ok()?;
    Some(text.strip_prefix(label)?.trim_end_matches(['\r', '\n']).to_owned())
}

fn home() -> Result<PathBuf> {
    let state = || variable("XDG_STATE_HOME").or_else(|| Some(variable("HOME")?.join(".local/state")));
    let home = variable("WF_HOME").or_else(|| Some(state()?.join("wf"))).ok_or_else(|| {
        Error::new(kind::USAGE, "there is nowhere to keep runs: HOME is not set").hint("set WF_HOME to a directory")
    })?;
    std::path::absolute(&home).and_then(|home| files::resolve(&home)).during("resolve", &home)
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
