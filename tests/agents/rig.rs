//! The real agent CLIs, cut off from the network and pointed at a scripted model.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{Output, Project, WF, shared};

/// Makes a module of three ignored tests from a function that takes an agent's name.
macro_rules! for_each_agent {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            crate::agents::rig::for_each_agent!(@ $test: claude codex gemini);
        }
    )+};
    (@ $test:ident: $($agent:ident)+) => {$(
        #[test]
        #[ignore = "needs WF_SHARED"]
        fn $agent() {
            super::$test(stringify!($agent));
        }
    )+};
}
pub(crate) use for_each_agent;

/// Lua that defines `call(fields)`, which calls the agent in `$AGENT` and returns what a test may want of the reply.
pub const CALL: &str = r#"local agent = require("agent")
local function call(fields)
  fields.role = "review"
  local reply = agent.call(agent.choose("review", { agent = wf.env("AGENT"), model = wf.env("MODEL") }), fields)
  return { text = reply.text, error = reply.error, tokens = reply.tokens, context = reply.context, cost = reply.cost }
end"#;

pub struct Rig {
    pub project: Project,
    agent: String,
    /// Holds the CLIs' home and the model's log. Codex objects to a home in the system's temporary directory.
    directory: TempDir,
}

impl Rig {
    /// `rules` are those of a scenario for the scripted model.
    pub fn new(project: Project, agent: &str, rules: &Value) -> Self {
        project.write("../scenario.json", json!({ "rules": rules }).to_string());
        Self { project, agent: agent.to_owned(), directory: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap() }
    }

    /// Runs a shell script in which `$WF` is the binary and `$AGENT` the agent's name.
    /// Each time, the rig writes the configuration of Codex and Gemini afresh.
    pub fn sh(&self, script: &str) -> Output {
        let mut command = Command::new(shared().join("agents/with-agents"));
        command.arg(self.project.scratch.join("scenario.json")).args(["--", "bash", "-c", script]);
        command.current_dir(&self.project.root).stdin(Stdio::null());
        command.env("WF_AGENTS_RUN", self.directory.path()).env("WF_AGENTS_PASS", "WF WF_HOME AGENT SCRATCH");
        command.env("WF", WF).env("WF_HOME", self.project.scratch.join("state")).env("AGENT", &self.agent);
        command.env("SCRATCH", &self.project.scratch).output().unwrap().into()
    }

    /// Builds `plan.md`. `setup` is shell text that stands before the command, and `flags` after it.
    pub fn build(&self, setup: &str, flags: &str) -> Output {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/workflows/build.lua");
        self.sh(&format!(r#"{setup} "$WF" run '{script}' plan.md --agent "$AGENT" --json {flags}"#))
    }

    /// Writes `body`, after [`CALL`], as the workflow `../flow.lua`.
    pub fn write_flow(&self, body: &str) -> &Self {
        self.project.write("../flow.lua", format!("return {{ run = function()\n{CALL}\n{body}\nend }}\n"));
        self
    }

    /// Runs `body` as a workflow and returns its result. `setup` is shell text that stands before the command.
    #[track_caller]
    pub fn lua(&self, setup: &str, body: &str) -> Value {
        self.write_flow(body).sh(&format!(r#"{setup} "$WF" run ../flow.lua --json"#)).code(0).result()
    }

    pub fn request_log(&self) -> PathBuf {
        self.directory.path().join("requests.jsonl")
    }

    /// The requests that a rule of the scenario answered, in order.
    pub fn requests(&self) -> Vec<Value> {
        let log = self.project.read(self.request_log());
        let entries = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        entries.filter(|entry| entry["rule"].is_number()).collect()
    }

    /// Everything that the model was sent in the last request that `rule` answered.
    #[track_caller]
    pub fn sent(&self, rule: usize) -> String {
        self.requests().iter().rfind(|request| request["rule"] == rule).expect("no such request")["body"].to_string()
    }
}
