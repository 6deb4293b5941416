//! What a run keeps for `wf test --from-run`: `commands.jsonl`, and under `files/` the contents that it names.
//!
//! A command's arguments and environment may hold secrets, so neither is kept.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext, Result, kind};
use crate::scripts::Scripts;
use crate::store::RunDir;
use crate::{files, text};

const VERSION: u32 = 1;
const LARGEST_FILE: u64 = 1 << 20;
/// These two bound the work of one survey.
const MOST_BYTES: u64 = 8 << 20;
const MOST_FILES: usize = 1000;

#[derive(Deserialize, Serialize)]
struct Line {
    version: u32,
    #[serde(flatten)]
    note: Note,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// The project, before the run's first command.
    Start(Survey),
    /// What `wf.memory` held then.
    Memory(BTreeMap<String, serde_json::Value>),
    Begun(Begun),
    Ended(Ended),
}

#[derive(Deserialize, Serialize)]
pub struct Begun {
    /// The name of its files under `logs/`.
    pub log: String,
    pub label: String,
    /// Its [`crate::process::identity`].
    pub program: String,
    pub tree: Option<Survey>,
    /// Tells one work tree from another.
    pub top: Option<String>,
    /// How far below the top of that tree it ran.
    pub depth: Option<usize>,
}

#[derive(Deserialize, Serialize)]
pub struct Ended {
    pub log: String,
    pub code: i32,
    pub timed_out: bool,
    pub seconds: f64,
    pub tree: Option<Survey>,
    pub commit: Option<Commit>,
}

/// All that a command committed.
#[derive(Deserialize, Serialize)]
pub struct Commit {
    message: String,
    paths: Vec<String>,
}

/// A work tree, as a commit and the files that differ from it.
#[derive(Default, Deserialize, Serialize)]
pub struct Survey {
    pub head: Option<String>,
    pub branch: Option<String>,
    pub files: BTreeMap<String, Content>,
}

/// Each string is the hash that names a file under `files/`.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
#[serde(tag = "kind", content = "hash", rename_all = "snake_case")]
pub enum Content {
    File(String),
    Executable(String),
    Link(String),
    Absent,
    /// It was past a limit, or could not be read.
    Unkept,
}

pub struct Recorder<'a>(pub &'a RunDir);

impl Recorder<'_> {
    pub fn append(&self, note: Note) -> Result<()> {
        let path = self.notes_path();
        files::open_lines(&path)?.write_all(&files::json_line(&Line { version: VERSION, note })).during("write", &path)
    }

    pub fn notes(&self) -> Result<Vec<Note>> {
        let path = self.notes_path();
        let bytes = if path.exists() { files::read(&path)? } else { Vec::new() };
        // A line that a crash cut short is passed over.
        let lines = bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        let read = |line: serde_json::Value| {
            serde_json::from_value::<Line>(line).ok().filter(|line| line.version <= VERSION).map(|line| line.note)
        };
        lines.map(read).collect::<Option<_>>().ok_or_else(|| {
            Error::new(kind::STATE, format!("{} is in a format that this wf does not know", path.display()))
                .hint("upgrade wf")
        })
    }

    pub fn content_path(&self, hash: &str) -> PathBuf {
        self.0.path.join("files").join(hash)
    }

    fn notes_path(&self) -> PathBuf {
        self.0.path.join("commands.jsonl")
    }

    /// Keeps `paths`, and the files in `status`, which is what `git status --porcelain=v2 --branch -z` printed.
    /// It leaves out `.wf` and other `scripts`: a replay uses those as they are by then.
    pub fn survey(&self, top: &Path, status: &str, mut paths: Vec<String>, scripts: &Scripts) -> Survey {
        let mut survey = Survey::default();
        for entry in status.split('\0') {
            // Git writes `(initial)` and `(detached)` for none.
            let header =
                |name: &str| entry.strip_prefix(name).filter(|value| !value.starts_with('(')).map(str::to_owned);
            survey.head = survey.head.or(header("# branch.oid "));
            survey.branch = survey.branch.or(header("# branch.head "));
            let fields_before_path = match entry.split(' ').next() {
                Some("1") => 8,
                Some("u") => 10,
                Some("?") => 1,
                _ => continue,
            };
            paths.extend(entry.splitn(fields_before_path + 1, ' ').last().map(str::to_owned));
        }
        paths.retain(|path| !path.starts_with(".wf/") && scripts.named(path).is_none());
        let mut room = MOST_BYTES;
        for path in paths {
            if !survey.files.contains_key(&path) {
                let kept = (survey.files.len() < MOST_FILES).then(|| self.keep(&top.join(&path), &mut room));
                survey.files.insert(path, kept.flatten().unwrap_or(Content::Unkept));
            }
        }
        survey
    }

    fn keep(&self, path: &Path, room: &mut u64) -> Option<Content> {
        let Ok(metadata) = fs::symlink_metadata(path) else { return Some(Content::Absent) };
        *room = room.checked_sub(metadata.len()).filter(|_| metadata.len() <= LARGEST_FILE)?;
        let (bytes, content): (_, fn(String) -> Content) = match metadata.permissions().mode() & 0o100 {
            _ if metadata.is_symlink() => (fs::read_link(path).ok()?.into_os_string().into_vec(), Content::Link),
            0 => (files::read(path).ok()?, Content::File),
            _ => (files::read(path).ok()?, Content::Executable),
        };
        let hash = text::hash(&bytes);
        let copy = self.content_path(&hash);
        if fs::metadata(&copy).ok().is_none_or(|kept| kept.len() != bytes.len() as u64) {
            fs::create_dir_all(copy.parent()?).and_then(|()| fs::write(&copy, bytes)).ok()?;
            let is_executable = metadata.is_file() && metadata.permissions().mode() & 0o100 != 0;
            is_executable.then(|| fs::set_permissions(&copy, metadata.permissions())).transpose().ok()?;
        }
        Some(content(hash))
    }
}
