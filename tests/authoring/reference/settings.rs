//! The pages of settings and prompts. The names and defaults are those that `wf config` prints. Each meaning is the
//! `---` comment above the key where it is declared, or else the text of its `---@field`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::markdown::{cell, with_links};
use super::surface::is_internal;
use crate::authoring::annotations::parse;
use crate::authoring::{lua_files, source};
use crate::common::Project;

pub struct Setting {
    name: String,
    /// As Lua, or nothing if it is unset.
    default: Option<String>,
    /// The lines of its comment.
    meaning: Vec<String>,
    /// Its default is prose, for an agent or a commit.
    is_prompt: bool,
}

static SCRIPTS: LazyLock<Vec<String>> =
    LazyLock::new(|| ["scripts", "src/lua/prelude"].into_iter().flat_map(lua_files).map(source).collect());

pub static SETTINGS: LazyLock<Vec<Setting>> = LazyLock::new(|| {
    let project = Project::new();
    let table = project.wf(&["config"]).code(0).stdout;
    let mut settings = Vec::<Setting>::new();
    for row in project.wf(&["config", "--json"]).code(0).json().as_array().unwrap() {
        let (name, value) = (row["name"].as_str().unwrap(), &row["value"]);
        let default = (!value.is_null()).then(|| duration(&table, name, value).unwrap_or_else(|| lua(value)));
        if let Some(meaning) = meaning(name) {
            let is_prompt = value.as_str().is_some_and(|text| text.contains(' '));
            settings.push(Setting { name: name.to_owned(), default, meaning, is_prompt });
        } else {
            add_to_map(&mut settings, name, default);
        }
    }
    settings.retain(|setting| !is_internal(&setting.meaning[0]));
    settings
});

/// A key of a map, such as `agent.roles.fix.name`, has no comment of its own: the map is listed, with its defaults.
fn add_to_map(settings: &mut Vec<Setting>, name: &str, default: Option<String>) {
    let undescribed = || panic!("say what `{name}` means, in a `---` comment above the line that declares it");
    let Some((map, key)) = name.match_indices('.').nth(1).map(|(at, _)| (&name[..at], &name[at + 1..])) else {
        return undescribed();
    };
    if settings.last().is_none_or(|last| last.name != map) {
        let Some(meaning) = meaning(map) else { return undescribed() };
        settings.push(Setting { name: map.to_owned(), default: None, meaning, is_prompt: false });
    }
    if let Some(default) = default {
        let so_far = &mut settings.last_mut().unwrap().default;
        let start = so_far.as_ref().map_or("{".to_owned(), |text| format!("{},", text.strip_suffix(" }").unwrap()));
        *so_far = Some(format!("{start} {key} = {default} }}"));
    }
}

/// A number that the table of `wf config` shows with a unit, such as `30m`.
fn duration(table: &str, name: &str, value: &Value) -> Option<String> {
    let shown =
        table.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.strip_suffix("default"))?.trim();
    (value.is_number() && shown.parse::<f64>().is_err()).then(|| format!("{shown:?}"))
}

fn lua(value: &Value) -> String {
    match value {
        Value::Array(items) if items.is_empty() => "{}".to_owned(),
        Value::Array(items) => format!("{{ {} }}", items.iter().map(lua).collect::<Vec<_>>().join(", ")),
        Value::String(text) if text == "(function)" => "function".to_owned(),
        other => other.to_string(),
    }
}

