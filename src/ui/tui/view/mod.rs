//! Draws the screen.

mod chrome;
mod file;
mod lists;
mod overview;
mod pages;
mod question;
mod text;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Padding, Paragraph};

pub use self::file::FileView;
use super::app::{App, Page, Position, Tab};
use crate::account::{Task, task};

const DIM: Style = Style::new().dim();
/// The columns that a panel's border and padding take.
const MARGINS: u16 = 4;

pub fn draw(frame: &mut Frame, app: &mut App) {
    let area = frame.area();
    if area.width < 40 || area.height < 12 {
        let rows = text::paragraph("The window is too small.", area.width.into(), Style::new());
        return frame.render_widget(Paragraph::new(rows), area);
    }
    let asking = app.front_draft().map(|draft| question::Panel::new(draft, area));
    let title = if app.letter.is_some() { "Message" } else { "Question" };
    let banner = chrome::banner(app, area.width.into());
    let heights = [2, 0, asking.as_ref().map_or(0, question::Panel::height), banner.len() as u16, 1];
    let mut rows = heights.map(Constraint::Length);
    rows[1] = Constraint::Fill(1);
    let [header, body, asking_area, banner_area, footer] = Layout::vertical(rows).areas(area);

    chrome::header(frame, header, app);
    match (app.page.clone(), app.tab) {
        (Some(Page::Keys), _) => pages::keys(frame, body, app),
        (Some(Page::Task { scope, id }), _) => pages::task(frame, body, app, scope.as_deref(), &id),
        (Some(Page::Document(title, path)), _) => file::draw(frame, body, app, &title, Some(&path)),
        (None, Tab::Overview) => overview::draw(frame, body, app),
        (None, Tab::Log) => pages::log(frame, body, app),
        (None, Tab::Plan) => file::draw(frame, body, app, "Plan", app.plan().as_deref()),
        (None, Tab::Documents) => lists::documents(frame, body, app),
        (None, Tab::Runs) => lists::runs(frame, body, app),
    }
    asking.into_iter().for_each(|panel| panel.draw(frame, asking_area, title));
    frame.render_widget(Paragraph::new(banner), banner_area);
    frame.render_widget(chrome::footer(app, area.width.into()), footer);
}

fn panel(title: &str, area: Rect) -> Block<'static> {
    let title = format!(" {} ", text::fit(title, inner_width(area)));
    let block = Block::bordered().border_type(BorderType::Rounded).border_style(DIM).padding(Padding::horizontal(1));
    block.title(title.bold().not_dim())
}

fn inner_width(area: Rect) -> usize {
    area.width.saturating_sub(MARGINS).into()
}

fn inner_height(area: Rect) -> usize {
    area.height.saturating_sub(2).into()
}

/// Shows as many of `rows` as fit, from the row `top`, and says where that is if they do not all fit.
fn window(frame: &mut Frame, area: Rect, title: &str, rows: &[Line<'static>], top: usize) {
    let end = (top + inner_height(area)).min(rows.len());
    let mut block = panel(title, area);
    if end - top < rows.len() {
        block = block.title_bottom(Line::from(format!(" {}-{end} of {} ", top + 1, rows.len())).right_aligned());
    }
    frame.render_widget(Paragraph::new(rows[top..end].to_vec()).block(block), area);
}

/// A text that scrolls. Until it is moved it shows the row `usual`.
fn scroll(frame: &mut Frame, area: Rect, title: &str, rows: &[Line<'static>], position: &mut Position, usual: usize) {
    let height = inner_height(area);
    window(frame, area, title, rows, position.settle(usual, rows.len().saturating_sub(height), height));
}

/// A list with one row selected, which until it is moved is the row `usual`.
fn list(
    frame: &mut Frame,
    area: Rect,
    title: &str,
    mut rows: Vec<Line<'static>>,
    position: &mut Position,
    usual: usize,
) {
    let height = inner_height(area);
    let selected = position.settle(usual, rows.len().saturating_sub(1), height);
    for span in rows.get_mut(selected).into_iter().flat_map(|row| &mut row.spans) {
        span.style = Style::new().reversed();
    }
    window(frame, area, title, &rows, selected.saturating_sub(height / 2).min(rows.len().saturating_sub(height)));
}

fn placeholder(frame: &mut Frame, area: Rect, title: &str, message: &str) {
    window(frame, area, title, &text::paragraph(message, inner_width(area), DIM), 0);
}

/// The mark and colour of a task's or a run's status. The marks differ, so that colour is not needed.
fn badge(status: &str) -> (&'static str, Style) {
    let (mark, colour) = match status {
        "running" => ("●", Color::Cyan),
        "verified" | "done" | "approved" => ("✓", Color::Green),
        "unverified" => ("~", Color::Yellow),
        "unchanged" => ("=", Color::Yellow),
        "blocked" => ("?", Color::Magenta),
        "failed" | "rejected" => ("✗", Color::Red),
        "paused" | "interrupted" | "stopped" => ("■", Color::Yellow),
        "skipped" => return ("-", DIM),
        _ => return ("○", DIM),
    };
    (mark, Style::new().fg(colour))
}

/// A task's status, in a word that fits a narrow list.
fn status_word(task: &Task) -> &str {
    if task.status == task::INTERRUPTED { "stopped" } else { &task.status }
}

fn local_time(app: &App, time: f64, format: &str) -> String {
    crate::clock::timestamp(time).to_zoned_datetime(app.zone.clone()).strftime(format).to_string()
}
