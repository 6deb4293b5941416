//! The CommonMark structure of a document, with the byte ranges needed to edit it in place.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Positions are as Lua's `string.sub` takes them: from 1, with both ends included.
#[derive(Debug, Default)]
pub struct Block {
    /// `heading`, `paragraph`, `item`, `code`, `html` or `front_matter`.
    pub kind: &'static str,
    pub line: usize,
    pub from: usize,
    pub to: usize,
    /// The block's own text: as written for a heading, a paragraph or an item's first paragraph; the content for code.
    pub text: String,
    /// Where `text` stands in the source, for the kinds that have it as written.
    pub text_from: Option<usize>,
    pub text_to: Option<usize>,
    /// How many list items enclose it.
    pub depth: usize,
    pub quoted: bool,
    /// A heading's level.
    pub level: Option<usize>,
    /// A fence's info string; absent for indented code.
    pub info: Option<String>,
}

/// The blocks of `source`, in the order in which they start.
pub fn outline(source: &str) -> Vec<Block> {
    let source = &plain_line_ends(source);
    let mut outline = Outline { source, line: 1, ..Outline::default() };
    let mut start = source.len() - source.trim_start_matches('\u{feff}').len();
    if let Some((content, end)) = front_matter(source, start) {
        outline.start("front_matter", &(start..end)).text = source[content].to_owned();
        start = end;
    }
    for (event, range) in Parser::new_ext(&source[start..], Options::ENABLE_TABLES).into_offset_iter() {
        outline.take(event, range.start + start..range.end + start);
    }
    outline.blocks
}

/// Spells out, byte for byte, two things that CommonMark allows and the parser misses: a carriage return that ends
/// a line by itself, and a tab after a closing fence.
fn plain_line_ends(source: &str) -> String {
    let mut plain = String::with_capacity(source.len());
    let mut lines = source.split_inclusive(['\r', '\n']).peekable();
    while let Some(line) = lines.next() {
        let text = line.trim_end_matches([' ', '\t', '\r', '\n']);
        let is_fence = text.ends_with("```") || text.ends_with("~~~");
        let ends_alone = lines.peek() != Some(&"\n");
        plain.push_str(text);
        plain.extend(line[text.len()..].chars().map(|space| match space {
            '\t' if is_fence => ' ',
            '\r' if ends_alone => '\n',
            other => other,
        }));
    }
    plain
}

/// The content and the end of a `---` block that opens the document with a `key:` line or a comment.
fn front_matter(source: &str, start: usize) -> Option<(Range<usize>, usize)> {
    let mut lines = source[start..].split_inclusive('\n');
    let content_start = start + lines.next().filter(|line| line.trim_end() == "---")?.len();
    let mut end = content_start;
    for line in lines {
        if line.trim_end() == "---" {
            let content = &source[content_start..end];
            return is_yaml(content).then(|| (content_start..end, end + line.len()));
        }
        end += line.len();
    }
    None
}

/// Whether the text between two `---` lines is fields, and not a part of the document between two rules.
fn is_yaml(content: &str) -> bool {
    let is_key =
        |key: &str| key.starts_with(|c: char| c.is_alphanumeric() || "_\"'$".contains(c)) && !key.contains(' ');
    let has_key = content.lines().any(|line| line.split_once(':').is_some_and(|(key, _)| is_key(key)));
    let has_sections = content.trim_start().starts_with('#') && content.lines().any(|line| line.starts_with("##"));
    has_key && !has_sections
}

#[derive(Default)]
struct Outline<'a> {
    source: &'a str,
    blocks: Vec<Block>,
    /// Whether inline content belongs to the last block.
    open: bool,
    depth: usize,
    quotes: usize,
    in_table: bool,
    line: usize,
    counted_to: usize,
}

