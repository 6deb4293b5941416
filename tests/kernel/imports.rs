//! Rules on which module may use which, checked by reading the sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// The text of each module, by its path from the crate's root.
type Sources = BTreeMap<Vec<String>, String>;

fn split(path: &str, separator: &str) -> Vec<String> {
    path.split(separator).map(str::to_owned).collect()
}

fn sources() -> Sources {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |entry: Result<walkdir::DirEntry, walkdir::Error>| {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&root).unwrap().to_str()?.strip_suffix(".rs")?.trim_end_matches("/mod");
        Some((split(name, "/"), std::fs::read_to_string(&path).unwrap()))
    };
    walkdir::WalkDir::new(&root).into_iter().filter_map(read).collect()
}

/// The real sources, with `line` added to `module`.
fn sources_with(module: &str, line: &str) -> Sources {
    let mut sources = sources();
    sources.get_mut(&split(module, "::")).unwrap().insert_str(0, &format!("{line}\n"));
    sources
}

/// Every path in `text`, with `a::{b, c}` spelt out as `a::b` and `a::c`.
fn paths(text: &str) -> Vec<Vec<String>> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut code = Regex::new("//.*").unwrap().replace_all(code, "").into_owned();
    let innermost_group = Regex::new(r"([\w:]+::)\{([^{}]*)\}").unwrap();
    while innermost_group.is_match(&code) {
        let spell_out = |group: &regex::Captures| {
            group[2].split(',').map(|name| format!("{}{}", &group[1], name.trim())).collect::<Vec<_>>().join(",")
        };
        code = innermost_group.replace_all(&code, spell_out).into_owned();
    }
    Regex::new(r"\w+(::[\w*]+)+").unwrap().find_iter(&code).map(|path| split(path.as_str(), "::")).collect()
}

/// What `module` names in this crate, as paths from the crate's root.
fn imports(sources: &Sources, module: &[String]) -> Vec<Vec<String>> {
    let resolve = |path: Vec<String>| {
        let ups = path.iter().take_while(|name| *name == "super").count();
        match path[0].as_str() {
            "crate" => Some(path[1..].to_vec()),
            "self" => Some([module, &path[1..]].concat()),
            "super" => Some([&module[..module.len() - ups], &path[ups..]].concat()),
            _ => sources.contains_key(&[module, &path[..1]].concat()).then(|| [module, &path].concat()),
        }
    };
    paths(&sources[module]).into_iter().filter_map(resolve).collect()
}

/// The modules that use the test harness, other than itself and the command line that starts it.
fn users_of_the_harness(sources: &Sources) -> Vec<String> {
    let may = |module: &[String]| ["testing", "cli::testing"].iter().any(|own| module.starts_with(&split(own, "::")));
    let does = |module: &[String]| imports(sources, module).iter().any(|path| path[0] == "testing");
    let users = sources.keys().filter(|module| *module != &["cli"] && !may(module) && does(module));
    users.map(|module| module.join("::")).collect()
}

/// The modules of `cli`, and its own file as `mod`, that lead back to themselves. A folder counts as one module.
fn circle_in_cli(sources: &Sources) -> Vec<String> {
    let owner = |path: &[String]| match path {
        [top, ..] if top != "cli" => None,
        [_, name, ..] if sources.contains_key(&path[..2]) => Some(name.clone()),
        _ => Some("mod".to_owned()),
    };
    let mut edges = BTreeSet::new();
    for (module, from) in sources.keys().filter_map(|module| Some((module, owner(module)?))) {
        let targets = imports(sources, module).into_iter().filter_map(|path| owner(&path));
        edges.extend(targets.filter(|to| *to != from).map(|to| (from.clone(), to)));
    }
    // An edge that nothing leads into, or that leads nowhere further, is on no circle.
    loop {
        let (starts, ends): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| ends.contains(from) && starts.contains(to));
        if edges.len() == before {
            return starts.into_iter().collect();
        }
    }
}

#[test]
fn no_real_run_depends_on_the_test_harness() {
    assert_eq!(users_of_the_harness(&sources()), [""; 0]);
    for (module, line) in [
        ("clock", "use super::testing::install;"),
        ("lua::vm", "use crate::{error::{Error, Result}, testing};"),
        ("recorder", "fn f() { crate::testing::install() }"),
    ] {
        assert_eq!(users_of_the_harness(&sources_with(module, line)), [module]);
    }
}

#[test]
fn the_modules_of_the_command_line_form_no_circle() {
    assert_eq!(circle_in_cli(&sources()), [""; 0], "import an item from the file that defines it");
    assert_eq!(circle_in_cli(&sources_with("cli::live::watch", "use crate::cli::display;")), ["display", "live"]);
    assert_eq!(circle_in_cli(&sources_with("cli::gc", "use super::Exit;")), ["gc", "mod"]);
}
