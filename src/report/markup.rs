//! Putting other people's text into Markdown so that it stays text.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::printable;

/// What is quoted in backticks, and the words that a forge would act on however they are escaped: mentions, references
/// to issues, and addresses. Neither takes in a `|`, which would end a table's cell even inside a code span.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"`[^`|]+`|[^\s`|]*(?i:@\w|#\d|\bgh-\d|://|www\.)[^\s`|]*").expect("the pattern is valid")
});

/// What would begin a list or underline a heading.
static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:[-+=]|\d+[.)](?: |$))").expect("the pattern is valid"));

fn one_line(text: &str) -> String {
    printable(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One line that is safe in a paragraph, a heading, an item or a cell.
pub fn inline(text: &str) -> String {
    let text = one_line(text);
    let (mut markdown, mut from) = (String::new(), 0);
    for found in CODE.find_iter(&text) {
        escape(&text[from..found.start()], &mut markdown);
        // Backticks that touched would count as one longer run.
        markdown += if markdown.ends_with('`') { " `" } else { "`" };
        markdown += found.as_str().trim_matches('`');
        markdown.push('`');
        from = found.end();
    }
    escape(&text[from..], &mut markdown);
    if let Some(marker) = MARKER.find(&markdown) {
        markdown.insert(marker.as_str().trim_end().len() - 1, '\\');
    }
    markdown
}

fn escape(text: &str, markdown: &mut String) {
    for c in text.chars() {
        markdown.extend(r"\`*_[]<>&|~#$".contains(c).then_some('\\'));
        markdown.push(c);
    }
}

/// A run of backticks that nothing in `text` can close.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

/// A code span, for use outside tables.
pub fn code(text: &str) -> String {
    let text = one_line(text);
    let (fence, pad) = (fence(&text, 1), if text.contains('`') || text.is_empty() { " " } else { "" });
    format!("{fence}{pad}{text}{pad}{fence}")
}

pub fn block(text: &str) -> String {
    let text = printable(text);
    format!("{0}text\n{1}\n{0}", fence(&text, 3), text.trim_matches('\n'))
}

/// Text of any number of lines, to follow some words in a list's item. Its lines and its fenced commands stay apart.
pub fn passage(text: &str) -> String {
    let text = printable(text);
    let (mut lines, mut pieces) = (text.lines().filter(|line| !line.trim().is_empty()), Vec::new());
    let is_fence =
        |line: &str| line.trim().strip_prefix("```").is_some_and(|rest| !rest.trim_start_matches('`').contains('`'));
    while let Some(line) = lines.next() {
        pieces.push(match line.trim().split_once(' ') {
            _ if is_fence(line) => {
                let fenced = Vec::from_iter(lines.by_ref().take_while(|line| !is_fence(line)));
                format!("\n{}", block(&fenced.join("\n")))
            }
            Some(("-" | "*", point)) => format!("\n- {}", inline(point)),
            _ if pieces.is_empty() => inline(line),
            _ => format!("\n\n{}", inline(line)),
        });
    }
    pieces.concat().replace('\n', "\n  ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    /// The text that a reader sees, without spaces or backticks, and the elements that hold it.
    fn read(markdown: &str) -> (String, usize) {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
        let (mut seen, mut elements) = (String::new(), 0);
        for event in Parser::new_ext(markdown, options) {
            match event {
                Event::Text(text) | Event::Code(text) => seen += &text,
                Event::End(_) | Event::Start(Tag::Paragraph) => {}
                _ => elements += 1,
            }
        }
        (seen.replace([' ', '\n', '`'], ""), elements)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_read_back_as_itself(text in r"([-+=*_`|\\<>\[\]()!#$&~:@. \n1a]|```|<b>|&lt;|://){1,12}") {
            let bare = text.replace([' ', '\n', '`'], "");
            prop_assert_eq!(read(&format!("- {}", inline(&text))), (bare.clone(), 2));
            prop_assert_eq!(read(&format!("| h | i |\n|-|-|\n| {} | z |", inline(&text))), (format!("hi{bare}z"), 7));
            prop_assert_eq!(read(&format!("- z {}", code(&text))), (format!("z{bare}"), 2));
            prop_assert_eq!(read(&format!("{}\n\nz", block(&text))), (format!("{bare}z"), 1));
        }
    }

    #[test]
    fn a_passage_keeps_its_points_and_commands_inside_its_item() {
        let text = "Before you deploy:\r\n- set <b>KEY</b>\n\n```sh\nmake  migrate\n```\n# Then restart";
        let expected =
            "Before you deploy:\n  - set \\<b\\>KEY\\</b\\>\n  ```text\n  make  migrate\n  ```\n  \n  \\# Then restart";
        assert_eq!(passage(text), expected);
    }

    #[test]
    fn nobody_is_mentioned_and_no_issue_is_closed() {
        assert_eq!(inline("@all fixes #12, see https://x.test/a_b"), "`@all` fixes `#12,` see `https://x.test/a_b`");
    }
}
