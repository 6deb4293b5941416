//! A scratch project for the real binary to work in, cut off from the user's home, state and agent CLIs.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const WF: &str = env!("CARGO_BIN_EXE_wf");

/// All that is on a test's PATH, besides `wf` and what the test puts there.
const TOOLS: &str = "awk basename bash cat chmod cmp cp cut date diff dirname echo env false find git grep head kill ln ls \
    mkdir mkfifo mktemp mv nohup printf ps rm sed seq setsid sh sleep sort tail tar tee test touch tr true uniq wc xargs yes";

/// An agent that does each phase by writing a file, and notes every call in `$SCRATCH/calls`.
pub const WORKER: &str = r#"echo "$WF_PHASE" >> "$SCRATCH/calls"; echo "$WF_PHASE" > "phase-$WF_PHASE.txt""#;

/// Defines `say TEXT` and `fail JSON_FIELDS`, each of which prints Claude Code's events and exits. `$id` is the
/// conversation and `$turn` counts its calls; a body may set `context` and `cost` (the conversation's total).
const FAKE_CLAUDE: &str = r#"
id=; previous=
for word; do [ "$previous" = --resume ] && id=$word; previous=$word; done
[ -n "$id" ] || id=conversation-$$
echo "$id" >> "$SCRATCH/conversations"; echo "$*" >> "$SCRATCH/argv"
turn=$(grep -cx -- "$id" "$SCRATCH/conversations"); context=1000; cost=0
case "$*" in
  *--input-format*) IFS= read -r line; line=${line#*'"content":"'}; line=${line%'","role"'*}
    prompt=$(printf %b "$(printf %s "$line" | sed 's/\\"/"/g')");;
  *) prompt=$(cat);;
esac
printf '%s\n\0' "$prompt" >> "$SCRATCH/prompts"
begin() { echo '{"type":"system","subtype":"init","session_id":"'$id'"}'; }
result() {
  echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"make it"}}],"usage":{"input_tokens":'$context'}}}'
  echo '{"type":"result","subtype":"success","is_error":false,"result":"'"$1"'","total_cost_usd":'$cost',"usage":{"input_tokens":100}}'
}
say() { begin; result "$1"; exit; }
fail() { begin; echo '{"type":"result","subtype":"success","is_error":true,"result":"It failed.",'"$1"'}'; exit "${2:-1}"; }
done='Did it. <phase-status>done</phase-status>'
"#;

pub struct Project {
    /// Holds the project, and beside it the home, the state and the test's own notes.
    pub scratch: PathBuf,
    pub root: PathBuf,
    env: Vec<(String, String)>,
    _directory: TempDir,
}