impl Outline<'_> {
    fn take(&mut self, event: Event<'_>, range: Range<usize>) {
        match event {
            Event::Start(Tag::Heading { level, .. }) => self.start("heading", &range).level = Some(level as usize),
            Event::Start(Tag::Paragraph) => {
                let leads_item = |block: &Block| block.kind == "item" && block.text_from.is_none();
                if !(self.open && self.blocks.last().is_some_and(leads_item)) {
                    self.start("paragraph", &range);
                }
            }
            Event::Start(Tag::Item) => {
                self.start("item", &range);
                self.depth += 1;
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                self.start("code", &range).info = Some(info.to_string());
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => drop(self.start("code", &range)),
            Event::Start(Tag::HtmlBlock) => drop(self.start("html", &range)),
            Event::Start(Tag::BlockQuote(_)) => (self.quotes, self.open) = (self.quotes + 1, false),
            Event::End(TagEnd::BlockQuote(_)) => self.quotes -= 1,
            Event::End(TagEnd::Item) => (self.depth, self.open) = (self.depth - 1, false),
            Event::Start(Tag::Table(_)) => (self.in_table, self.open) = (true, false),
            Event::End(TagEnd::Table) => self.in_table = false,
            Event::Start(Tag::List(_))
            | Event::Rule
            | Event::End(
                TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::CodeBlock | TagEnd::HtmlBlock | TagEnd::List(_),
            ) => self.open = false,
            _ if self.in_table => {}
            event => self.inline(&event, range),
        }
    }

    fn start(&mut self, kind: &'static str, range: &Range<usize>) -> &mut Block {
        if let Some(passed) = self.source.as_bytes().get(self.counted_to..range.start) {
            self.line += passed.iter().filter(|byte| **byte == b'\n').count();
            self.counted_to = range.start;
        }
        self.open = true;
        let (line, depth, quoted) = (self.line, self.depth, self.quotes > 0);
        self.blocks.push(Block { kind, line, from: range.start + 1, to: range.end, depth, quoted, ..Block::default() });
        self.blocks.last_mut().expect("just pushed")
    }

    fn inline(&mut self, event: &Event<'_>, range: Range<usize>) {
        // Text in a tight list has no paragraph around it.
        if !self.open {
            self.start("paragraph", &range);
        }
        let Some(block) = self.blocks.last_mut() else { return };
        if let ("code" | "html", Event::Text(text) | Event::Html(text)) = (block.kind, event) {
            block.text.push_str(text);
            return;
        }
        let written_to = block.text_to.unwrap_or(range.start);
        block.text_from.get_or_insert(range.start + 1);
        if range.end > written_to {
            block.text.push_str(&self.source[written_to..range.end]);
        }
        block.text_to = Some(written_to.max(range.end));
        block.to = block.to.max(range.end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(source: &str) -> Vec<String> {
        let describe = |block: &Block| format!("{}:{} {} {:?}", block.line, block.depth, block.kind, block.text);
        outline(source).iter().map(describe).collect()
    }

    #[test]
    fn fences_and_comments_hide_what_is_inside_them() {
        let source = "# A *b* [C] #\n- [ ] one\n  ```sh\n  - [ ] no\n  ```\n  after\n  - [x] two\n\n<!--\n# no\n-->\n";
        let expected = [
            r#"1:0 heading "A *b* [C]""#,
            r#"2:0 item "[ ] one""#,
            r#"3:1 code "- [ ] no\n""#,
            r#"6:1 paragraph "after""#,
            r#"7:1 item "[x] two""#,
            r#"9:0 html "<!--\n# no\n-->\n""#,
        ];
        assert_eq!(summary(source), expected);
    }

    #[test]
    fn a_fence_is_closed_before_a_tab_and_a_line_by_a_carriage_return() {
        assert_eq!(summary("```\ra\t\r```\t\r# B\r"), [r#"1:0 code "a\t\n""#, r#"4:0 heading "B""#]);
    }

    #[test]
    fn text_between_two_rules_is_not_front_matter() {
        let first_kind = |content: &str| outline(&format!("---\n{content}\n\n---\n"))[0].kind;
        assert_eq!(first_kind("# Title\n\n**Files:** a"), "heading");
        assert_eq!(first_kind("# Title\nGoal: b\n### Task 1"), "heading");
        assert_eq!(first_kind("# A comment\nstatus: draft"), "front_matter");
    }

    #[test]
    fn positions_count_the_byte_order_mark_and_carriage_returns() {
        let source = "\u{feff}---\r\nplan: 02\r\n---\r\n## É [X]  \r\n\r\n1. [ ] a\r\n\r\n2. [ ] b";
        let blocks = outline(source);
        assert_eq!(blocks[0].text, "plan: 02\r\n");
        let written: Vec<_> =
            blocks[1..].iter().map(|b| (b.line, &source[b.text_from.unwrap() - 1..b.text_to.unwrap()])).collect();
        assert_eq!(written, [(4, "É [X]"), (6, "[ ] a"), (8, "[ ] b")]);
    }
}
