//! What each lane did when.

use serde::Serialize;

use super::Tone;
use super::account::{Account, Stretch};
use super::task::{self, RUNNING};

/// The width of the drawing in text.
const COLUMNS: usize = 72;

#[derive(Serialize)]
pub struct Timeline {
    rows: Vec<Row>,
    /// Where the run was resumed, in per cent of its running time.
    resumes: Vec<f64>,
    drawing: String,
}

#[derive(Serialize)]
struct Row {
    name: String,
    bars: Vec<Bar>,
}

#[derive(Serialize)]
struct Bar {
    label: String,
    /// The position of its task, from 1.
    task: Option<usize>,
    outcome: String,
    tone: Tone,
    seconds: f64,
    /// In per cent of the running time, as `right` is.
    left: f64,
    right: f64,
}

impl Timeline {
    pub fn of(account: &Account) -> Option<Self> {
        let share = |seconds: f64| (seconds / account.seconds.max(0.001) * 1e4).round() / 100.0;
        let bar = |label: &str, outcome: &str, start: f64, end: f64| Bar {
            label: label.to_owned(),
            task: None,
            outcome: outcome.to_owned(),
            tone: task::tone(outcome),
            seconds: end - start,
            left: share(start),
            right: share(end),
        };
        let mut lanes: Vec<(Option<&str>, Bar)> = Vec::new();
        let earlier = account.earlier_tasks.iter().map(|task| (None, task));
        for (position, task) in earlier.chain((1..).map(Some).zip(&account.tasks)) {
            for turn in &task.turns {
                let bar = Bar { task: position, ..bar(&task.id, &turn.outcome, turn.start, turn.end) };
                lanes.push((turn.lane.as_deref(), bar));
            }
        }
        // By length first, so that lane 10 follows lane 9.
        lanes.sort_by_key(|(lane, _)| lane.map(|lane| (lane.len(), lane)));
        let (mut rows, mut lanes) = (Vec::new(), lanes.into_iter().peekable());
        while let Some(&(lane, _)) = lanes.peek() {
            let bars = std::iter::from_fn(|| lanes.next_if(|(next, _)| *next == lane)).map(|(_, bar)| bar);
            rows.extend(stack(&lane.map_or_else(|| "work".to_owned(), |lane| format!("lane {lane}")), bars));
        }
        let plain = |stretch: &Stretch| bar(&stretch.name, stretch.outcome, stretch.start, stretch.end);
        rows.extend(stack("steps", account.steps.iter().map(plain)));
        rows.extend(stack("waits", account.waits.iter().map(plain)));
        let resumes = account.resumes.iter().copied().map(share).collect();
        (!rows.is_empty()).then(|| Self { drawing: draw(&rows), rows, resumes })
    }
}

/// Lays bars out in as few rows as keep them from overlapping.
fn stack(name: &str, bars: impl Iterator<Item = Bar>) -> Vec<Row> {
    let mut bars: Vec<_> = bars.collect();
    bars.sort_by(|a, b| a.left.total_cmp(&b.left).then(a.right.total_cmp(&b.right)));
    let mut rows: Vec<Row> = Vec::new();
    for bar in bars {
        match rows.iter_mut().find(|row| row.bars.last().is_some_and(|last| last.right <= bar.left)) {
            Some(row) => row.bars.push(bar),
            None => rows.push(Row { name: name.to_owned(), bars: vec![bar] }),
        }
    }
    rows
}

fn draw(rows: &[Row]) -> String {
    let column = |share: f64| (share / 100.0 * COLUMNS as f64).round() as usize;
    let width = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or_default();
    let line = |row: &Row| {
        let mut cells = [' '; COLUMNS];
        for bar in &row.bars {
            let from = column(bar.left).min(COLUMNS - 1);
            let cells = &mut cells[from..column(bar.right).clamp(from + 1, COLUMNS)];
            cells.fill(match bar.tone {
                Tone::Bad => 'x',
                _ if [task::INTERRUPTED, RUNNING, "unfinished", "waiting"].contains(&bar.outcome.as_str()) => '.',
                _ => '=',
            });
            if cells.len() > 1 {
                cells[0] = '[';
            }
            // A label that is cut short would name another task, and one that is not ASCII may break the columns.
            if bar.label.len() + 1 < cells.len() && bar.label.chars().all(|c| c == ' ' || c.is_ascii_graphic()) {
                cells[1..].iter_mut().zip(bar.label.chars()).for_each(|(cell, c)| *cell = c);
            }
        }
        format!("{:width$} |{}|", row.name, String::from_iter(cells))
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
