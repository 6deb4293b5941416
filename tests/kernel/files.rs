use std::fs::File;
use std::os::unix::process::CommandExt;
use std::time::{Duration, UNIX_EPOCH};

use rustix::process::Signal;
use serde_json::json;

use crate::common::{Output, Project};

#[test]
fn nothing_outside_the_project_can_be_reached() {
    let project = Project::new();
    project.write("../secret", "s").sh("ln -s ../secret link; ln -s .. up; ln -s ../new dangling");
    for call in [
        "read('../secret')",
        "read('link')",
        "read('up/secret')",
        "read('absent/../../secret')",
        "read(wf.env('SCRATCH') .. '/secret')",
        "write('dangling', 'x')",
        "write('up/new', 'x')",
        "copy('link', 'stolen')",
        "copy('README', 'dangling')",
        "list('..')",
        "walk('up')",
        "exists('../secret')",
        "remove('../secret')",
    ] {
        project.lua(&format!("wf.fs.{call}")).code(1).says("outside the project").says("flow.lua:2");
    }
    project.lua("wf.fs.remove('.')").code(1).says("will not remove");
    project.lua("wf.fs.remove('link')").code(0);
    assert!(project.exists("../secret") && !project.exists("../new") && !project.exists("link"));
}

#[test]
fn a_write_keeps_the_mode_and_the_link() {
    let project = Project::new();
    project.sh("echo old > real; chmod 750 real; ln -s \"$PWD/real\" link");
    project.lua("wf.fs.write('link', 'new') wf.fs.write('a/b/c', 'deep')").code(0);
    assert_eq!(project.sh("test -L link && cat real a/b/c && ls -l real | cut -c1-10"), "newdeep-rwxr-x---");
    assert_eq!(project.lua("return { wf.fs.walk('a'), wf.fs.list('a') }").result(), json!([["a/b/c"], ["b"]]));
}

#[test]
fn a_path_argument_opens_that_path_and_no_other() {
    let project = Project::new();
    project.write("../data/a", "A").write("../data/b", "B").write("sub/here", "");
    let run = "run = function(args) return { wf.fs.read(args.file), (pcall(wf.fs.read, args.file .. '/../b')) } end";
    project.write("flow.lua", format!("return {{ args = {{ {{ 'file', type = 'path' }} }}, {run} }}"));
    assert_eq!(
        project.sh("cd sub && wf run ../flow.lua ../../data/a --json | grep -o '\"result\":[^]]*]'"),
        r#""result":["A",false]"#
    );
}

#[test]
fn a_file_past_the_limit_or_a_pipe_is_refused() {
    let project = Project::new();
    File::create(project.root.join("big")).unwrap().set_len(1 << 32).unwrap();
    project.lua("wf.fs.read('big')").code(1).says("limit of 32 MiB");
    project.sh("mkfifo pipe");
    project.lua("wf.fs.read('pipe')").code(1).says("not a regular file");
    project.lua("wf.fs.copy('pipe', 'copy')").code(1).says("not a regular file");
}

#[test]
fn the_run_directory_is_private_and_holds_no_environment() {
    let project = Project::new().env("A_SECRET", "inherited-s3cret");
    project.lua("wf.exec({ 'true' }, { env = { TOKEN = 'given' .. '-s3cret' } })").code(0);
    assert_eq!(project.sh(&format!("ls -ld {} | cut -c1-10", project.run_dir().display())), "drwx------");
    assert_eq!(project.sh("grep -rl s3cret \"$WF_HOME\" || true"), "");
}

