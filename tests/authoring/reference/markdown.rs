//! Writes annotated functions and types as Markdown.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::surface::{PAGES, Page};
use crate::authoring::annotations::{Item, Kind, Member};

static TYPE_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[a-z]+\.[A-Z]\w*").unwrap());

/// Where each public name is described, such as `agent.md#agentcall`.
pub static ADDRESSES: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let mut addresses = HashMap::new();
    for page in &PAGES {
        let mut uses = HashMap::<String, usize>::new();
        for item in page.parts.iter().flat_map(|part| part.items()) {
            let anchor = item.name.replace('.', "").to_lowercase();
            let earlier = uses.entry(anchor.clone()).or_default();
            let suffix = if *earlier == 0 { String::new() } else { format!("-{earlier}") };
            *earlier += 1;
            addresses.insert(item.name, format!("{}#{anchor}{suffix}", page.file));
        }
    }
    addresses
});

/// The named types that an item's parameters, results and fields have.
pub fn types_in(item: &Item) -> Vec<&str> {
    let own = item.types.iter().filter(|_| item.kind != Kind::Class);
    let mut names = Vec::new();
    for found in item.members.iter().map(|member| &member.type_).chain(own).flat_map(|text| TYPE_NAME.find_iter(text)) {
        if found.as_str() != item.name && !names.contains(&found.as_str()) {
            names.push(found.as_str());
        }
    }
    names
}

/// Makes a link of each `docs/PAGE.md` that a comment names.
pub fn with_links(text: &str) -> String {
    static PAGE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"docs/([\w-]+\.md)").unwrap());
    PAGE.replace_all(text, "[$1](../$1)").into_owned()
}

pub fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

/// A link to a public name, from a page in `folder`; or the name alone, if it is not public.
pub fn link(name: &str, folder: &str) -> String {
    ADDRESSES.get(name).map_or_else(|| format!("`{name}`"), |address| format!("[`{name}`]({folder}{address})"))
}

pub fn page(page: &Page) -> String {
    let mut text = String::new();
    for part in page.parts {
        text += &format!("\n## {}\n", part.heading());
        text.extend(part.items().iter().filter_map(describe));
    }
    text.replace(&format!("]({}#", page.file), "](#")
}

fn describe(item: &Item) -> Option<String> {
    let types = item.types.join(", ");
    let mut paragraphs = vec![format!("### `{}`", item.name)];
    match item.kind {
        Kind::Function => {
            let parameters: Vec<_> = item.members.iter().map(|one| format!("{}: {}", one.name, one.type_)).collect();
            let results = if types.is_empty() { String::new() } else { format!(" -> {types}") };
            paragraphs.push(format!("`{}({}){results}`", item.name, parameters.join(", ")));
        }
        Kind::Alias | Kind::Value if !types.is_empty() => paragraphs.push(format!("`{types}`")),
        _ => {}
    }
    paragraphs.push(item.text.join("\n"));
    if item.kind == Kind::Class && ADDRESSES.contains_key(&types) {
        paragraphs.push(format!("It also has the fields of {}.", link(&types, "")));
    }
    paragraphs.push(if item.kind == Kind::Class { table(&item.members) } else { list(&item.members) });
    let links: Vec<_> = types_in(item).into_iter().map(|name| link(name, "")).collect();
    if !links.is_empty() {
        paragraphs.push(format!("See {}.", links.join(", ")));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    (paragraphs.len() > 1).then(|| with_links(&format!("\n{}\n", paragraphs.join("\n\n"))))
}

fn table(fields: &[Member]) -> String {
    let row = |field: &Member| format!("\n| `{}` | `{}` | {} |", field.name, cell(&field.type_), cell(&field.text));
    let rows: String = fields.iter().map(row).collect();
    if rows.is_empty() { rows } else { format!("| Field | Type | Meaning |\n|---|---|---|{rows}") }
}

/// The parameters that have a description, or the variants of an alias.
fn list(members: &[Member]) -> String {
    let line = |one: &Member| format!("- `{}`: {}", if one.name.is_empty() { &one.type_ } else { &one.name }, one.text);
    members.iter().filter(|one| !one.text.is_empty()).map(line).collect::<Vec<_>>().join("\n")
}
