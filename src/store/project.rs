//! A checkout, and the directory in which its state is kept.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{ErrorLog, Lock, RunDir, Summary};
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
        let relative = path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy();
        if relative.is_empty() { ".".to_owned() } else { relative.into_owned() }
    }

    /// The checkout's git directory, and the one that it shares with other work trees. Either may lie outside it.
    pub fn git_directories(&self) -> Vec<PathBuf> {
        let read_pointer = |file: &Path, label: &str| {
            let text = String::from_utf8(files::read(file).ok()?).ok()?;
            Some(text.strip_prefix(label)?.trim_end_matches(['\r', '\n']).to_owned())
        };
        let entry = self.root.join(".git");
        let own = read_pointer(&entry, "gitdir: ").map_or(entry, |path| self.root.join(path));
        let common = read_pointer(&own.join("commondir"), "").map(|path| own.join(path));
        // A pointer to anything else opens nothing.
        [own].into_iter().chain(common).filter(|directory| directory.join("HEAD").is_file()).collect()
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
        ErrorLog::in_directory(&self.state)
    }

    /// Every readable run, newest first.
    pub fn runs(&self) -> Vec<Summary> {
        let live = Lock::live_run(self);
        let entries = fs::read_dir(self.state.join("runs")).into_iter().flatten().flatten();
        let mut runs: Vec<_> =
            entries.filter_map(|entry| RunDir::at(entry.path()).summary(live.as_deref()).ok()).collect();
        runs.sort_by(|a, b| b.started.total_cmp(&a.started));
        runs
    }

    /// The run whose id is, or uniquely begins or ends with, `id`; the newest if there is no `id`.
    pub fn find_run(&self, id: Option<&str>) -> Result<Summary> {
        let exact = id.filter(|id| !id.contains('/')).map(|id| RunDir::at(self.state.join("runs").join(id)));
        if let Some(run) = exact.filter(|run| run.journal_path().exists()) {
            return run.summary(Lock::live_run(self).as_deref());
        }
        let mut runs = self.runs();
        let Some(id) = id else {
            return runs.into_iter().next().ok_or_else(|| {
                Error::new(kind::USAGE, format!("there are no runs for {}", self.root.display()))
                    .hint("start one with `wf build PLAN`, or change to the project's directory")
            });
        };
        runs.retain(|run| run.id.starts_with(id) || run.id.ends_with(id));
        let message = match runs.len() {
            1 => return Ok(runs.remove(0)),
            0 => format!("{} has no run `{id}`", self.root.display()),
            count => format!("`{id}` matches {count} runs"),
        };
        Err(Error::new(kind::USAGE, message).hint("`wf runs` lists this project's runs"))
    }

    pub fn memory(&self) -> Result<Map<String, Value>> {
        Ok(files::read_state::<Memory>(&self.memory_path())?.values)
    }

    pub fn remember(&self, key: &str, value: Value) -> Result<()> {
        let mut values = self.memory()?;
        values.insert(key.to_owned(), value);
        values.retain(|_, value| !value.is_null());
        self.create_state()?;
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
