//! The texts that fill the screen: the log, one task, and the keys.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;

use super::{DIM, badge, inner_width, local_time, overview, placeholder, scroll, status_word, text};
use crate::account::{Account, Check, Task};
use crate::event::Level;
use crate::ui::tui::app::App;
use crate::ui::tui::keys::KEYS;
use crate::ui::tui::listing::Item;
use crate::ui::tui::log::LogLine;

pub fn log(frame: &mut Frame, area: Rect, app: &mut App) {
    let rows: Vec<_> = app.run.log.lines.iter().flat_map(|line| log_rows(app, line, inner_width(area))).collect();
    scroll(frame, area, "Log", &rows, app.position(), usize::MAX);
}

pub fn log_rows(app: &App, line: &LogLine, width: usize) -> Vec<Line<'static>> {
    let style = match line.level {
        Level::Warn => Style::new().yellow(),
        Level::Progress => DIM,
        _ => Style::new(),
    };
    text::hanging(local_time(app, line.time, "%H:%M ").dim(), &line.text, width, style)
}

pub fn keys(frame: &mut Frame, area: Rect, app: &mut App) {
    let row =
        |(key, what): &(&str, &str)| text::hanging(text::pad(key, 15).bold(), what, inner_width(area), Style::new());
    scroll(frame, area, "Keys", &KEYS.iter().flat_map(row).collect::<Vec<_>>(), app.position(), 0);
}

pub fn task(frame: &mut Frame, area: Rect, app: &mut App, scope: Option<&str>, id: &str) {
    let Some(item) = app.run.listing().get(scope, id) else {
        return placeholder(frame, area, id, "This is no longer listed.");
    };
    let rows = task_rows(&app.run.account, &item, inner_width(area));
    let (title, usual) = (item.name(), if item.task.is_running() { usize::MAX } else { 0 });
    scroll(frame, area, &title, &rows, app.position(), usual);
}

pub fn task_rows(account: &Account, item: &Item<'_>, width: usize) -> Vec<Line<'static>> {
    let mut rows = facts(item, width);
    for check in latest_checks(item.task) {
        let (mark, style) = badge(if check.ok { "done" } else { "failed" });
        rows.extend(field("Check", &format!("{mark} {}", check.command), width, style));
        rows.extend((!check.output.is_empty()).then(|| field("", &check.output, width, DIM)).into_iter().flatten());
    }
    if let Some(feed) = account.feeds.get(item.scope(), &item.task.id) {
        rows.push(Line::default());
        rows.extend(feed.lines.iter().flat_map(|line| overview::activity_rows(line, width)));
    }
    rows
}

/// The last result of each check, whichever turn it ran in.
fn latest_checks(task: &Task) -> Vec<&Check> {
    let mut checks: Vec<&Check> = Vec::new();
    for check in task.turns.iter().flat_map(|turn| &turn.checks) {
        checks.retain(|earlier| earlier.command != check.command);
        checks.push(check);
    }
    checks
}

fn facts(item: &Item<'_>, width: usize) -> Vec<Line<'static>> {
    let (task, tasks) = (item.task, item.list);
    // While it is tried again, the reason for that is still of interest.
    let note = task
        .note
        .as_ref()
        .or_else(|| task.turns.iter().rev().find_map(|turn| turn.note.as_ref()).filter(|_| task.is_running()));
    let (mark, style) = badge(&task.status);
    let describe =
        |id: &String| tasks.get(id).map_or(id.clone(), |task| format!("{} ({})", task.name(), status_word(task)));
    let used = [task.tokens.map(|count| text::tokens(count) + " tokens"), task.cost.map(|cost| format!("${cost:.2}"))];
    let others = [
        ("Depends on", task.depends_on.iter().map(describe).collect::<Vec<_>>().join("\n")),
        ("Attempts", if item.part.is_some() && task.attempts > 0 { task.attempts.to_string() } else { String::new() }),
        ("Used", used.into_iter().flatten().collect::<Vec<_>>().join(", ")),
        ("Commit", task.commit.iter().flat_map(|commit| commit.chars().take(12)).collect()),
        ("Files", task.files.join(", ")),
        ("Note", note.cloned().unwrap_or_default()),
    ];
    let others = others.iter().filter(|(_, value)| !value.is_empty());
    let mut rows = field("Status", &format!("{mark} {}", status_word(task)), width, style);
    rows.extend(others.flat_map(|(name, value)| field(name, value, width, Style::new())));
    rows
}

fn field(name: &str, value: &str, width: usize, style: Style) -> Vec<Line<'static>> {
    text::hanging(text::pad(name, 11).dim(), value.trim_end(), width, style)
}
