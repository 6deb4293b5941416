//! What surrounds every view: how the run stands, and which keys are of use.

use ratatui::Frame;
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::{DIM, badge, local_time, text};
use crate::clock::format_duration;
use crate::store::Status;
use crate::ui::tui::app::{App, Doubt, Tab};
use crate::ui::tui::watched::Standing;

const BANNER_ROWS: usize = 3;

pub fn header(frame: &mut Frame, area: Rect, app: &App) {
    let (area, account) = (area.inner(Margin::new(1, 0)), &app.run.account);
    let (width, status) = (usize::from(area.width), status(app));
    let elapsed = if app.run.is_live() { account.seconds_at(app.now) } else { account.seconds };
    let totals = [
        Some(format_duration(elapsed.floor())),
        (account.tokens > 0.0).then(|| format!("{} tokens", text::tokens(account.tokens))),
        account.cost().filter(|cost| *cost > 0.0).map(|cost| format!("${cost:.2}")),
    ];
    let totals = join_within(totals, width.saturating_sub(status.width() + 14));
    let title = text::fit(&format!("wf {}", app.run.title), width.saturating_sub(status.width() + totals.width() + 4));
    let tabs = tabs(app);
    let iteration = app.selected_part().filter(|part| part.iterations > 0).map(|part| match part.iteration_limit {
        Some(limit) => format!("iteration {}/{limit}", part.iterations),
        None => format!("iteration {}", part.iterations),
    });
    let place = [iteration, app.run.is_recorded().then(|| app.run.dir.id())];
    let place = join_within(place, width.saturating_sub(tabs.width() + 1));
    let rows = [(Line::from(vec![title.bold(), "  ".into(), status]), totals.into()), (tabs, place.dim())];
    for ((left, right), row) in rows.into_iter().zip(area.rows()) {
        frame.render_widget(left, row);
        frame.render_widget(Line::from(right).right_aligned(), row);
    }
}

/// As many of `parts` as fit.
fn join_within(parts: impl IntoIterator<Item = Option<String>>, width: usize) -> String {
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    (0..=parts.len()).map(|count| parts[..count].join(" · ")).rfind(|text| text.width() <= width).unwrap_or_default()
}

/// What the run is waiting out, and until when.
fn wait(app: &App) -> Option<(&str, f64)> {
    let wait = app.run.account.waits.back().filter(|_| app.run.standing == Standing::Running)?;
    wait.until.filter(|until| *until > app.now).map(|until| (wait.why.as_str(), until))
}

fn status(app: &App) -> Span<'static> {
    let (name, like) = match app.run.standing {
        Standing::Running if app.draft.is_some() => ("needs you", "blocked"),
        Standing::Running if wait(app).is_some() => ("waiting", "paused"),
        Standing::Running => ("running", "running"),
        Standing::Pausing => ("pausing", "paused"),
        Standing::Stopping => ("stopping", "paused"),
        Standing::TakenOver => ("taken over", "blocked"),
        Standing::Ended(status) => (status.name(), status.name()),
    };
    let (mark, style) = badge(like);
    Span::styled(format!("{mark} {name}"), style.bold())
}

fn tabs(app: &App) -> Line<'static> {
    let documents = match app.run.account.documents.len() {
        0 => "Documents".to_owned(),
        count => format!("Documents {count}"),
    };
    let names = Tab::ALL.into_iter().zip(["Overview", "Log", "Plan", &documents, "Runs"]);
    let style = |tab| if tab == app.tab { Style::new().bold().underlined() } else { DIM };
    names.flat_map(|(tab, name)| [Span::styled(name.to_owned(), style(tab)), "  ".into()]).collect()
}

