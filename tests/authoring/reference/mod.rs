//! Generates docs/api.md and docs/api/, and holds them complete. What they list is the stable API.

mod markdown;
mod settings;
mod surface;

use regex::Regex;

use super::annotations::{Item, Kind};
use super::{lua_files, repository, source};
use markdown::ADDRESSES;
use surface::{PAGES, Page, libraries};

const REGENERATE: &str = "WF_UPDATE=1 cargo test reference";

const INDEX: &str =
    "Everything that is listed here is stable: a script that uses it keeps working in later releases. Anything else in
`scripts/lib` is internal. For explanations and examples, start from [Scripting](scripting.md).

In a signature, a type that ends in `?` may be nil, and `->` comes before what is returned. An unknown key in a table of
options is an error.";

const SETTINGS: &str =
    "Every setting of the bundled workflows and libraries. [Settings](../settings.md) says where to put them, and
`wf config` prints the values that are in force.";

const PROMPTS: &str = "Every prompt that a setting can replace, with the variables that it may use. `wf config NAME` prints its text, and
[Change the build](../change-the-build.md#change-a-prompt) has an example. One that has no variables is plain text; the
others are [Jinja](https://docs.rs/minijinja/latest/minijinja/syntax/) templates. A variable that does not apply is unset
or empty, so test it with `{% if NAME %}` before you print it.";

fn public_items() -> Vec<Item> {
    PAGES.iter().flat_map(|page| page.parts).flat_map(|part| part.items()).collect()
}

fn index() -> String {
    let sections = settings::sections().map(|(name, _)| format!("[`{name}`](api/settings.md#{name})"));
    let mut text = "\n| Page | Has |\n|---|---|\n".to_owned();
    text += &format!("| [Settings](api/settings.md) | {} |\n", sections.collect::<Vec<_>>().join(" "));
    text += "| [Prompts](api/prompts.md) | What agents are told, and the variables of each prompt |\n";
    for page in &PAGES {
        let listed = page.parts.iter().flat_map(|part| {
            let items = part.items();
            let has_functions = items.iter().any(|item| item.kind == Kind::Function);
            items.into_iter().filter(move |item| !has_functions || item.kind == Kind::Function)
        });
        let links: Vec<_> = listed.map(|item| markdown::link(&item.name, "api/")).collect();
        text += &format!("| [{}](api/{}) | {} |\n", page.title, page.file, links.join(" "));
    }
    text
}

/// Each page's path and text.
fn generate() -> Vec<(String, String)> {
    let page = |path: &str, title: &str, introduction: &str, body: String| {
        let note = format!("<!-- Generated from the comments in the Lua source by `{REGENERATE}`. -->");
        (format!("docs/{path}"), format!("# {title}\n\n{note}\n\n{introduction}\n{body}"))
    };
    let annotated = |it: &Page| page(&format!("api/{}", it.file), it.title, it.introduction, markdown::page(it));
    let mut pages = vec![
        page("api.md", "API reference", INDEX, index()),
        page("api/settings.md", "All settings", SETTINGS, settings::settings_page()),
        page("api/prompts.md", "Prompts", PROMPTS, settings::prompts_page()),
    ];
    pages.extend(PAGES.iter().map(annotated));
    pages
}

#[test]
fn the_reference_is_current() {
    for (path, text) in generate() {
        if std::env::var_os("WF_UPDATE").is_some() {
            std::fs::write(repository().join(&path), &text).unwrap();
        }
        assert!(source(&path) == text, "{path} is out of date: run `{REGENERATE}`");
    }
}

#[test]
fn every_public_function_and_field_is_described() {
    let mut bare = Vec::new();
    for item in public_items() {
        if item.kind == Kind::Function && item.text.is_empty() {
            bare.push(item.name);
        } else if item.is_type() {
            // A field that is one of a few words explains itself.
            let fields = item.members.iter().filter(|field| field.text.is_empty() && !field.type_.contains("\"|"));
            bare.extend(fields.map(|field| format!("{}: {} {}", item.name, field.name, field.type_)));
        }
    }
    assert_eq!(bare, [""; 0]);
}

#[test]
fn every_type_that_the_reference_names_is_in_it() {
    let items = public_items();
    let missing = items.iter().flat_map(markdown::types_in).filter(|name| !ADDRESSES.contains_key(*name));
    assert_eq!(Vec::from_iter(missing), [""; 0]);
}

/// Internal libraries belong in `lib/wf/`, where they cannot collide with a user's.
#[test]
fn every_library_outside_the_reserved_folder_is_in_the_reference() {
    // These hold definitions, settings alone, or instances of what extensions.md describes.
    let elsewhere = ["wf.", "types.", "prompts", "agents.", "plan.dialects.", "places."];
    for path in lua_files("scripts/lib") {
        let file = path.strip_prefix(repository().join("scripts/lib")).unwrap().to_str().unwrap();
        let module = file.trim_end_matches(".lua").trim_end_matches("/init").replace('/', ".");
        let is_listed = libraries().any(|(name, _)| name == module);
        assert!(is_listed || elsewhere.iter().any(|start| module.starts_with(start)), "{module} is not listed");
    }
}

/// What a workflow's text uses that the reference does not list.
fn internals_in(workflow: &str) -> Vec<String> {
    let is_listed = |name: &str| ADDRESSES.contains_key(name);
    let members = |variable: &str| {
        let pattern = Regex::new(&format!(r#"[^\w."/]{variable}\.(\w+)"#)).unwrap();
        pattern.captures_iter(workflow).map(|found| found[1].to_owned()).collect::<Vec<_>>()
    };
    let mut internals = Vec::new();
    for found in Regex::new(r#"(?:local (\w+) = )?require\b\(?"?([\w.]*)"#).unwrap().captures_iter(workflow) {
        match (found.get(1), libraries().find(|(module, _)| **module == found[2])) {
            (Some(local), Some((_, variable))) => {
                let used = members(local.as_str()).into_iter().map(|member| format!("{variable}.{member}"));
                internals.extend(used.filter(|name| !is_listed(name)));
            }
            _ => internals.push(found[2].to_owned()),
        }
    }
    let of_kernel = members("wf").into_iter().map(|member| format!("wf.{member}"));
    let is_type = |name: &String| name.contains(char::is_uppercase);
    internals.extend(of_kernel.filter(|name| !is_type(name) && !is_listed(name)));
    let build = public_items().into_iter().find(|item| item.name == "build.Build").unwrap();
    let of_build = members("build").into_iter().filter(|field| !is_type(field));
    internals.extend(of_build.filter(|field| build.members.iter().all(|public| public.name != *field)));
    internals
}

#[test]
fn the_bundled_workflows_use_only_what_the_reference_lists() {
    let comments = Regex::new("--.*").unwrap();
    for path in lua_files("scripts/workflows") {
        let text = comments.replace_all(&source(&path), "").into_owned();
        assert_eq!(internals_in(&text), [""; 0], "in {}", path.display());
    }
    let prying = r#"local git = require("git") local scope = require("wf.scope") git.fail(wf.scope(), build.tasks)"#;
    assert_eq!(internals_in(prying), ["git.fail", "wf.scope", "wf.scope", "tasks"]);
}
