//! Fitting text to a width. Whatever passes through here comes out printable.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::text::printable;

/// Where `text` must end in order to fit in `width` columns.
fn end_within(text: &str, width: usize) -> usize {
    let mut used = 0;
    let overflows = |(_, c): &(usize, char)| {
        used += c.width().unwrap_or(0);
        used > width
    };
    text.char_indices().find(overflows).map_or(text.len(), |(at, _)| at)
}

/// One line of at most `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    let text = printable(text).replace(['\n', '\t'], " ");
    if text.width() <= width { text } else { format!("{}…", &text[..end_within(&text, width.saturating_sub(1))]) }
}

/// Exactly `width` columns.
pub fn pad(text: &str, width: usize) -> String {
    let text = fit(text, width);
    let missing = width.saturating_sub(text.width());
    text + &" ".repeat(missing)
}

/// Breaks at spaces where it can. A line's continuations are indented as it is.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for line in printable(text).replace('\t', "    ").split('\n') {
        let mut rest = line.trim_start_matches(' ');
        let indent = " ".repeat((line.len() - rest.len()).min(width / 2));
        loop {
            let first = rest.chars().next().map_or(0, char::len_utf8);
            let end = end_within(rest, width - indent.len()).max(first);
            let is_between_words = end == rest.len() || rest[end..].starts_with(' ');
            let end = if is_between_words { end } else { rest[..end].rfind(' ').unwrap_or(end) };
            rows.push(format!("{indent}{}", &rest[..end]));
            rest = rest[end..].trim_start_matches(' ');
            if rest.is_empty() {
                break;
            }
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_broken_between_words_and_by_display_width() {
        assert_eq!(wrap("  one two three\n\nabcdefghijk", 9), ["  one two", "  three", "", "abcdefghi", "jk"]);
        assert_eq!(wrap("日本語です", 5), ["日本", "語で", "す"]);
        assert_eq!(wrap("日本", 0), ["日", "本"]);
        assert_eq!(pad("日本語です", 6), "日本… ");
    }
}
