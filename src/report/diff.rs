//! A task's diff, cut to what a page can hold.

use std::path::Path;

use serde::Serialize;

use super::git;
use crate::account::task::Landing;
use crate::text::clip;

// In bytes of the patch. With a share for each file, a lock file cannot crowd out the code.
const LONGEST_PAGE: usize = 4_000_000;
const LONGEST_DIFF: usize = 200_000;
const LONGEST_FILE: usize = 40_000;
/// In characters.
const LONGEST_LINE: usize = 500;
/// What the page adds to each, which counts as well.
const MARKUP_OF_LINE: usize = 20;
const MARKUP_OF_FILE: usize = 200;

#[derive(Serialize)]
pub struct Diff {
    commit: String,
    /// Prints all of it.
    command: String,
    /// `None` if the repository cannot give it.
    files: Option<Vec<File>>,
    is_cut: bool,
}

#[derive(Default, Serialize)]
struct File {
    name: String,
    added: usize,
    removed: usize,
    lines: Vec<Line>,
    lines_left_out: usize,
}

#[derive(Serialize)]
struct Line {
    kind: Kind,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Added,
    Removed,
    Same,
    /// Says something about the file or the lines that follow.
    Note,
}

impl Diff {
    /// `count` is how many diffs share the page.
    pub fn of(root: &Path, landing: &Landing, count: usize) -> Self {
        let Landing { commit, base } = landing;
        let short = |commit: &str| commit.chars().take(12).collect::<String>();
        let command = match base {
            Some(base) => format!("git diff {} {}", short(base), short(commit)),
            None => format!("git show {}", short(commit)),
        };
        let Some(patch) = git::patch(root, base.as_deref(), commit) else {
            return Self { commit: commit.clone(), command, files: None, is_cut: false };
        };
        let (files, is_cut) = read_files(&patch.text, LONGEST_DIFF.min(LONGEST_PAGE / count));
        Self { commit: commit.clone(), command, files: Some(files), is_cut: is_cut || patch.is_cut }
    }
}

/// As much of the patch as fits `room`, and whether anything did not.
fn read_files(patch: &str, mut room: usize) -> (Vec<File>, bool) {
    // No line of a file's content can look like this, since each begins with a sign or a space.
    let sections = patch.strip_prefix("diff --git ").into_iter().flat_map(|rest| rest.split("\ndiff --git "));
    let mut files = Vec::new();
    for section in sections {
        if room < MARKUP_OF_FILE {
            return (files, true);
        }
        room -= MARKUP_OF_FILE;
        let (file, used) = File::read(section, room.min(LONGEST_FILE));
        room -= used;
        files.push(file);
    }
    let is_cut = files.iter().any(|file| file.lines_left_out > 0);
    (files, is_cut)
}

impl File {
    /// Also returns how much of `room` it took.
    fn read(section: &str, room: usize) -> (Self, usize) {
        let mut lines = section.lines();
        let mut file = Self { name: name_in(lines.next().unwrap_or_default()), ..Self::default() };
        let (mut is_in_hunks, mut used) = (false, 0);
        for text in lines {
            is_in_hunks |= text.starts_with("@@");
            let kind = match text.bytes().next() {
                Some(b'+' | b'-') if !is_in_hunks => continue,
                Some(b'+') => Kind::Added,
                Some(b'-') => Kind::Removed,
                Some(b' ') | None => Kind::Same,
                _ if text.starts_with("index ") => continue,
                _ => Kind::Note,
            };
            if let Some(name) = text.strip_prefix("rename to ") {
                name.clone_into(&mut file.name);
            }
            file.added += usize::from(kind == Kind::Added);
            file.removed += usize::from(kind == Kind::Removed);
            let shown = clip(text, LONGEST_LINE);
            if file.lines_left_out > 0 || used + shown.len() + MARKUP_OF_LINE > room {
                file.lines_left_out += 1;
            } else {
                used += shown.len() + MARKUP_OF_LINE;
                file.lines.push(Line { kind, text: shown });
            }
        }
        (file, used)
    }
}

/// The file in `a/NAME b/NAME`. A name may hold spaces, but unless the file was renamed the halves are equally long.
fn name_in(header: &str) -> String {
    let second = header.get(header.len() / 2 + 1..).unwrap_or(header);
    second.replacen("b/", "", 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch_of(name: &str, lines: &str) -> String {
        format!("diff --git a/{name} b/{name}\nindex 1..2 100644\n--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n{lines}")
    }

    #[test]
    fn content_that_looks_like_a_header_is_content() {
        let patch = patch_of("a b/ü.sql", "--- comment\n+++ x\n+diff --git a/x b/x\n index 1\n");
        let (files, is_cut) = read_files(&patch, LONGEST_DIFF);
        let facts = Vec::from_iter(files.iter().map(|file| (&*file.name, file.added, file.removed, file.lines.len())));
        assert_eq!((facts, is_cut), (vec![("a b/ü.sql", 2, 1, 5)], false));
    }

    #[test]
    fn a_huge_file_leaves_room_for_the_next() {
        let long_line = format!("+{}\n", "é".repeat(9999));
        let patch = patch_of("Cargo.lock", &"+line\n".repeat(100_000)) + &patch_of("main.rs", &long_line);
        let (files, is_cut) = read_files(&patch, LONGEST_DIFF);
        assert!(is_cut && files[0].lines_left_out > 90_000);
        assert_eq!((files[0].added, files[1].lines_left_out), (100_000, 0));
        assert!(files[1].lines[1].text.ends_with("é…") && files[1].lines[1].text.len() < 3 * LONGEST_LINE);
    }
}