impl Project {
    pub fn without_git() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let scratch = directory.path().canonicalize().unwrap();
        for name in ["project", "home", "bin", "tmp"] {
            fs::create_dir(scratch.join(name)).unwrap();
        }
        let identity =
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\ntemplateDir =\n";
        fs::write(scratch.join("home/.gitconfig"), identity).unwrap();
        let project = Self { root: scratch.join("project"), scratch, env: Vec::new(), _directory: directory };
        symlink(WF, project.scratch.join("bin/wf")).unwrap();
        TOOLS.split_whitespace().for_each(|tool| project.allow_tool(tool));
        project
    }

    /// A git repository with one commit.
    pub fn new() -> Self {
        let project = Self::without_git();
        project.write("README", "A project.\n");
        project.sh("git init -q && git add -A && git commit -qm start");
        project
    }

    /// A repository with `text` committed as `plan.md`.
    pub fn with_plan(text: &str) -> Self {
        let project = Self::without_git();
        project.write("README", "A project.\n").write("plan.md", text);
        project.sh("git init -q && git add -A && git commit -qm start");
        project
    }

    pub fn allow_tool(&self, name: &str) {
        if let Ok(path) = which::which(name) {
            symlink(path, self.scratch.join("bin").join(name)).unwrap();
        }
    }

    /// The interpreter itself: what is on PATH may be a version manager's shim, which needs the real home.
    pub fn allow_python(&self) {
        let asked = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
        let path = String::from_utf8(asked.expect("the tests need python3").stdout).unwrap();
        symlink(path.trim_end(), self.scratch.join("bin/python3")).unwrap();
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// `path` starts from the project, so `../name` is in the scratch directory.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.root.join(path);
        fs::read_to_string(&path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    /// The lines of a file in the scratch directory; none if it is absent.
    pub fn notes(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.scratch.join(name)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    pub fn executable(&self, path: &str, body: &str) -> &Self {
        // Written by a child: a file that this process had open while another test forked could not be run.
        let text = format!("#!/usr/bin/env bash\n{body}\n");
        self.write(path, "");
        self.command("sh")
            .args(["-c", r#"printf %s "$1" > "$0.new" && mv "$0.new" "$0""#, path, &text])
            .status()
            .unwrap();
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Puts a `claude` on PATH that runs `body`; see [`FAKE_CLAUDE`].
    pub fn fake_claude(&self, body: &str) -> &Self {
        self.executable("../bin/claude", &format!("{FAKE_CLAUDE}\n{body}"))
    }

    pub fn commit(&self) -> &Self {
        self.sh("git add -A && git commit -qm more");
        self
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.scratch.join("bin").join(program));
        command.current_dir(&self.root).env_clear().stdin(Stdio::null());
        for (name, path) in [("PATH", "bin"), ("HOME", "home"), ("WF_HOME", "state"), ("TMPDIR", "tmp")] {
            command.env(name, self.scratch.join(path));
        }
        command.env("SCRATCH", &self.scratch).env("GIT_CONFIG_NOSYSTEM", "1").env("TZ", "UTC").envs(self.env.clone());
        command
    }

    /// The trimmed output of a shell command, which must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        Output::from(self.command("bash").args(["-c", script]).output().unwrap()).code(0).stdout.trim().to_owned()
    }

    pub fn wf(&self, args: &[&str]) -> Output {
        self.command("wf").args(args).output().unwrap().into()
    }

    /// `wf build plan.md --json --agent-cmd AGENT ARGS`.
    pub fn build(&self, agent: &str, args: &[&str]) -> Output {
        self.wf(&[&["build", "plan.md", "--json", "--agent-cmd", agent], args].concat())
    }

    /// Runs `body` as the `run` function of a workflow, with `--json`. The body starts on line 2 of `flow.lua`.
    pub fn lua(&self, body: &str) -> Output {
        self.write("flow.lua", format!("return {{ run = function(args)\n{body}\nend }}\n"));
        self.wf(&["run", "flow.lua", "--json"])
    }

    /// Runs `wf`, killing it at its `point`th crash point: they lie around journal records, commands and writes.
    /// False if it ended before that.
    pub fn crash_at(&self, point: usize, args: &[&str]) -> bool {
        self.command("wf").args(args).env("WF_CRASH_POINT", point.to_string()).output().unwrap().status.code().is_none()
    }

    /// Resumes the latest run, or types `args` again if it was killed before it had recorded them.
    pub fn carry_on(&self, args: &[&str]) -> Output {
        let resumed = self.wf(&["resume", "--json"]);
        let never_began = resumed.stderr.contains("there are no runs") || resumed.stderr.contains("before it began");
        if never_began { self.wf(args) } else { resumed }
    }

    /// Starts `wf` in the background.
    pub fn start(&self, args: &[&str]) -> Running {
        Running(Some(self.command("wf").args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    pub fn run_dir(&self) -> PathBuf {
        self.wf(&["status", "--json"]).code(0).json()["dir"].as_str().unwrap().into()
    }

    /// The entries of `errors.jsonl`, or of another log beside it.
    pub fn error_log(&self, name: &str) -> Vec<Value> {
        let text = fs::read_to_string(self.run_dir().join("../..").join(name)).unwrap_or_default();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The `Wf-Phase` trailer of each commit that has one, oldest first.
    pub fn committed_phases(&self) -> Vec<String> {
        let log = self.sh("git log --reverse --format='%(trailers:key=Wf-Phase,valueonly)'");
        log.split_whitespace().map(str::to_owned).collect()
    }

    /// Waits until a file in the scratch directory has a line, and returns its lines.
    #[track_caller]
    pub fn wait_for_notes(&self, name: &str) -> Vec<String> {
        wait_until(name, || !self.notes(name).is_empty());
        self.notes(name)
    }
}

/// A background `wf`, killed if the test ends first.
pub struct Running(Option<Child>);

impl Running {
    pub fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(self.0.as_ref().unwrap()), signal).unwrap();
    }

    pub fn close_stdout(&mut self) {
        self.0.as_mut().unwrap().stdout = None;
    }

    pub fn wait(mut self) -> Output {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

pub struct Output {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Output {
    #[track_caller]
    pub fn code(self, expected: i32) -> Self {
        assert_eq!(self.status, Some(expected), "{}", self.text());
        self
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }

    /// What a person would read: with `--json`, only standard error.
    fn prose(&self) -> String {
        if self.stdout.starts_with('{') { self.stderr.clone() } else { self.text() }
    }

    #[track_caller]
    pub fn says(self, expected: &str) -> Self {
        assert!(self.prose().contains(expected), "expected {expected:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(self, unexpected: &str) -> Self {
        assert!(!self.prose().contains(unexpected), "did not expect {unexpected:?} in:\n{}", self.text());
        self
    }

    /// Apart from the warning that a project has no check, which most scratch projects earn.
    #[track_caller]
    pub fn never_warns(self) -> Self {
        let prose = self.prose().replace("warning: no project check was found", "");
        assert!(!prose.contains("warning"), "did not expect a warning in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause} in:\n{}", self.text()))
    }

    #[track_caller]
    pub fn result(&self) -> Value {
        self.json()["result"].take()
    }

    #[track_caller]
    pub fn reason(self, expected: &str) -> Self {
        assert_eq!(self.json()["reason"], expected, "{}", self.text());
        self
    }

    /// Each phase of a build as `ID:OUTCOME:ATTEMPTS`, joined by spaces.
    #[track_caller]
    pub fn phases(&self) -> String {
        let result = self.result();
        let describe = |phase: &Value| {
            format!("{}:{}:{}", phase["id"].as_str().unwrap(), phase["outcome"].as_str().unwrap(), phase["attempts"])
        };
        result["phases"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(" ")
    }
}

/// A phase with one task. `lines` stand under its heading.
pub fn phase(id: impl std::fmt::Display, lines: &str) -> String {
    format!("### Phase {id}: Part {id} [NOT STARTED]\n{lines}\n\n- [ ] Write part {id}\n\n")
}

/// A plan with a status line and these phases.
pub fn plan_of(phases: impl IntoIterator<Item = String>) -> String {
    format!("# Plan\n\n- **Status**: [NOT STARTED]\n\n{}", phases.into_iter().collect::<String>())
}

/// A plan of `count` phases, each after the one before.
pub fn plan(count: usize) -> String {
    plan_of((1..=count).map(|id| phase(id, "")))
}

/// `1` to `count`, as [`Project::committed_phases`] and [`Project::notes`] give them.
pub fn ids(count: usize) -> Vec<String> {
    (1..=count).map(|id| id.to_string()).collect()
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(90), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
}

/// A program of one of the pinned sets that `.ci/tools` installs.
pub fn pinned_tool(set: &str, name: &str) -> PathBuf {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/tools");
    let directories = Output::from(Command::new("bash").args([script, set]).output().unwrap()).code(0).stdout;
    which::which_in(name, Some(directories.trim()), "/").unwrap()
}

/// The public test data, for the `#[ignore]`d tests that `.ci/run` runs when it has that data.
pub fn shared() -> PathBuf {
    std::env::var_os("WF_SHARED").expect("set WF_SHARED to the directory of public test data").into()
}
