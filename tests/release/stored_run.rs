//! Restores a fixture of `fixtures/runs`, whose format the README there describes.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use super::rig::{FIXTURES, equip};
use crate::common::Project;

/// Gives each work tree its index, and drops the refs that only carried objects here.
const RESTORE_INDEXES: &str = r#"set -e
for ref in $(git for-each-ref --format='%(refname)' refs/fixture/index); do
  index=.git/worktrees/${ref##*/}/index
  [ "${ref##*/}" = git ] && index=.git/index
  GIT_INDEX_FILE=$index git read-tree "$ref"
done
git for-each-ref --format='delete %(refname)' refs/fixture | git update-ref --stdin
git update-index -q --refresh || true
"#;

struct Entry<'a> {
    path: &'a str,
    modified: SystemTime,
    contents: &'a str,
}

/// The project as the release left it, with an agent that will finish the work.
pub fn restore(name: &str) -> Project {
    let project = Project::without_git();
    let fixture = fs::read_to_string(format!("{FIXTURES}/runs/{name}.txt")).unwrap();
    let entries = parse(&fixture);
    let history = entries.iter().find(|entry| entry.path == "@SCRATCH@/history").unwrap();
    project.write("../history", history.contents).sh("git init -q && git fast-import --quiet < ../history");

    let state = state_directory(&project);
    let relocate = |text: &str| text.replace("@STATE@", &state).replace("@SCRATCH@", project.scratch.to_str().unwrap());
    for entry in entries {
        let path = relocate(entry.path);
        project.write(&path, relocate(entry.contents));
        File::open(path).unwrap().set_modified(entry.modified).unwrap();
    }
    project.sh(RESTORE_INDEXES);
    assert_eq!(project.sh("git status --porcelain=v2 --branch"), project.read("../status").trim());
    equip(&project);
    project
}

/// Asserts that the commands that only read a run can read this one.
#[track_caller]
pub fn assert_opens(project: &Project) {
    let id = project.wf(&["status", "--json"]).code(0).json()["run_id"].take();
    project.wf(&["report"]).code(0).says(id.as_str().unwrap());
    assert_ne!(project.wf(&["logs"]).code(0).text(), "");
}

/// Asserts that the branch has what the release's agent had committed, staged and half written for `id`.
#[track_caller]
pub fn assert_work_was_kept(project: &Project, id: &str) {
    let files = project.sh(&format!("git show main:own-{id}.txt main:staged-{id}.txt main:work-{id}.txt"));
    assert_eq!(files, "own\nstaged\nhalf\nwhole");
    assert_eq!(project.sh(&format!("git log --format=%s main -- own-{id}.txt")), format!("Own work on {id}"));
}

fn parse(mut text: &str) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    while let Some((header, rest)) = text.split_once('\n') {
        let fields: Vec<_> = header.splitn(4, ' ').collect();
        let ["===", length, time, path] = fields[..] else { panic!("not an entry's header: {header}") };
        let (seconds, nanoseconds) = time.split_once('.').unwrap();
        let modified = SystemTime::UNIX_EPOCH + Duration::new(seconds.parse().unwrap(), nanoseconds.parse().unwrap());
        let (contents, rest) = rest.split_at(length.parse().unwrap());
        entries.push(Entry { path, modified, contents });
        text = &rest[1..];
    }
    entries
}

/// Where the release kept this project's state, and so where every later one must look.
fn state_directory(project: &Project) -> String {
    let digest = Sha256::digest(project.root.to_str().unwrap());
    let hash: String = digest[..6].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}/state/projects/project-{hash}", project.scratch.display())
}
