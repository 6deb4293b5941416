//! The lists of documents and of runs.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::{badge, inner_width, list, local_time, placeholder, text};
use crate::account::Document;
use crate::store::Summary;
use crate::ui::tui::app::App;

pub fn documents(frame: &mut Frame, area: Rect, app: &mut App) {
    let row = |document: &Document| {
        let title = text::pad(&document.title, inner_width(area).saturating_sub(6));
        Line::from(vec![local_time(app, document.time, "%H:%M ").dim(), title.into()])
    };
    let rows: Vec<_> = app.run.account.documents.iter().map(row).collect();
    if rows.is_empty() {
        return placeholder(
            frame,
            area,
            "Documents",
            "Reviews, reports and summaries appear here as they are written.",
        );
    }
    list(frame, area, "Documents", rows, app.position(), usize::MAX);
}

pub fn runs(frame: &mut Frame, area: Rect, app: &mut App) {
    let row = |run: &Summary| {
        let (mark, style) = badge(run.status.name());
        let mut row = Line::from(vec![
            Span::styled(format!("{mark} {:12}", run.status.name()), style),
            format!("{}  ", text::fit(&run.id, 20)).dim(),
            local_time(app, run.started, "%a %H:%M  ").into(),
        ]);
        row.push_span(text::pad(&run.title(), inner_width(area).saturating_sub(row.width())));
        row
    };
    let rows: Vec<_> = app.runs.iter().map(row).collect();
    if rows.is_empty() {
        return placeholder(frame, area, "Runs", "This project has no runs yet.");
    }
    let shown = app.runs.iter().position(|run| run.id == app.run.dir.id());
    list(frame, area, "Runs", rows, app.position(), shown.unwrap_or(0));
}
