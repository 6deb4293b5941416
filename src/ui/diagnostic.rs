//! An error as text: what happened, where, and what to do.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::error::Error;
use crate::text::printable;

pub fn render_error(error: &Error, colour: bool) -> String {
    let hint = error.hint.as_deref().map(printable);
    let message = printable(&error.message);
    let Some(file) = error.file.as_deref().filter(|_| error.blames_script()) else {
        let label = if colour { "\x1b[1;31merror\x1b[0m" } else { "error" };
        return format!("{label}: {message}{}", hint.map(|hint| format!("\nhint: {hint}")).unwrap_or_default());
    };
    let mut group = Group::with_title(Level::ERROR.primary_title(message));
    group = match (&error.excerpt, error.line) {
        (Some(text), Some(line)) => {
            let code = text.len() - text.trim_start().len()..text.len();
            group.element(
                Snippet::source(text).line_start(line).path(file).annotation(AnnotationKind::Primary.span(code)),
            )
        }
        (_, Some(line)) => group.element(Origin::path(file).line(line)),
        _ => group.element(Origin::path(file)),
    };
    let mut callers: Vec<_> = error.traceback.lines().skip(1).collect();
    callers.dedup();
    if !callers.is_empty() {
        group = group.element(Level::NOTE.with_name("called from").message(printable(&callers.join("\n"))));
    }
    group = group.elements(hint.map(|hint| Level::HELP.with_name("hint").message(hint)));
    if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
}
