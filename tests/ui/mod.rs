//! What people see: plain output, notification, the TUI and take-over.

mod notify;
mod picture;
mod plain;
mod prompt;
mod takeover;
mod tmux;
mod tui;
mod watch;

use crate::common::Project;

/// A project whose `flow.lua` has `body` as its `run` function.
fn with_flow(body: &str) -> Project {
    let project = Project::new();
    project.write("flow.lua", format!("return {{ run = function()\n{body}\nend }}\n"));
    project
}

/// The latest run's status; empty if there is no run yet.
fn status(project: &Project) -> String {
    let document: serde_json::Value =
        serde_json::from_str(&project.wf(&["status", "--json"]).stdout).unwrap_or_default();
    document["status"].as_str().unwrap_or_default().to_owned()
}

/// Lua that waits until the test creates the file `go` in the project.
const AWAIT_GO: &str = r#"while not wf.fs.exists("go") do wf.sleep(0.02) end"#;