/// The one thing that a person most needs to know now, if there is any.
pub fn banner(app: &App, width: usize) -> Vec<Line<'static>> {
    let alert = Style::new().yellow().bold();
    let (message, style) = match (&app.doubt, &app.remark) {
        (Some(Doubt::Stop), _) => ("Stop the run now? It can be resumed. [y/n]".to_owned(), alert),
        (Some(Doubt::StopAndLeave), _) => ("Leaving stops the run; it can be resumed. Leave? [y/n]".to_owned(), alert),
        (Some(Doubt::TakeOver(conversation)), _) => (format!("Take over {}? [y/n]", conversation.name()), alert),
        (None, Some(remark)) => (remark.clone(), alert),
        (None, None) => match situation(app) {
            Some(message) => (message, status(app).style.not_bold()),
            None => return Vec::new(),
        },
    };
    let mut rows = text::hanging(" ".into(), &message, width - 1, style);
    if rows.len() > BANNER_ROWS {
        rows.truncate(BANNER_ROWS - 1);
        rows.push(Line::styled(" … the log has the rest", DIM));
    }
    rows
}

fn situation(app: &App) -> Option<String> {
    let error = app.run.account.finish.as_ref().map(|finish| finish.error.as_ref());
    Some(match (app.run.standing, error) {
        (Standing::Running, _) => {
            let (why, ends) = wait(app)?;
            let left = format_duration((ends - app.now).ceil());
            format!("Waiting until {}, {left} from now: {why}", local_time(app, ends, "%H:%M"))
        }
        (Standing::Pausing, _) => "The run pauses when the work in hand is done; s stops it now.".to_owned(),
        (Standing::TakenOver, _) => "Someone is talking to the agent; the run goes on when they leave.".to_owned(),
        (Standing::Ended(_), None) => "The run's process died. Nothing that it recorded is lost.".to_owned(),
        (Standing::Ended(Status::Failed), Some(Some(error))) => format!("Failed: {error}"),
        (Standing::Ended(Status::Paused), Some(Some(error))) => format!("Paused: {error}"),
        _ => return None,
    })
}

pub fn footer(app: &App, width: usize) -> Line<'static> {
    if app.front_draft().is_some_and(|draft| draft.is_typing) {
        let keys = [("Enter", "send"), ("Esc", "back"), ("Ctrl-P", "pause"), ("Ctrl-S", "stop"), ("Tab", "view")];
        return hints(keys.into_iter().collect(), width);
    }
    let (account, is_live) = (&app.run.account, app.run.is_live());
    let is_chosen = app.draft.as_ref().is_some_and(|draft| draft.selected.is_some());
    let opens = match app.tab {
        Tab::Overview => !app.run.listing().is_empty(),
        Tab::Documents => !account.documents.is_empty(),
        tab => tab == Tab::Runs,
    };
    let is_resumable = app.run.standing != Standing::Ended(Status::Done) && app.run.is_recorded();
    let keys = [
        ("?", "keys", true),
        ("←→", "choose", app.draft.is_some() && !is_chosen),
        ("Enter", "answer", is_chosen),
        ("Tab", "view", true),
        ("Enter", "open", opens && app.page.is_none() && app.draft.is_none()),
        ("Esc", "back", app.page.is_some()),
        ("p", "pause", is_live),
        ("s", "stop", is_live),
        ("r", "resume", !is_live && (is_resumable || app.tab == Tab::Runs)),
        ("t", "take over", account.feeds.conversation(None).is_some()),
        ("q", if app.is_hosting() { "quit" } else { "leave" }, true),
        ("m", "message", is_live && app.run.is_recorded()),
    ];
    hints(keys.into_iter().filter_map(|(key, action, applies)| applies.then_some((key, action))).collect(), width)
}

fn hints(keys: Vec<(&'static str, &'static str)>, width: usize) -> Line<'static> {
    let mut line = Line::default();
    for (key, action) in keys {
        if line.width() + key.width() + action.width() + 2 <= width {
            line.extend([format!(" {key} ").bold(), format!("{action} ").dim()]);
        }
    }
    line
}
