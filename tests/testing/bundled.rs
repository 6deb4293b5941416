//! Runs every Lua test under `tests/lua`, and holds the bundled scripts to their line coverage.

use std::path::Path;

use serde_json::Value;

use crate::common::Project;

/// The loop, the context formula and checkpoints.
const CORE: [&str; 5] =
    ["workflows/build.lua", "lib/wf/build/", "lib/wf/task/", "lib/wf/workspace/", "lib/context.lua"];

#[test]
fn the_lua_tests_pass_and_cover_the_scripts() {
    let path = |name: &str| Path::new(env!("CARGO_MANIFEST_DIR")).join(name).display().to_string();
    let project = Project::without_git();
    project.allow_tool("make");
    project.allow_python();
    let output = project.wf(&["test", &path("tests/lua"), "--scripts", &path("scripts"), "--missed", "--json"]);
    let remarks: Vec<_> = output.stderr.lines().filter(|line| !line.starts_with("ok ")).collect();
    let remarks = remarks.join("\n");
    assert_eq!(output.status, Some(0), "{remarks}");

    let report = output.json();
    for (part, least) in [("", 90.0)].into_iter().chain(CORE.map(|part| (part, 95.0))) {
        let prefix = path(&format!("scripts/{part}"));
        let files = report["coverage"].as_array().unwrap().iter();
        let files = files.filter(|file| file["file"].as_str().unwrap().starts_with(&prefix));
        let sum = |name: &str| files.clone().map(|file| &file[name]).filter_map(Value::as_f64).sum::<f64>();
        let percent = 100.0 * sum("covered") / sum("lines");
        assert!(percent >= least, "{remarks}\n\nthe tests cover {percent:.1}% of scripts/{part}, under {least}%");
    }
}
