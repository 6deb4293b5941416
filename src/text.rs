//! Small services on text that comes from outside.

use sha2::{Digest, Sha256};

/// Removes whatever a terminal would obey rather than show. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let obeyed = |c: char| (c.is_control() && c != '\n' && c != '\t') || reorders(c);
    if !text.contains(obeyed) {
        return text.to_owned();
    }
    // Line by line, so that an unterminated sequence cannot hide the lines after it.
    let lines: Vec<_> =
        text.split('\n').map(|line| strip_ansi_escapes::strip_str(line.replace('\t', "    "))).collect();
    lines.join("\n").replace(obeyed, "")
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&word.to_lowercase(), &candidate.to_lowercase()), candidate))
        .filter(|(similarity, _)| *similarity > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The hint for a misspelling of one of `candidates`.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(word, candidates).map(|guess| format!("did you mean `{guess}`?"))
}

/// The first `limit` characters, and `…` if there were more.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// SHA-256, in hexadecimal.
pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// Joins words into a command line that a shell reads back as the same words.
pub fn shell_words<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}

/// `1 task`, `2 tasks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_instructions_are_removed_and_text_stays() {
        assert_eq!(printable("a\x1b[31mb\x1b]0;title\x07c\rd\u{9b}\u{202e}é"), "abcdé");
        assert_eq!(printable("open \x1b]52;c;\nnext"), "open \nnext");
        assert_eq!(printable("a\tb\nc"), "a\tb\nc");
    }
}
