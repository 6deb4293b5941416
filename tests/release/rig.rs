//! The release's scripts, and the projects and the agent that the tests give them.

use crate::common::{Project, phase, plan_of};

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/release/fixtures");

/// Finishes whatever it is given by adding a line to `work-ID.txt`, unless `$SCRATCH/instead` exits first.
const AGENT: &str = r#"
id=$WF_PHASE; [ "$WF_ROLE" = implement ] || id=$WF_ROLE
echo "$id" >> "$SCRATCH/calls"
cat > "$SCRATCH/prompt-$id"
[ ! -e "$SCRATCH/instead" ] || . "$SCRATCH/instead"
[ "$id" = verify ] && { echo "Verdict: APPROVED"; exit; }
echo whole >> "work-$id.txt"
[ ! -e ".planning/phases/01-core/$id-PLAN.md" ] || echo Done. > ".planning/phases/01-core/$id-SUMMARY.md"
"#;

/// A check that is red until an agent is called to fix it.
pub const NEEDS_A_FIX: &str = "grep -qs whole work-fix.txt";

/// Puts `agent` and a green `check` on PATH.
pub fn equip(project: &Project) {
    project.executable("../bin/agent", AGENT).executable("../bin/check", "true");
}

/// Has the agent run `script`, with `$id` set, before its usual work.
pub fn agent_first(project: &Project, script: &str) {
    project.write("../instead", script);
}

/// What the agent was called for, in order.
pub fn calls(project: &Project) -> String {
    project.notes("calls").join(" ")
}

/// A project whose `plan.md` has two independent phases and a third that needs both.
pub fn planned_project() -> Project {
    let phases = [(1, ""), (2, ""), (3, "1, 2")]
        .map(|(id, needs)| phase(id, &format!("dependencies: [{needs}]\n\n**Verify**: `grep -q whole work-{id}.txt`")));
    let project = Project::with_plan(&plan_of(phases));
    equip(&project);
    project
}

/// A GSD project with the independent plans 01-01, 01-02 and 01-03.
pub fn gsd_project() -> Project {
    let project = Project::new();
    for id in ["01-01", "01-02", "01-03"] {
        let plan = "---\nwave: 1\ndepends_on: []\n---\n<objective>\nA part.\n</objective>\n";
        project.write(&format!(".planning/phases/01-core/{id}-PLAN.md"), plan);
    }
    equip(project.commit());
    project
}

/// Unpacks `member` of the release's archive, such as `scripts/lib`, into `../old`.
pub fn unpack(project: &Project, member: &str) {
    let old = project.scratch.join("old");
    std::fs::create_dir_all(&old).unwrap();
    let archive = format!("{FIXTURES}/scripts-0.1.0.tar.gz");
    let status = std::process::Command::new("tar").args(["-xzf", &archive, member]).current_dir(old).status();
    assert!(status.unwrap().success(), "cannot unpack {member}");
}

/// Does what the release's `wf eject` did for `path`, such as `workflows/build.lua`.
pub fn eject(project: &Project, path: &str) {
    unpack(project, &format!("scripts/{path}"));
    project.write(&format!(".wf/{path}"), project.read(format!("../old/scripts/{path}")));
    project.wf(&["trust"]).code(0);
}

/// Asserts that each of these phases has one commit and that the run left nothing behind but `status`.
#[track_caller]
pub fn assert_landed(project: &Project, ids: &[&str], status: &str) {
    let mut committed = project.committed_phases();
    committed.retain(|id| id.starts_with(|first: char| first.is_ascii_digit()));
    committed.sort();
    assert_eq!(committed, ids);
    for id in ids {
        project.sh(&format!("git show main:work-{id}.txt | grep -q whole"));
    }
    assert_eq!(project.sh("git status --short -- . ':!.wf'"), status);
    assert_eq!(project.sh("git worktree list | wc -l"), "1");
    assert_eq!(
        project.sh("git symbolic-ref HEAD; git branch --format='%(refname)'"),
        ["refs/heads/main"; 2].join("\n")
    );
    for id in ids {
        assert_eq!(project.sh(&format!("git for-each-ref 'refs/wf/*/{id}'")), "", "phase {id} is still parked");
    }
}
