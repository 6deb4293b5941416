//! Runs every Lua test under `tests/lua`.

use std::path::Path;

use crate::common::Project;

#[test]
fn the_lua_tests_pass() {
    let path = |name: &str| Path::new(env!("CARGO_MANIFEST_DIR")).join(name).display().to_string();
    Project::without_git().wf(&["test", &path("tests/lua"), "--scripts", &path("scripts"), "--coverage"]).code(0);
}
