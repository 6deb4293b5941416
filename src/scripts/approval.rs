//! Which scripts a person has agreed to run.
//!
//! A project's `.wf/` needs `wf trust` once. A script that changed while a run's programs were at work needs it again,
//! since an agent may have rewritten its own judge. An edit made while nothing was running needs nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::{Scripts, lua_files};
use crate::error::{Error, Result, kind};
use crate::files;
use crate::process::Ledger;
use crate::store::{Lock, Project, RunDir};

type Hashes = BTreeMap<PathBuf, String>;

#[derive(Default, Deserialize, Serialize)]
pub struct Approval {
    version: u32,
    trusted: bool,
    /// What the session that is running in the checkout, or that died there, started with.
    watch: Option<Watch>,
    /// Likewise for the runs beside the checkout, by id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    beside: BTreeMap<String, Watch>,
    /// Changed scripts, each with the hash it had before; `None` if it did not exist.
    suspects: BTreeMap<PathBuf, Option<String>>,
}

#[derive(Clone, Deserialize, Serialize)]
struct Watch {
    places: Vec<PathBuf>,
    hashes: Hashes,
}

impl Approval {
    pub fn read(project: &Project) -> Result<Self> {
        let mut approval = Self::stored(project)?;
        if approval.watch.is_some() && !Lock::is_held(&project.state) {
            approval.end_watch(None, Ledger::quiet_since(&project.ledger_path()));
        }
        let watched: Vec<_> = approval.beside.keys().map(|id| project.run_dir(id)).collect();
        for run in watched.iter().filter(|run| !Lock::is_held(&run.path)) {
            approval.end_watch(Some(run), Ledger::quiet_since(&run.ledger_path()));
        }
        Ok(approval)
    }

    /// Refuses `scripts` unless a person has agreed to all of them.
    pub fn check(&self, project: &Project, scripts: &Scripts) -> Result<()> {
        let folder = project.root.join(".wf");
        let trusted = self.trusted || std::env::var_os("WF_TRUST").is_some_and(|value| value == "1");
        if !trusted && scripts.hashes.keys().any(|path| path.starts_with(&folder)) {
            return Err(Error::new(
                kind::TRUST,
                format!("{} holds scripts that you have not trusted", folder.display()),
            )
            .hint("they can run any command: read them, then run `wf trust` (in CI, set WF_TRUST=1)"));
        }
        let in_use = |path: &Path| scripts.places.iter().any(|place| path.starts_with(place));
        let changed =
            self.suspects.iter().filter(|(path, old)| in_use(path) && scripts.hashes.get(*path) != old.as_ref());
        let names: Vec<_> = changed.map(|(path, _)| project.relative(path)).collect();
        if names.is_empty() {
            return Ok(());
        }
        Err(Error::new(kind::TRUST, format!("changed while an agent was working: {}", names.join(", ")))
            .hint("read the change, then confirm it with `wf trust` or undo it")
            .reason("needs_input"))
    }

    /// Called with the lock held and every earlier child gone. Notes what the session starts with.
    /// `beside` is the run, unless it works in the checkout.
    pub fn begin(
        project: &Project,
        scripts: &Scripts,
        beside: Option<&RunDir>,
        quiet_since: Option<SystemTime>,
    ) -> Result<()> {
        let _turn = project.take_turn()?;
        let mut approval = Self::read(project)?;
        approval.end_watch(beside, quiet_since);
        // The agents of the runs that are still going may have changed what this one is about to use.
        for watch in approval.watches().map(|watch| watch.clone()).collect::<Vec<_>>() {
            approval.suspect(watch, None);
        }
        let allowed = approval.check(project, scripts);
        let watch = Watch { places: scripts.places.clone(), hashes: scripts.hashes.clone() };
        match beside {
            _ if allowed.is_err() => {}
            Some(run) => _ = approval.beside.insert(run.id(), watch),
            None => approval.watch = Some(watch),
        }
        approval.save(project).and(allowed)
    }

    /// Called with the lock held and every child gone. Returns the scripts that changed during the session.
    pub fn end(project: &Project, beside: Option<&RunDir>) -> Result<Vec<String>> {
        let _turn = project.take_turn()?;
        let mut approval = Self::stored(project)?;
        let changed = approval.end_watch(beside, None);
        approval.save(project)?;
        Ok(changed.iter().map(|path| project.relative(path)).collect())
    }

    /// Agrees to every script as it is now. Returns those that were waiting for that.
    pub fn grant(project: &Project) -> Result<Vec<String>> {
        let _turn = project.take_turn()?;
        let mut approval = Self::read(project)?;
        approval.trusted = true;
        approval.watches().for_each(|watch| watch.hashes = hash_places(&watch.places));
        let waiting =
            std::mem::take(&mut approval.suspects).into_iter().filter(|(path, old)| files::hash(path).ok() != *old);
        let confirmed = waiting.map(|(path, _)| project.relative(&path)).collect();
        approval.save(project)?;
        Ok(confirmed)
    }

    /// Trusts a `.wf/` that `wf` itself has just made. Scripts that wait for confirmation go on waiting.
    pub fn trust_new_folder(project: &Project) -> Result<()> {
        let _turn = project.take_turn()?;
        Self { trusted: true, ..Self::stored(project)? }.save(project)
    }

    fn watches(&mut self) -> impl Iterator<Item = &mut Watch> {
        self.watch.iter_mut().chain(self.beside.values_mut())
    }

    fn end_watch(&mut self, beside: Option<&RunDir>, quiet_since: Option<SystemTime>) -> Vec<PathBuf> {
        let watch = match beside {
            Some(run) => self.beside.remove(&run.id()),
            None => self.watch.take(),
        };
        watch.map(|watch| self.suspect(watch, quiet_since)).unwrap_or_default()
    }

    /// Suspects every change since the watch began, except those made after `quiet_since`.
    fn suspect(&mut self, Watch { places, hashes: before }: Watch, quiet_since: Option<SystemTime>) -> Vec<PathBuf> {
        let now = hash_places(&places);
        let by_a_person =
            |path: &Path| changed_at(path).zip(quiet_since).is_some_and(|(changed, quiet)| changed > quiet);
        let paths: BTreeSet<_> = before.keys().chain(now.keys()).collect();
        let changed = paths.into_iter().filter(|path| before.get(*path) != now.get(*path) && !by_a_person(path));
        let changed: Vec<_> = changed.cloned().collect();
        self.suspects.retain(|path, old| files::hash(path).ok() != *old);
        for path in &changed {
            self.suspects.entry(path.clone()).or_insert_with(|| before.get(path).cloned());
        }
        changed
    }

    fn stored(project: &Project) -> Result<Self> {
        files::read_state(&project.state.join("approval.json"))
    }

    fn save(mut self, project: &Project) -> Result<()> {
        self.version = 1;
        files::write(&project.state.join("approval.json"), &files::json_line(&self))
    }
}

fn hash_places(places: &[PathBuf]) -> Hashes {
    let hashed = |path: PathBuf| files::hash(&path).ok().map(|hash| (path, hash));
    places.iter().flat_map(|place| lua_files(place)).filter_map(hashed).collect()
}

/// The inode's change time, which `touch` cannot set.
fn changed_at(path: &Path) -> Option<SystemTime> {
    let metadata = std::fs::metadata(path).ok()?;
    Some(UNIX_EPOCH + Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?))
}
