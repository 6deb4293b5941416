//! The first view: the tasks; what each agent is doing, or else what became of one task; and the end of the log.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph};
use unicode_width::UnicodeWidthStr;

use super::{DIM, badge, inner_height, inner_width, list, pages, panel, status_word, text};
use crate::account::{Activity, Feed, Task};
use crate::ui::tui::app::{App, Tab};
use crate::ui::tui::listing::Item;
use crate::ui::tui::watched::Watched;

/// With its border, this shows two lines.
const LEAST_FEED_ROWS: u16 = 4;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let has_items = !app.run.listing().is_empty();
    let is_quiet = app.run.account.feeds.iter().next().is_none();
    let has_details = app.run.listing().has_tasks() || !is_quiet;
    let log_rows = match area.height {
        ..12 => 0,
        height if app.run.is_live() => (height / 3).min(12),
        // It ends with the run's summary.
        height => height / 2,
    };
    let [top, bottom] = Layout::vertical([Constraint::Fill(1), Constraint::Length(log_rows)]).areas(area);
    let side_by_side = |area: Rect| {
        Layout::horizontal([Constraint::Length((area.width / 20 * 9).min(56)), Constraint::Fill(1)]).areas::<2>(area)
    };
    let nowhere = Rect::default();
    let ([items_area, feeds_area], log_area) = match (has_items, has_details) {
        (true, true) => (side_by_side(top), bottom),
        (false, true) => ([nowhere, top], bottom),
        (true, false) => {
            let [left, right] = side_by_side(area);
            ([left, nowhere], right)
        }
        (false, false) => ([nowhere; 2], area),
    };
    items(frame, items_area, app);
    let is_browsing = !app.run.is_live() || app.positions[Tab::Overview as usize].chosen.is_some();
    let selected = app.selected_item().filter(|item| item.part.is_some());
    match selected.filter(|item| is_quiet || is_browsing && !item.task.is_running()) {
        Some(item) => {
            let rows = pages::task_rows(&app.run.account, &item, inner_width(feeds_area));
            frame.render_widget(Paragraph::new(rows).block(panel(&item.name(), feeds_area)), feeds_area);
        }
        None => feeds(frame, feeds_area, &app.run),
    }
    let rows = |line| pages::log_rows(app, line, inner_width(log_area));
    tail(frame, log_area, panel("Log", log_area), app.run.log.lines.iter().map(rows));
}

/// Fills a panel from the bottom, without laying out what does not fit.
fn tail(frame: &mut Frame, area: Rect, block: Block, entries: impl DoubleEndedIterator<Item = Vec<Line<'static>>>) {
    let mut rows: Vec<_> = entries.rev().flat_map(|rows| rows.into_iter().rev()).take(inner_height(area)).collect();
    rows.reverse();
    frame.render_widget(Paragraph::new(rows).block(block), area);
}

fn items(frame: &mut Frame, area: Rect, app: &mut App) {
    let listing = app.run.listing();
    let items: Vec<_> = listing.iter().collect();
    let complete = items.iter().filter(|item| item.task.is_complete()).count();
    let title = format!("{} {complete}/{}", listing.heading(), items.len());
    let rows = items.iter().map(|item| row(item, inner_width(area))).collect();
    let in_hand = listing.in_hand();
    list(frame, area, &title, rows, &mut app.positions[Tab::Overview as usize], in_hand.unwrap_or(usize::MAX));
}

fn row(item: &Item<'_>, width: usize) -> Line<'static> {
    let task = item.task;
    let (mark, style) = badge(&task.status);
    let is_awaited = |id: &&String| !item.list.get(id).is_some_and(Task::is_complete);
    let awaited: Vec<_> = task.depends_on.iter().filter(is_awaited).map(String::as_str).collect();
    let state = match (task.status.as_str(), task.attempts) {
        ("pending", _) if !awaited.is_empty() => format!("after {}", awaited.join(",")),
        ("running", attempt @ 2..) if item.part.is_some() => format!("attempt {attempt}"),
        _ => status_word(task).to_owned(),
    };
    let state = text::fit(&state, width / 2 - width / 8);
    let name = text::pad(&item.name(), width.saturating_sub(state.width() + 3));
    Line::from(vec![Span::styled(format!("{mark} "), style), format!("{name} ").into(), Span::styled(state, style)])
}

fn feeds(frame: &mut Frame, area: Rect, run: &Watched) {
    let listing = run.listing();
    let mut busy = listing.busy_feeds();
    let hidden = busy.len().saturating_sub((area.height / LEAST_FEED_ROWS).max(1).into());
    // By first appearance, so that panels keep their places.
    busy.sort_by_key(|feed| feed.number);
    busy.truncate(busy.len() - hidden);
    let areas = Layout::vertical(vec![Constraint::Fill(1); busy.len()]).split(area);
    for (at, (feed, &area)) in busy.iter().zip(areas.iter()).enumerate() {
        let agent = feed.conversation.as_ref().map_or("Activity", |conversation| &conversation.agent);
        let title = match listing.get(feed.scope.as_deref(), &feed.name) {
            Some(item) => item.name(),
            None if feed.name.is_empty() => agent.to_owned(),
            None => feed.name.clone(),
        };
        let threshold = run.account.parts.get(feed.scope.as_deref()).and_then(|part| part.threshold);
        let mut block = panel(&title, area).title_bottom(gauge(feed, threshold, inner_width(area)));
        if hidden > 0 && at + 1 == busy.len() {
            block = block.title(Line::from(format!(" +{hidden} more ")).right_aligned());
        }
        tail(frame, area, block, feed.lines.iter().map(|line| activity_rows(line, inner_width(area))));
    }
}

/// The size of the conversation, against the size at which it is replaced.
fn gauge(feed: &Feed, threshold: Option<f64>, width: usize) -> Line<'static> {
    let Some(context) = feed.context else { return Line::default() };
    let Some(threshold) = threshold else { return Line::from(format!(" context {} ", text::tokens(context))) };
    let share = (context / threshold).clamp(0.0, 1.0);
    let cells = width.saturating_sub(24).min(20);
    let filled = (share * cells as f64).round() as usize;
    let colour = match share {
        0.9.. => Color::Red,
        0.7.. => Color::Yellow,
        _ => Color::Green,
    };
    Line::from(vec![
        " context ".into(),
        "■".repeat(filled).fg(colour).not_dim(),
        "·".repeat(cells - filled).dim(),
        format!(" {} of {} ", text::tokens(context), text::tokens(threshold)).not_dim(),
    ])
}

pub fn activity_rows(activity: &Activity, width: usize) -> Vec<Line<'static>> {
    let (label, detail) = match activity {
        Activity::Speech(said) => return text::paragraph(said, width, Style::new()),
        Activity::Tool { name, detail } => (format!("{name} ").cyan(), detail.clone()),
        Activity::Check { command, failure: None } => ("✓ ".green(), command.clone()),
        Activity::Check { command, failure: Some(failure) } => (format!("✗ {failure}: ").red(), command.clone()),
    };
    let detail = Span::styled(text::fit(&detail, width.saturating_sub(label.width())), DIM);
    vec![Line::from(vec![label, detail])]
}
