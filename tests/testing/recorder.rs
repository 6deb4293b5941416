//! What recording costs a real run, and that the run never needs it.

use serde_json::json;

use crate::common::{Project, WORKER, plan};

/// Puts a `git` on PATH that runs `prelude` first whenever the recorder calls it.
fn intercept_git(project: &Project, prelude: &str) {
    let git = which::which("git").unwrap();
    let body = format!("case $* in *core.fsmonitor=false\\ status*) {prelude};; esac\nexec {} \"$@\"", git.display());
    project.sh("rm ../bin/git");
    project.executable("../bin/git", &body);
}

#[test]
fn a_status_that_is_passed_in_spares_the_recorder_its_own() {
    let project = Project::new();
    intercept_git(&project, r#"echo status >> "$SCRATCH/commands""#);
    let body = r#"local function touch(name, record)
          return wf.exec({ "sh", "-c", "touch $0; echo $0 >> ../commands", name }, { record_changes = record })
        end
        local released = { before = "stale" }
        touch("one", released)
        local function status()
          return wf.exec({ "git", "status", "--porcelain=v2", "--branch", "-z" }, { log = false }).stdout
        end
        local finish
        touch("two", { status = status(), defer = function(given) finish = given end })
        finish(status())
        touch("three")
        return released"#;
    assert_eq!(project.lua(body).code(0).result(), json!({ "before": "stale" }));
    assert_eq!(project.notes("commands"), ["status", "status", "one", "status", "two", "three"]);
    let notes = project.read(project.run_dir().join("commands.jsonl"));
    assert!(notes.lines().any(|note| note.contains("begun") && note.contains(r#""one":"#)), "{notes}");
    assert!(notes.lines().any(|note| note.contains("ended") && note.contains(r#""two":"#)), "{notes}");
}

#[test]
fn a_build_is_the_same_when_nothing_can_be_recorded() {
    let project = Project::with_plan(&plan(2));
    let spoil = r#"for run in "$WF_HOME"/projects/*/runs/*; do mkdir -p "$run/commands.jsonl"; done; exit 1"#;
    intercept_git(&project, &format!("[ $1 != --no-optional-locks ] || {{ {spoil}; }}"));
    assert_eq!(project.build(WORKER, &["--check", "true"]).code(0).phases(), "1:verified:1 2:verified:1");
    assert!(project.run_dir().join("commands.jsonl").is_dir());
    project.wf(&["report"]).code(0).says("phase-2.txt");
}
