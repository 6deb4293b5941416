//! What lua-language-server needs in order to know the API, the libraries and the settings.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use super::config::Setting;
use crate::cli::runtime::block_on;
use crate::error::{Error, IoContext, Result, kind};
use crate::runner::Context;
use crate::scripts::{BUNDLED, Scripts, v1};
use crate::store::Project;
use crate::{files, text};

/// Where the definitions go, from the project.
pub const DIRECTORY: &str = ".wf/editor";
pub const LUARC: &str = include_str!("templates/luarc.json");
const NOTICE: &str =
    "# Copies for the editor, which `wf init` replaces and no run reads. To change one, use `wf eject`.";

/// Replaces the definitions with those of this binary.
pub fn write_definitions(context: &Context) -> Result<()> {
    let directory = context.project.root.join(DIRECTORY);
    if directory.exists() && stamp_on_disk(&context.project).is_none() {
        return Err(Error::new(kind::USAGE, format!("{DIRECTORY} is there already, and wf did not write it"))
            .hint("move it away; wf keeps the editor's definitions there"));
    }
    let settings = block_on(Setting::all(&context.host_of(Scripts::bundled()), &[]))?;
    let settings = settings_classes(&settings);
    // A script that cannot be read is reported by whatever next loads it.
    let scripts = Scripts::read(&context.project, None).unwrap_or_else(|_| Scripts::bundled());
    // A library that has been ejected would otherwise be defined twice.
    let own = context.project.root.join(".wf");
    let is_ejected = |key: &str| scripts.at(key).and_then(|it| it.path.as_ref()).is_some_and(|it| it.starts_with(&own));
    let wanted = BUNDLED.iter().filter(|file| !is_ejected(file.name) && !file.name.starts_with(v1::DIRECTORY));
    let libraries = wanted.filter_map(|file| Some((file.name.strip_prefix("lib/")?, file.text)));
    files::remove(&directory)?;
    files::write(&directory.join(".gitignore"), stamp().as_bytes())?;
    for (name, text) in libraries.chain([("types/wf.Settings.lua", &*settings)]) {
        let path = directory.join(name);
        // Read-only, since "go to definition" leads here and an edit would have no effect.
        fs::create_dir_all(path.parent().unwrap_or(&directory))
            .and_then(|()| fs::write(&path, text))
            .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o444)))
            .during("write", &path)?;
    }
    Ok(())
}

pub fn is_stale(project: &Project) -> bool {
    stamp_on_disk(project).is_some_and(|found| found != stamp())
}

/// The directory's `.gitignore`, which also says who wrote it and from which scripts.
fn stamp() -> String {
    format!("{NOTICE}\n# {}\n*\n", text::hash(BUNDLED.iter().map(|file| file.text).collect::<String>()))
}

fn stamp_on_disk(project: &Project) -> Option<String> {
    fs::read_to_string(project.root.join(DIRECTORY).join(".gitignore")).ok().filter(|text| text.starts_with(NOTICE))
}

/// The class `wf.Settings`, which is what a settings file returns.
fn settings_classes(settings: &[Setting]) -> String {
    let mut classes = BTreeMap::<String, BTreeMap<&str, String>>::new();
    for setting in settings {
        let mut class = "wf.Settings".to_owned();
        let (sections, key) = setting.name.rsplit_once('.').unwrap_or(("", &setting.name));
        for section in sections.split_terminator('.') {
            let inner = format!("{class}.{section}");
            classes.entry(class).or_default().insert(section, inner.clone());
            class = inner;
        }
        let fields = classes.entry(class).or_default();
        // A function's signature comes from the library's own class, where there is one.
        if setting.kind != "function" || !has_class(sections) {
            fields.insert(key, format!("{} # By default: {}", lua_type(&setting.kind), setting.brief()));
        }
    }
    let mut text = "---@meta\n".to_owned();
    for (class, fields) in classes {
        let parent = class.strip_prefix("wf.Settings.").filter(|section| has_class(section));
        text +=
            &format!("\n---@class (partial) {class}{}\n", parent.map(|name| format!(": {name}")).unwrap_or_default());
        text.extend(fields.iter().map(|(key, description)| format!("---@field {key}? {description}\n")));
    }
    text
}

fn has_class(name: &str) -> bool {
    let declaration = format!("---@class {name}\n");
    BUNDLED.iter().any(|file| file.text.contains(&declaration))
}

fn lua_type(kind: &Value) -> String {
    match (kind.as_array(), kind.as_str().unwrap_or_default()) {
        (Some(choices), _) => choices.iter().map(Value::to_string).collect::<Vec<_>>().join("|"),
        (_, "template") => "string".to_owned(),
        (_, "count") => "integer".to_owned(),
        (_, "duration") => "number|string".to_owned(),
        (_, "list") => "string[]".to_owned(),
        (_, "custom") => "any".to_owned(),
        (_, name) => name.to_owned(),
    }
}
