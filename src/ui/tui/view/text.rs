//! Text as rows of the screen.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

pub use crate::ui::fit::{fit, pad, wrap};

pub fn paragraph(text: &str, width: usize, style: Style) -> Vec<Line<'static>> {
    wrap(text, width).into_iter().map(|row| Line::styled(row, style)).collect()
}

/// `text` to the right of `margin`, which stands on its first row only.
pub fn hanging(margin: Span<'static>, text: &str, width: usize, style: Style) -> Vec<Line<'static>> {
    let blank = Span::raw(" ".repeat(margin.width()));
    let rows = wrap(text, width.saturating_sub(margin.width())).into_iter();
    let margins = [margin].into_iter().chain(std::iter::repeat(blank));
    margins.zip(rows).map(|(margin, row)| Line::from(vec![margin, Span::styled(row, style)])).collect()
}

pub fn tokens(count: f64) -> String {
    match count {
        999_500.0.. => format!("{:.1}M", count / 1e6),
        1000.0.. => format!("{:.0}k", count / 1e3),
        _ => format!("{count:.0}"),
    }
}
