//! The open question or a message, below whichever view is shown, so that a plan can be read before it is approved.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthChar;

use super::{DIM, inner_width, panel, text};
use crate::ui::tui::answer::Draft;

const ANSWER_ROWS: usize = 4;

pub struct Panel {
    rows: Vec<Line<'static>>,
    /// Its column and row within `rows`.
    cursor: Option<(usize, usize)>,
}

impl Panel {
    pub fn new(draft: &Draft, screen: Rect) -> Self {
        let (width, most) = (inner_width(screen), usize::from(screen.height / 4));
        let mut rows = text::paragraph(draft.question.question.trim(), width, Style::new());
        if rows.len() > most {
            rows.truncate(most - 1);
            rows.push(Line::styled("… the log has the whole question", DIM));
        }
        let (answer, (column, row)) = if draft.is_typing { typed(draft, width) } else { options(draft, width) };
        let top = row.saturating_sub(ANSWER_ROWS - 1);
        let cursor = draft.is_typing.then_some((column, rows.len() + row - top));
        rows.extend(answer.into_iter().skip(top).take(ANSWER_ROWS));
        Self { rows, cursor }
    }

    pub fn height(&self) -> u16 {
        self.rows.len() as u16 + 2
    }

    pub fn draw(self, frame: &mut Frame, area: Rect, title: &str) {
        let block = panel(title, area).border_style(Style::new().magenta());
        let inner = block.inner(area);
        frame.render_widget(Paragraph::new(self.rows).block(block), area);
        if let Some((column, row)) = self.cursor {
            frame.set_cursor_position((inner.x + column as u16, inner.y + row as u16));
        }
    }
}

/// The options side by side, and where the selected one is.
fn options(draft: &Draft, width: usize) -> (Vec<Line<'static>>, (usize, usize)) {
    let (mut rows, mut row, mut selected_row) = (Vec::new(), Line::default(), 0);
    for (at, option) in draft.options().iter().enumerate() {
        let mut button = text::fit(&format!("[{} {option}]", at + 1), width).bold();
        if row.width() + button.width() > width {
            rows.push(std::mem::take(&mut row));
        }
        if draft.selected == Some(at) {
            (button, selected_row) = (button.reversed(), rows.len());
        }
        row.extend([button, "  ".into()]);
    }
    rows.push(row);
    (rows, (0, selected_row))
}

/// The text, broken wherever a row is full, and where the cursor is.
fn typed(draft: &Draft, width: usize) -> (Vec<Line<'static>>, (usize, usize)) {
    const PROMPT: &str = "> ";
    let (mut rows, mut row, mut column, mut cursor) = (Vec::new(), String::new(), PROMPT.len(), (0, 0));
    for typed in draft.before.chars().map(Some).chain([None]).chain(draft.after.chars().map(Some)) {
        let Some(typed) = typed.map(|typed| if typed == '\t' { ' ' } else { typed }) else {
            cursor = (column, rows.len());
            continue;
        };
        let needed = typed.width().unwrap_or(0);
        if typed == '\n' || column + needed > width {
            rows.push(std::mem::take(&mut row));
            column = PROMPT.len();
        }
        if typed != '\n' {
            row.push(typed);
            column += needed;
        }
    }
    rows.push(row);
    let margins = [PROMPT.bold()].into_iter().chain(std::iter::repeat(Span::raw("  ")));
    (margins.zip(rows).map(|(margin, row)| Line::from(vec![margin, row.into()])).collect(), cursor)
}
