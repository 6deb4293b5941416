//! What a release stored must open in every later one. Never edit these fixtures; add one for each new version.

use crate::common::Project;

#[test]
fn a_journal_from_a_newer_release_or_a_damaged_one_is_named() {
    let project = Project::new();
    let id = project.lua("wf.step('a', print) wf.pause()").code(3).json()["run_id"].take();
    let path = project.run_dir().join("journal.jsonl");
    let journal = project.read(&path);
    std::fs::write(&path, journal.replace("\"step_begun\"", "\"step_beg")).unwrap();
    project.wf(&["resume"]).code(2).says("journal.jsonl:3: the journal is damaged");
    std::fs::write(&path, journal.replacen("\"version\":1", "\"version\":99", 1)).unwrap();
    project.wf(&["resume", id.as_str().unwrap()]).code(2).says("upgrade wf");
}
