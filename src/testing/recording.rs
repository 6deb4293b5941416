//! The directory that `t.replay` reads: `recording.json`, the commands' output, and the contents of files.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::Result;
use crate::recorder::{Begun, Commit, Content, Ended, Note, Recorder, Survey};
use crate::store::{RunDir, Status, Summary};
use crate::{files, text};

const VERSION: u32 = 1;
/// What these do to the repository is what the rest of the run depends on, so they run again.
const NOT_REPLAYED: [&str; 2] = ["git", "wf"];

#[derive(Default, Serialize)]
pub struct Recording {
    version: u32,
    started: f64,
    /// `None` if the run's files were not recorded.
    pub start: Option<Survey>,
    memory: BTreeMap<String, serde_json::Value>,
    pub calls: Vec<Call>,
    /// Those of the calls, and of calls that were cut short. None of them may really run.
    programs: BTreeSet<String>,
    /// The run was stopped from outside, so the replay is too when the calls run out.
    pub interrupted: bool,
    /// The run's files to copy, by their paths in the recording.
    #[serde(skip)]
    sources: BTreeMap<String, PathBuf>,
    /// The paths whose contents are missing.
    #[serde(skip)]
    pub unkept: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Call {
    program: String,
    label: String,
    /// The hash of its standard input.
    input: String,
    stdout: Option<String>,
    stderr: Option<String>,
    code: i32,
    timed_out: bool,
    seconds: f64,
    depth: usize,
    files: BTreeMap<String, Content>,
    commit: Option<Commit>,
}

impl Recording {
    pub fn of(run: &Summary) -> Result<Self> {
        let interrupted = run.status == Status::Interrupted || run.reason() == Some("user_abort");
        let mut recording = Self { version: VERSION, started: run.started, interrupted, ..Self::default() };
        let (mut begun, mut ended) = (Vec::new(), HashMap::new());
        for note in Recorder(&run.dir).notes()? {
            match note {
                Note::Start(mut survey) => {
                    survey.files = recording.take_files(&run.dir, survey.files);
                    recording.start = Some(survey);
                }
                Note::Memory(values) => recording.memory = values,
                Note::Begun(command) => begun.push(command),
                Note::Ended(command) => drop(ended.insert(command.log.clone(), command)),
            }
        }
        // A call that was cut short is left out. What it had changed counts for the next one in that work tree.
        let mut cut_short = HashMap::new();
        for mut command in begun.into_iter().filter(|command| !NOT_REPLAYED.contains(&command.program.as_str())) {
            recording.programs.insert(command.program.clone());
            let own = command.tree.take();
            let before = cut_short.remove(&command.top).or(own);
            match ended.remove(&command.log) {
                Some(ending) => recording.add(&run.dir, command, before.unwrap_or_default(), ending),
                None => cut_short.extend(before.map(|before| (command.top, before))),
            }
        }
        Ok(recording)
    }

    fn add(&mut self, run: &RunDir, command: Begun, before: Survey, ending: Ended) {
        let log = |extension: &str| run.path.join(format!("logs/{}.{extension}", command.log));
        // Renamed, since many projects have git ignore `*.log`.
        let mut output = |extension: &str, stream: &str| {
            let name = format!("calls/{}.{stream}", command.log);
            let has_text = log(extension).metadata().is_ok_and(|metadata| metadata.len() > 0);
            self.sources.extend(has_text.then(|| (name.clone(), log(extension))));
            has_text.then_some(name)
        };
        let (stdout, stderr) = (output("log", "stdout"), output("err", "stderr"));
        let mut changed = ending.tree.unwrap_or_default().files;
        changed.retain(|path, content| before.files.get(path) != Some(content));
        let files = self.take_files(run, changed);
        self.calls.push(Call {
            input: files::hash(&log("in")).unwrap_or_else(|_| text::hash("")),
            program: command.program,
            label: command.label,
            stdout,
            stderr,
            code: ending.code,
            timed_out: ending.timed_out,
            seconds: ending.seconds,
            depth: command.depth.unwrap_or(0),
            files,
            commit: ending.commit,
        });
    }

    /// Those of `files` that a replay can write.
    fn take_files(&mut self, run: &RunDir, mut files: BTreeMap<String, Content>) -> BTreeMap<String, Content> {
        files.retain(|path, content| match content {
            Content::File(hash) | Content::Executable(hash) | Content::Link(hash) => {
                self.sources.insert(format!("files/{hash}"), Recorder(run).content_path(hash));
                true
            }
            Content::Absent => true,
            Content::Unkept => {
                self.unkept.insert(path.clone());
                false
            }
        });
        files
    }

    pub fn write(&self, directory: &Path) -> Result<()> {
        for (name, source) in &self.sources {
            files::write(&directory.join(name), &files::read(source)?)?;
        }
        files::write(&directory.join("recording.json"), format!("{:#}\n", serde_json::json!(self)).as_bytes())
    }
}
