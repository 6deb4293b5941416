//! The append-only record of a run, one JSON object per line.
//!
//! A record exists once its line feed does. A crash can leave part of a last line, which opening removes.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use super::History;
use super::record::{Entry, Record, Start, VERSION};
use crate::error::{Error, IoContext, Result, kind};
use crate::{clock, crash, files};

#[derive(Default)]
pub struct Journal {
    pub history: History,
    /// `None` for a run that is not recorded.
    file: Option<(File, PathBuf)>,
    length: u64,
    length_when_opened: u64,
}

impl Journal {
    /// Remembers what is appended, on top of `history`, only until the process ends.
    pub fn in_memory(history: History) -> Self {
        Self { history: History { last_time: clock::now(), ..history }, ..Self::default() }
    }

    pub fn create(path: &Path, start: Start) -> Result<Self> {
        let file = File::options().append(true).create_new(true).open(path).during("create", path)?;
        let mut journal = Self { file: Some((file, path.to_owned())), ..Self::default() };
        journal.append_lazily(Entry::Start(Start { version: VERSION, ..start }))?;
        for directory in path.ancestors().skip(1).take(2) {
            File::open(directory).and_then(|directory| directory.sync_all()).during("sync", directory)?;
        }
        Ok(journal)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let (history, length) = replay(path)?;
        let file = File::options().append(true).open(path).during("open", path)?;
        file.set_len(length).during("write", path)?;
        Ok(Self { history, file: Some((file, path.to_owned())), length, length_when_opened: length })
    }

    pub fn read(path: &Path) -> Result<History> {
        replay(path).map(|(history, _)| history)
    }

    /// Returns once the record would survive a power cut.
    pub fn append(&mut self, entry: Entry) -> Result<()> {
        self.append_lazily(entry)?;
        self.file.as_ref().map_or(Ok(()), |(file, path)| file.sync_data().during("write", path))
    }

    /// The record survives the death of `wf` at once, and a power cut from the next [`Self::append`].
    pub fn append_lazily(&mut self, entry: Entry) -> Result<()> {
        let record = Record { time: clock::now(), entry };
        if let Some((file, path)) = &mut self.file {
            let line = files::json_line(&record);
            crash::point();
            if let Err(cause) = file.write_all(&line) {
                // Half a line would spoil the next one too.
                let _ = file.set_len(self.length);
                return Err(Error::io("write", path, &cause));
            }
            crash::point();
            self.length += line.len() as u64;
        }
        self.history.apply(record);
        Ok(())
    }

    /// Takes back everything appended since opening, for a session that was refused before it did anything.
    pub fn withdraw(&self) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), |(file, path)| file.set_len(self.length_when_opened).during("write", path))
    }
}

/// The history, and the length of the complete records.
fn replay(path: &Path) -> Result<(History, u64)> {
    let mut reader = BufReader::new(File::open(path).during("read", path)?);
    let (mut history, mut length, mut line) = (History::default(), 0, Vec::new());
    for number in 1.. {
        line.clear();
        reader.read_until(b'\n', &mut line).during("read", path)?;
        if !line.ends_with(b"\n") {
            break;
        }
        history.apply(parse(&line, path, number)?);
        length += line.len() as u64;
    }
    Ok((history, length))
}

pub(super) fn parse(line: &[u8], path: &Path, number: usize) -> Result<Record> {
    let record: Record = serde_json::from_slice(line).map_err(|cause| {
        Error::new(kind::STATE, format!("{}:{number}: the journal is damaged: {cause}", path.display())).hint(
            "the plan and git still say what is done: delete this line and those after it, or start anew with --restart",
        )
    })?;
    match &record.entry {
        Entry::Start(start) if start.version > VERSION => {
            let message =
                format!("{} has format version {}, which is newer than this wf", path.display(), start.version);
            Err(Error::new(kind::STATE, message).hint("upgrade wf"))
        }
        _ => Ok(record),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_journal_cut_at_any_byte_keeps_every_whole_record(values in prop::collection::vec("(?s).{0,8}", 1..4)) {
            let directory = tempfile::tempdir().unwrap();
            let path = directory.path().join("journal.jsonl");
            let step = |key: String, value: &str| Entry::StepDone { key, value: value.into() };
            let mut journal = Journal::create(&path, Start::default()).unwrap();
            let mut ends = Vec::new();
            for (index, value) in values.iter().enumerate() {
                journal.append_lazily(step(index.to_string(), value)).unwrap();
                ends.push(journal.length as usize);
            }
            let whole = std::fs::read(&path).unwrap();

            for cut in 0..=whole.len() {
                std::fs::write(&path, &whole[..cut]).unwrap();
                Journal::open(&path).unwrap().append_lazily(step("later".into(), "x")).unwrap();
                let steps = Journal::read(&path).unwrap().steps;
                let kept = ends.iter().filter(|end| **end <= cut).count();
                prop_assert_eq!(steps.len(), kept + 1);
                for (index, value) in values.iter().take(kept).enumerate() {
                    prop_assert_eq!(steps[&index.to_string()].value.clone(), Some(value.as_str().into()));
                }
            }
        }
    }
}