#[test]
fn a_copy_has_the_content_mode_and_time_of_a_file_of_any_size() {
    let project = Project::new();
    project.sh("echo start > big; chmod 750 big; echo old > taken; chmod 400 taken");
    let source = File::options().write(true).open(project.root.join("big")).unwrap();
    source.set_len(33 << 20).unwrap();
    source.set_modified(UNIX_EPOCH + Duration::new(1_000_000_000, 123_456_789)).unwrap();
    project.lua("wf.fs.copy('big', 'a/b/new') wf.fs.copy('big', 'taken') wf.fs.copy('big', 'big')").code(0);
    let describe = |metadata: std::fs::Metadata| (metadata.len(), metadata.permissions(), metadata.modified().unwrap());
    for copy in ["a/b/new", "taken", "big"] {
        project.sh(&format!("cmp big {copy}"));
        assert_eq!(describe(project.root.join(copy).metadata().unwrap()), describe(source.metadata().unwrap()));
    }
    assert_eq!(project.sh("echo changed > taken; head -1 big"), "start");
}

#[test]
fn the_git_directories_can_be_reached_wherever_they_are() {
    let read_both = "for _, flag in ipairs({ '--git-dir', '--git-common-dir' }) do
          wf.fs.read(wf.text.trim(wf.exec({ 'git', 'rev-parse', flag }).stdout) .. '/HEAD')
        end
        return (pcall(wf.fs.list, '..')) or (pcall(wf.fs.exists, '../main/README'))";
    for layout in [
        "mv .git ../store; ln -s ../store .git",
        "mv .git ../store; echo 'gitdir: ../store' > .git",
        "cd ..; mv project main; git -C main worktree add -q ../project",
    ] {
        let project = Project::new();
        project.sh(layout);
        assert_eq!(project.lua(read_both).code(0).result(), false, "{layout}");
    }
    let project = Project::without_git();
    project.write(".git", "gitdir: ..\n").lua("wf.fs.list('..')").code(1).says("outside the project");
}

/// Runs a shell command that file modes apply to, even if the tests are run by root.
fn bound_by_modes(project: &Project, script: &str) -> Output {
    const DAC_OVERRIDE: libc::c_ulong = 1;
    const DAC_READ_SEARCH: libc::c_ulong = 2;
    let mut command = project.command("sh");
    // SAFETY: `prctl` is a plain system call. It fails for other users, who have nothing to drop.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, DAC_OVERRIDE);
            libc::prctl(libc::PR_CAPBSET_DROP, DAC_READ_SEARCH);
            Ok(())
        });
    }
    command.args(["-c", script]).output().unwrap().into()
}

#[test]
fn a_tree_with_read_only_directories_is_removed_without_following_links() {
    let project = Project::new();
    project.write("cache/a/b/file", "").write("flow.lua", "return { run = function() wf.fs.remove('cache') end }");
    project.sh("mkdir kept; ln -s ../../kept cache/a/link; chmod 0 cache/a/b; chmod 555 cache/a cache kept");
    bound_by_modes(&project, "rm -rf cache").code(1);
    bound_by_modes(&project, "wf run flow.lua").code(0);
    assert!(!project.exists("cache"));
    assert_eq!(project.sh("ls -ld kept | cut -c1-10"), "dr-xr-xr-x");
}

#[test]
fn file_work_does_not_count_as_computing() {
    let project = Project::new();
    File::create(project.root.join("big")).unwrap().set_len(256 << 20).unwrap();
    project.write("../home/.config/wf/config.lua", "return { limits = { compute = 0.5 } }");
    // Past the limit and the watchdog's patience, and then through enough instructions for the hook to look.
    project
        .lua("local began = wf.now() repeat wf.fs.hash('big') until wf.now() > began + 2 for _ = 1, 1e5 do end")
        .code(0);
    project.lua("while true do wf.fs.hash('README') for _ = 1, 1e5 do end end").code(1).says("without waiting");
}

#[test]
fn ctrl_c_does_not_wait_for_file_work() {
    let project = Project::new();
    File::create(project.root.join("endless")).unwrap().set_len(1 << 40).unwrap();
    project.write("flow.lua", "return { run = function() wf.fs.write('begun', 'yes') wf.fs.hash('endless') end }");
    let run = project.start(&["run", "flow.lua"]);
    project.wait_for_notes("project/begun");
    run.signal(Signal::INT);
    run.wait().code(130).says("wf resume");
}
