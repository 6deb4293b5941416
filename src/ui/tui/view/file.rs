//! A plan or a document, as it is on disk now.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::{DIM, inner_width, placeholder, scroll, text};
use crate::ui::tui::app::App;

const BYTES_SHOWN: u64 = 1 << 20;

/// The rows of the file that was last shown, and what they were made from.
#[derive(Default)]
pub struct FileView {
    source: (PathBuf, Option<SystemTime>, usize),
    rows: Vec<Line<'static>>,
}

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App, title: &str, path: Option<&Path>) {
    let Some(path) = path.map(|path| app.project.root.join(path)) else {
        return placeholder(frame, area, title, "This run has named no plan.");
    };
    let mut view = std::mem::take(&mut app.file);
    let source = (path.clone(), fs::metadata(&path).and_then(|file| file.modified()).ok(), inner_width(area));
    if view.source != source {
        let contents = read(&path).unwrap_or_else(|cause| format!("Cannot read {}: {cause}", path.display()));
        view = FileView { rows: rows(&contents, source.2), source };
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    scroll(frame, area, &format!("{title} · {name}"), &view.rows, app.position(), 0);
    app.file = view;
}

fn read(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    // Opening a pipe would hang the display.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(BYTES_SHOWN).read_to_end(&mut bytes)?;
    let more = if metadata.len() > BYTES_SHOWN { "\n\n… only the first megabyte is shown" } else { "" };
    Ok(format!("{}{more}", String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')))
}

/// Markdown stays as it was written; headings and code only stand out.
fn rows(contents: &str, width: usize) -> Vec<Line<'static>> {
    let mut in_code = false;
    let rows_of = |line: &str| {
        let is_fence = line.trim_start().starts_with("```");
        in_code ^= is_fence;
        let style = match line {
            _ if in_code || is_fence => DIM,
            _ if line.starts_with('#') => Style::new().cyan().bold(),
            _ => Style::new(),
        };
        text::paragraph(line, width, style)
    };
    contents.lines().flat_map(rows_of).collect()
}
