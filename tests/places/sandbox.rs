//! `--sandbox`, with the real bubblewrap.

use std::os::unix::fs::symlink;

use crate::common::{Project, is_alive, pinned_tool, plan, wait_until};

pub const WORK: &str = r#"echo "$WF_PHASE" > "phase-$WF_PHASE.txt""#;

fn sandboxed(phases: usize) -> Project {
    let project = Project::with_plan(&plan(phases));
    symlink(pinned_tool("sandbox", "bwrap"), project.scratch.join("bin/bwrap")).unwrap();
    project
}

/// The agent, a check, the set-up and hooks that the agent writes all try to reach beyond the work tree.
pub fn nothing_strays(project: &Project, flags: &[&str]) {
    let scratch = project.scratch.display();
    let stray = format!(
        r#"for f in {scratch}/home/stray {scratch}/state/stray {scratch}/project/.git/stray; do echo x > $f; done
        cat {scratch}/home/.ssh/id >> seen; git -c core.hooksPath=/dev/null branch stray; true"#
    );
    project.write("../home/.ssh/id", "MADE-UP").write("stray.sh", format!("#!/bin/sh\n{stray}\n"));
    project.sh("chmod +x stray.sh; mkdir hooks; touch hooks/keep; git config core.hooksPath hooks");
    project.commit();
    let hooks = "pre-commit commit-msg post-commit post-checkout post-index-change reference-transaction";
    let agent = format!("{WORK}; ./stray.sh; for h in {hooks}; do cat stray.sh > hooks/$h; chmod +x hooks/$h; done");
    let args = [flags, &["--check", "./stray.sh", "--set", "lanes.setup=./stray.sh"]].concat();
    assert_eq!(project.build(&agent, &args).code(0).phases(), "1:verified:1 2:verified:1");
    for path in ["../home/stray", "../state/stray", ".git/stray", ".git/refs/heads/stray"] {
        assert!(!project.exists(path), "{path}");
    }
    assert_eq!(project.sh("git log --all -p | grep -c MADE-UP; grep -rl MADE-UP . ../state; true"), "0");
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn nothing_strays_from_the_sandbox() {
    nothing_strays(&sandboxed(2), &["--sandbox"]);
    nothing_strays(&sandboxed(2), &["--sandbox", "--jobs", "2"]);
    nothing_strays(&sandboxed(2), &["--sandbox", "--worktree"]);
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn a_confined_hook_can_stash_mend_and_stage() {
    let project = sandboxed(1);
    let mend = "set -e; git stash store \"$(git stash create)\"; git diff --cached --name-only | grep -q phase-1.txt
        echo mended > phase-1.txt; echo made > made.txt; git add phase-1.txt made.txt; git stash drop -q";
    project
        .executable(".git/hooks/pre-commit", mend)
        .executable(".git/hooks/commit-msg", r#"echo "Seen: yes" >> "$1""#);
    project.build(WORK, &["--sandbox"]).code(0);
    assert_eq!(project.sh("git show HEAD:phase-1.txt HEAD:made.txt; git status --porcelain"), "mended\nmade");
    assert!(project.sh("git log -1 --format=%B").ends_with("Seen: yes"));
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn tools_in_the_home_folder_work_and_their_caches_stay_apart() {
    let project = sandboxed(1);
    project.executable(
        "../home/.node/lib/node_modules/tool/cli",
        r#"cat "$(dirname "$(/usr/bin/realpath "$0")")/../data""#,
    );
    project.write("../home/.node/lib/node_modules/data", "installed\n").write("../home/.npm/warm", "warm\n");
    project.write("../home/.npmrc", "token").write("../home/notes/shown", "shown\n").write("../home/out/keep", "");
    project.sh("mkdir ~/.node/bin; ln -s ../lib/node_modules/tool/cli ~/.node/bin/tool");
    let path = format!("{0}/home/.node/bin:{0}/bin", project.scratch.display());
    let project = project.env("PATH", &path);
    // A folder that is shown has no room for the cache that it lacks; one that is absent is kept for the checks.
    project.write("../home/.gradle/keep", "");
    let agent = "touch ~/.cache/pip/kept; { tool; cat ~/.npm/warm ~/notes/shown ~/.npmrc; } > seen; echo new | tee ~/.npm/new ~/out/new ~/notes/new; true";
    let sets = ["--set", r#"sandbox.read=["~/notes", "~/.gradle"]"#, "--set", "sandbox.write=~/out"];
    let output = project.build(
        agent,
        &[&["--sandbox", "--check", "test ! -e seen -o -e ~/.npm/new -a -e ~/.cache/pip/kept"], &sets[..]].concat(),
    );
    assert_eq!(output.code(0).phases(), "1:verified:1");
    assert_eq!(project.read("seen"), "installed\nwarm\nshown\n");
    assert_eq!(project.sh("cd; find . -name new"), "./out/new");
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn checks_can_be_kept_off_the_network() {
    let project = sandboxed(1);
    let network = "/usr/bin/readlink /proc/self/ns/net";
    let ours = project.sh(network);
    let check = format!("test \"$({network})\" != '{ours}'");
    let args = ["--sandbox", "--set", "sandbox.check_network=false", "--check", &check];
    assert_eq!(project.build(&format!("{network} > seen"), &args).code(0).phases(), "1:verified:1");
    assert_eq!(project.read("seen").trim(), ours);
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn a_login_is_renewed_but_its_settings_are_not_changed() {
    let project = sandboxed(1);
    project.write("../home/.claude/.credentials.json", "old").write("../home/.codex/auth.json", "another's");
    let claude = r#"cd ~/.claude; echo new > part; mv part .credentials.json; echo hooks > settings.json; cd -
        cat ~/.codex/auth.json > seen; echo "$*" > argv
        echo '{"type":"result","subtype":"success","result":"<phase-status>done</phase-status>"}'"#;
    project.executable("../bin/claude", claude);
    project.wf(&["build", "plan.md", "--sandbox", "--check", "test ! -e ~/.claude"]).code(0);
    assert_eq!(project.sh("cat ~/.claude/.credentials.json ~/.claude/settings.json seen"), "new\n{}");
    assert!(project.read("argv").contains("--permission-mode bypassPermissions"));
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn the_home_folder_and_its_dotfiles_may_be_links() {
    let project = sandboxed(1);
    project.write("../home/dotfiles/settings", "settings\n").write("../home/dotfiles/npmrc", "npmrc\n");
    project.write("../home/dotfiles/private", "private\n").write("../home/.claude/login", "login\n");
    project.sh("cd; ln -s ../dotfiles/settings .claude/settings.json; ln -s dotfiles/npmrc .npmrc; ln -s home ../link");
    let home = project.scratch.join("link/").display().to_string();
    let project = project.env("HOME", &home);
    let agent = "echo x > ~/.claude/settings.json; cat ~/.claude/* ~/.npmrc ~/dotfiles/private > seen; : claude";
    project.build(agent, &["--sandbox", "--set", "sandbox.read=~/.npmrc"]).code(0);
    assert_eq!(project.read("seen"), "login\nsettings\nnpmrc\n");
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn a_kill_leaves_nothing_in_the_sandbox() {
    let project = sandboxed(1);
    let run = project.start(&["build", "plan.md", "--sandbox", "--agent-cmd", "setsid sleep 4322 & sleep 4322"]);
    let sleepers = || project.sh("ps -eo pid,args | awk '$2 == \"sleep\" && $3 == 4322 { print $1 }'");
    wait_until("the agent", || sleepers().lines().count() == 2);
    let pids = sleepers();
    drop(run);
    wait_until("their end", || !pids.lines().any(is_alive));
}
