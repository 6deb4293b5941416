//! The Lua half of the kernel, in `prelude/`.

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua};

use crate::scripts::Embedded;

static FILES: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/prelude.rs"));

/// In order: each may use what the earlier ones put in `wf` and `kernel`.
const PARTS: [&str; 13] = [
    "errors",
    "scope",
    "modules",
    "settings",
    "overrides",
    "steps",
    "recorder",
    "exec",
    "meanwhile",
    "mcp",
    "notify",
    "workflow",
    "calls",
];
const TEST_PARTS: [&str; 8] = [
    "test/assertions",
    "test/formats",
    "test/project",
    "test/dialogues",
    "test/tools",
    "test/stand_ins",
    "test/replay",
    "test/cases",
];

/// The parts to run. The sandbox is last, as the others need what it takes away.
pub fn parts(for_tests: bool) -> impl Iterator<Item = &'static str> {
    PARTS.into_iter().chain(TEST_PARTS.into_iter().filter(move |_| for_tests)).chain(["sandbox"])
}

pub fn load(lua: &Lua, part: &str) -> mlua::Result<Function> {
    let file =
        FILES.iter().find(|file| file.name.strip_suffix(".lua") == Some(part)).expect("the build embeds every part");
    lua.load(file.bytecode).set_mode(ChunkMode::Binary).into_function()
}
