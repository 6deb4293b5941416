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

#[test]
fn what_version_1_stored_opens_whole() {
    let project = Project::without_git();
    project.lua("return 1").code(0);
    let (run, fixture) = (project.run_dir(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernel/fixtures/v1"));
    let state = run.ancestors().nth(2).unwrap().display();
    project.sh(&format!("rm -r {state}/runs; cp -r {fixture}/project/. .; cp -r {fixture}/state/. {state}"));
    project.sh(&format!("grep -rl @ {state} | xargs sed -i.old \"s#@STATE@#{state}#g; s#@PROJECT@#$PWD#g\""));

    let steps = project.wf(&["answer", "--json", "quite"]).code(0).result();
    assert_eq!(steps, serde_json::json!(["kept", "yes", "quite", "remembered"]));
    let build = project.wf(&["answer", "--json", "this one"]).code(0).never_says("invalid").says("was red already");
    assert_eq!(build.phases(), "1:verified:1 2:verified:2 3:verified:1");
    project.wf(&["logs", build.json()["run_id"].as_str().unwrap()]).code(0).says("phase 2 is blocked: Which?");
    assert_eq!(project.error_log("errors.jsonl")[0]["context"]["command"], "test -f phase-1");
}