/// The comment on a setting or a whole section.
fn meaning(name: &str) -> Option<Vec<String>> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?m)^.*wf\.settings\(\s*"(\w+)""#).unwrap());
    let (section, key) = name.split_once('.').unwrap_or((name, ""));
    let (script, found) = SCRIPTS.iter().find_map(|script| {
        Some((script, DECLARATION.captures_iter(script).find(|found| &found[1] == section)?.get_match()))
    })?;
    if key.is_empty() {
        return comment_at_end(&script[..found.start()]);
    }
    // The key is in the declaration, or in a table above the file's first.
    let end = DECLARATION.find_at(script, found.end()).map_or(script.len(), |next| next.start());
    let text = [&script[found.start()..end], &script[..DECLARATION.find(script)?.start()]].concat();
    let key = regex::escape(key);
    let line = Regex::new(&format!(r#"(?m)^ *(function )?(\w+\.)?({key}|\["{key}"\])( =|\()"#)).unwrap();
    let above = line.find_iter(&text).find_map(|found| comment_at_end(&text[..found.start()]));
    above.or_else(|| {
        let items = parse(&text).into_iter();
        let field = items.flat_map(|item| item.members).find(|field| field.name == key && !field.text.is_empty())?;
        Some(vec![field.text])
    })
}

/// The `---` comment with which `text` ends, without its annotations.
fn comment_at_end(text: &str) -> Option<Vec<String>> {
    let comment = text.lines().rev().map_while(|line| line.trim_start().strip_prefix("---"));
    let mut lines: Vec<_> = comment.filter(|line| !line.starts_with('@')).map(str::to_owned).collect();
    lines.reverse();
    (!lines.is_empty()).then_some(lines)
}

/// The options that override a setting, such as `--jobs`.
fn options(name: &str) -> BTreeSet<&'static str> {
    static OPTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\{\s*"(--[\w-]+)""#).unwrap());
    let mark = format!("setting = \"{name}\"");
    let before_each = SCRIPTS.iter().flat_map(|script| script.match_indices(&mark).map(|(at, _)| &script[..at]));
    before_each.filter_map(|before| Some(OPTION.captures_iter(before).last()?.get(1)?.as_str())).collect()
}

/// The sections in order, each with its settings.
pub fn sections() -> impl Iterator<Item = (&'static str, &'static [Setting])> {
    let section = |setting: &'static Setting| setting.name.split('.').next().unwrap();
    let same = |a: &Setting, b: &Setting| a.name.split('.').next() == b.name.split('.').next();
    SETTINGS.chunk_by(same).map(move |settings| (section(&settings[0]), settings))
}

fn about(section: &str) -> String {
    let undescribed = || panic!("say what `{section}` is for, in a `---` comment above its `wf.settings`");
    meaning(section).unwrap_or_else(undescribed).join("\n")
}

pub fn settings_page() -> String {
    let mut text = String::new();
    for (section, settings) in sections() {
        text += &format!("\n## `{section}`\n\n");
        if settings[0].name != section {
            text += &format!("{}\n\n", about(section));
        }
        if settings.iter().all(|setting| setting.is_prompt) {
            text += "They are listed in [Prompts](prompts.md).\n";
        } else {
            text += "| Setting | Default | Meaning |\n|---|---|---|\n";
            text.extend(settings.iter().map(row));
        }
    }
    with_links(&text)
}

fn row(setting: &Setting) -> String {
    let name = &setting.name;
    let default = match &setting.default {
        _ if setting.is_prompt => format!("[see Prompts](prompts.md#{})", name.replace('.', "")),
        Some(default) if default == "function" => format!("[a function](hooks.md#{})", name.replace('.', "")),
        Some(default) => format!("`{default}`"),
        None => "unset".to_owned(),
    };
    let prose = setting.meaning.iter().take_while(|line| !line.starts_with(" - "));
    let mut sentences: Vec<_> = prose.cloned().collect();
    sentences.extend(options(name).into_iter().map(|option| format!("Option: `{option}`.")));
    format!("| `{name}` | {} | {} |\n", cell(&default), cell(&sentences.join(" ")))
}

pub fn prompts_page() -> String {
    let mut text = String::new();
    // The build's own prompts are what most readers come for.
    let mut sections = Vec::from_iter(sections());
    sections.sort_by_key(|(section, _)| *section != "prompts");
    for (section, settings) in sections {
        let prompts: Vec<_> = settings.iter().filter(|setting| setting.is_prompt).collect();
        if !prompts.is_empty() {
            text += &format!("\n## `{section}`\n\n{}\n", about(section));
        }
        for prompt in prompts {
            let (prose, variables) =
                prompt.meaning.split_at(prompt.meaning.iter().take_while(|line| !line.starts_with(' ')).count());
            let variables: String = variables.iter().map(|line| format!("{}\n", &line[1..])).collect();
            let variables = if variables.is_empty() { "It has no variables.\n" } else { &variables };
            text += &format!("\n### `{}`\n\n{}\n\n{variables}", prompt.name, prose.join("\n"));
        }
    }
    with_links(&text)
}

/// `wf` answers a template that has an unknown variable with a list of the real ones.
#[test]
fn the_variables_that_are_listed_for_a_prompt_are_those_that_it_may_use() {
    let project = Project::new();
    let name = Regex::new(r"`(\w+)`").unwrap();
    for prompt in SETTINGS.iter().filter(|setting| setting.is_prompt) {
        let output = project.wf(&["config", &prompt.name, "--set", &format!("{}={{{{ zzzzzz }}}}", prompt.name)]);
        let real = output.stderr.split_once("the valid names are ").map_or("", |(_, names)| names.trim());
        let heads = prompt.meaning.iter().filter_map(|line| line.strip_prefix(" - ")?.split(':').next());
        let listed: BTreeSet<_> =
            heads.flat_map(|head| name.captures_iter(head)).map(|found| found[1].to_owned()).collect();
        assert_eq!(Vec::from_iter(listed).join(", "), real, "the variables in the comment on `{}`", prompt.name);
    }
}
