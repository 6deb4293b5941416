//! Generates docs/api.md. What it lists is the stable API.

use crate::annotations::{Item, Kind, parse};
use crate::{lua_files, repository, source};

const PAGE: &str = "docs/api.md";
const INTRODUCTION: &str = "# API reference

<!-- Generated from scripts/lib by `WF_UPDATE=1 cargo test --test authoring reference`. -->

All that is listed here is stable. A type that ends in `?` may be nil. An unknown option is an error.
[Scripting](scripting.md) explains how the parts fit together.
";

/// Each public library, with its public functions and types. `Class(a,b)` has only those fields in public.
const LIBRARIES: [(&str, &str); 5] = [
    (
        "agent",
        "args choose call Agent(name,model) Conversation(id) \
         Call(role,prompt,system,conversation,read_only,max_turns,tools,args,patient,cwd,env,timeout,task) \
         Reply(text,error,conversation_id,context,tokens,cost,log) Error ErrorKind",
    ),
    ("checks", "detect run explain Options(cwd,env) Result"),
    ("git", "run try split status changed Options Status"),
    ("list", "map filter find pluck concat set keys show"),
    (
        "plan",
        "read Plan(path,dialect,phases,by_id,checks) Phase(id,title,path,line,body,status,depends_on,tasks,checks)",
    ),
];

fn library(module: &str, public: &str) -> Vec<Item> {
    let mut items = Vec::new();
    for path in lua_files("scripts/lib") {
        let is_entry = path.ends_with(format!("lib/{module}.lua")) || path.ends_with(format!("lib/{module}/init.lua"));
        let text = source(path);
        let table = format!("{}.", text.lines().last().unwrap_or_default().trim_start_matches("return "));
        for mut item in parse(&text) {
            if let Some(name) = item.name.strip_prefix(&table).filter(|_| is_entry) {
                item.name = format!("{module}.{name}");
            }
            items.extend((is_entry || matches!(item.kind, Kind::Class | Kind::Alias)).then_some(item));
        }
    }
    let pick = |entry: &str| {
        let mut words = entry.split_terminator(['(', ',', ')']);
        let name = format!("{module}.{}", words.next().unwrap());
        let at =
            items.iter().position(|item| item.name == name).unwrap_or_else(|| panic!("{name} is public, but gone"));
        let (mut item, fields) = (items.remove(at), Vec::from_iter(words));
        if !fields.is_empty() {
            item.members.retain(|field| fields.contains(&field.name.as_str()));
            assert_eq!(item.members.len(), fields.len(), "a public field of {name} is gone");
        }
        item
    };
    public.split_whitespace().map(pick).collect()
}

fn is_internal(text: &str) -> bool {
    text.starts_with("Internal.")
}

fn describe(item: &Item) -> String {
    let mut paragraphs = vec![format!("### `{}`", item.name)];
    let types = item.types.join(", ");
    let mut members = Vec::from_iter(&item.members);
    members.retain(|member| !is_internal(&member.text));
    match item.kind {
        Kind::Function => {
            let parameters: Vec<_> = members.iter().map(|one| format!("{}: {}", one.name, one.type_)).collect();
            let returns = if types.is_empty() { types } else { format!(" -> {types}") };
            paragraphs.push(format!("```text\n{}({}){returns}\n```", item.name, parameters.join(", ")));
            members.retain(|parameter| !parameter.text.is_empty());
        }
        _ if types.is_empty() => {}
        Kind::Class => paragraphs.push(format!("Extends `{types}`.")),
        Kind::Alias | Kind::Value => paragraphs.push(format!("`{types}`")),
    }
    paragraphs.push(item.text.join("\n"));
    if item.kind == Kind::Class && !members.is_empty() {
        let cell = |text: &str| text.replace('|', "\\|");
        let rows =
            members.iter().map(|one| format!("\n| `{}` | `{}` | {} |", one.name, cell(&one.type_), cell(&one.text)));
        paragraphs.push(format!("| Field | Type | |\n|---|---|---|{}", rows.collect::<String>()));
    } else {
        let line = |one: &&crate::annotations::Member| {
            let name = if one.name.is_empty() { &one.type_ } else { &one.name };
            format!("- `{name}`{}{}", if one.text.is_empty() { "" } else { ": " }, one.text)
        };
        paragraphs.push(members.iter().map(line).collect::<Vec<_>>().join("\n"));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    if paragraphs.len() == 1 { String::new() } else { format!("\n{}\n", paragraphs.join("\n\n")) }
}

fn generate() -> String {
    // The main file first, and then the rest by name.
    let mut files = lua_files("scripts/lib/types");
    files.sort_by_key(|path| !path.ends_with("wf.lua"));
    let definitions = files.into_iter().flat_map(|path| parse(&source(path)));
    let definitions = definitions.filter(|item| !item.text.first().is_some_and(|text| is_internal(text)));
    let (kernel, test): (Vec<_>, Vec<_>) = definitions.partition(|item| item.name.starts_with("wf"));
    let mut sections = vec![("The global `wf`".to_owned(), kernel)];
    sections.extend(LIBRARIES.map(|(name, public)| (format!("`require(\"{name}\")`"), library(name, public))));
    sections.push(("`require(\"test\")`".to_owned(), test));

    let (mut index, mut body) = ("\n| Part | Functions |\n|---|---|\n".to_owned(), String::new());
    for (title, items) in &sections {
        let link = |item: &Item| format!("[`{}`](#{})", item.name, item.name.replace('.', "").to_lowercase());
        let links: Vec<_> = items.iter().filter(|item| item.kind == Kind::Function).map(link).collect();
        index += &format!("| {title} | {} |\n", links.join(" "));
        // Functions come before types, so that `agent.call` and not `agent.Call` has the plain anchor.
        let (types, values): (Vec<_>, Vec<_>) =
            items.iter().partition(|item| matches!(item.kind, Kind::Class | Kind::Alias));
        body += &format!("\n## {title}\n");
        body.extend(values.into_iter().chain(types).map(describe));
    }
    format!("{INTRODUCTION}{index}{body}")
}

#[test]
fn the_reference_is_current() {
    let generated = generate();
    if std::env::var_os("WF_UPDATE").is_some() {
        std::fs::write(repository().join(PAGE), &generated).unwrap();
    }
    assert!(
        source(PAGE) == generated,
        "{PAGE} is out of date: run `WF_UPDATE=1 cargo test --test authoring reference`"
    );
}
