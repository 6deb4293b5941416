//! `wf pr` through the real `gh` and `glab`. The servers are stand-ins; its decisions are tested in `tests/lua/branches`.

use std::os::unix::fs::symlink;
use std::process::Child;

use crate::common::{Output, Project, WORKER, pinned_tool};
use serde_json::{Value, json};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const PLAN: &str =
    "# --Greet \"them\" $(all)\n\n### Phase 1: Part\n\n- [ ] Do it\n\n**Verify**: `test -f phase-1.txt`\n";
const FIXER: &str = r#"cat > "$SCRATCH/prompt"; touch fixed"#;

/// Neither command may try to reach anything but the stand-in.
const SETTINGS: [(&str, &str); 7] = [
    ("GH_HOST", "github.localhost"),
    ("GH_TOKEN", "dummy"),
    ("GH_TELEMETRY", "false"),
    ("GH_NO_UPDATE_NOTIFIER", "1"),
    ("GITLAB_TOKEN", "dummy"),
    ("GLAB_CHECK_UPDATE", "false"),
    ("GLAB_SEND_TELEMETRY", "false"),
];

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// A project whose remote is on the stand-in as `program` sees it, and a bare repository as git pushes to it.
fn project_for(program: &str) -> (Project, Server) {
    let project = SETTINGS.iter().fold(Project::with_plan(PLAN), |project, (name, value)| project.env(name, value));
    for name in ["gh", "glab"] {
        symlink(pinned_tool("forges", name), project.scratch.join("bin").join(name)).unwrap();
    }
    project.allow_python();
    let mut python = project.command("python3");
    let server = Server(python.arg(format!("{ROOT}/tests/forges/stand_in.py")).arg(&project.scratch).spawn().unwrap());
    let host = format!("127.0.0.1:{}", project.wait_for_notes("port")[0]);
    let project = project.env("GITLAB_HOST", &format!("http://{host}"));
    let site = if program == "gh" { "github.localhost" } else { &host };
    project.sh(&format!(
        r#"gh config set http_unix_socket "$SCRATCH/socket" && glab config set -g api_protocol http --host {host} &&
        git init -q --bare ../remote.git && git remote add origin http://{site}/o/r.git &&
        git config remote.origin.pushurl "$SCRATCH/remote.git" && git push -q origin main"#
    ));
    (project, server)
}

fn requests(project: &Project) -> Vec<Value> {
    serde_json::from_str(&project.read("../requests.json")).unwrap()
}

fn watch(project: &Project) -> Output {
    project.wf(&["pr", "--watch", "--json", "--agent-cmd", FIXER, "--set", "pr.poll=1", "--set", "pr.grace=0"])
}

fn from_a_plan_to_green(project: &Project) {
    project.build(WORKER, &["--branch", "topic", "--pr"]).code(0).never_warns();
    let opened = &requests(project)[0];
    let expected = json!(["--Greet \"them\" $(all)", true, "topic", "main"]);
    assert_eq!(json!([opened["title"], opened["draft"], opened["branch"], opened["base"]]), expected);
    assert!(opened["body"].as_str().unwrap().contains("| 1: Part | verified |"), "{opened}");

    let result = watch(project).code(0).never_warns().result();
    assert_eq!((&result["ci"], &result["fixes"]), (&json!("passed"), &json!(1)));
    assert_eq!(project.sh("git -C ../remote.git rev-parse topic"), project.sh("git rev-parse topic"));
    assert!(project.read("../prompt").contains("test parse ... FAILED\n"));
    let [updated] = requests(project).try_into().unwrap();
    assert_eq!(updated["body"].as_str().unwrap().matches("| 1: Part | verified |").count(), 1);
    assert!(updated["body"].as_str().unwrap().contains("Mend what CI found"));
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn a_build_opens_a_draft_and_the_watch_mends_what_ci_finds() {
    for program in ["gh", "glab"] {
        let (project, _server) = project_for(program);
        from_a_plan_to_green(&project);
    }
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn a_second_remote_gets_the_request_on_github_and_not_on_gitlab() {
    for (program, url) in [("gh", "http://github.localhost/me/r.git"), ("glab", "$(git remote get-url origin)")] {
        let (project, _server) = project_for(program);
        project.sh(&format!("git remote add upstream $(git remote get-url origin); git remote set-url origin {url}"));
        from_a_plan_to_green(&project);
        assert_eq!(requests(&project)[0]["owner"].as_str(), (program == "gh").then_some("me"));
    }
}

#[test]
#[ignore = "needs the tools of .ci/tools"]
fn a_refused_login_pushes_nothing_and_no_checks_is_not_green() {
    for program in ["gh", "glab"] {
        let (project, _server) = project_for(program);
        project.build(WORKER, &["--branch", "topic"]).code(0);
        project.write("../denied", "").wf(&["pr"]).code(2).says(&format!("run `{program} auth login`"));
        assert_eq!(project.sh("git -C ../remote.git branch --list topic"), "");
        project.sh("mv ../denied ../no-ci");
        assert_eq!(watch(&project).code(1).result()["ci"], "none");
    }
}
