//! Every link in the manual, and every page that a comment or a message names, leads somewhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{repository, source};

fn files(directory: &str, extensions: &[&str]) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(repository().join(directory)).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|found| extensions.iter().any(|one| found == *one))).collect()
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(page: &Path) -> BTreeSet<String> {
    let (mut anchors, mut heading) = (BTreeSet::new(), String::new());
    for event in Parser::new(&source(page)) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                let kept = heading.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
                let plain = kept.replace(' ', "-");
                let mut names = std::iter::once(plain.clone()).chain((1..).map(|number| format!("{plain}-{number}")));
                anchors.insert(names.find(|name| !anchors.contains(name)).unwrap());
            }
            _ => {}
        }
    }
    anchors
}

/// `page` is where a link with only an anchor leads.
fn leads_somewhere(link: &str, folder: &Path, page: &Path) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { folder.join(file) };
    target.exists() && (anchor.is_empty() || anchors(&target).contains(anchor))
}

#[test]
fn the_links_of_the_manual_lead_somewhere() {
    let mut broken = Vec::new();
    for page in
        files("docs", &["md"]).into_iter().chain(["README.md", "CONTRIBUTING.md"].map(|name| repository().join(name)))
    {
        for event in Parser::new_ext(&source(&page), Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.contains("://")
                && !leads_somewhere(&dest_url, page.parent().unwrap(), &page)
            {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_pages_that_the_source_names_exist() {
    let mention = Regex::new(r#"[ "(]docs/[\w/-]+\.md(#[\w-]+)?"#).unwrap();
    for path in ["src", "scripts", "benches"].into_iter().flat_map(|directory| files(directory, &["rs", "lua"])) {
        for found in mention.find_iter(&source(&path)) {
            let link = &found.as_str()[1..];
            assert!(leads_somewhere(link, repository(), &path), "{} names {link}", path.display());
        }
    }
}
