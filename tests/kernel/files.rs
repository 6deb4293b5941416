use serde_json::json;

use crate::common::Project;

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
    std::fs::File::create(project.root.join("big")).unwrap().set_len(1 << 32).unwrap();
    project.lua("wf.fs.read('big')").code(1).says("limit of 32 MiB");
    project.sh("mkfifo pipe");
    project.lua("wf.fs.read('pipe')").code(1).says("not a regular file");
}

#[test]
fn the_run_directory_is_private_and_holds_no_environment() {
    let project = Project::new().env("A_SECRET", "inherited-s3cret");
    project.lua("wf.exec({ 'true' }, { env = { TOKEN = 'given' .. '-s3cret' } })").code(0);
    assert_eq!(project.sh(&format!("ls -ld {} | cut -c1-10", project.run_dir().display())), "drwx------");
    assert_eq!(project.sh("grep -rl s3cret \"$WF_HOME\" || true"), "");
}
