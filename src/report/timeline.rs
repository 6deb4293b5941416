//! What each lane did when.

use serde::Serialize;

use super::section::Section;
use super::tone::{Tone, tone};
use crate::account::task::{CONTINUED, INTERRUPTED, RUNNING};
use crate::account::{Account, Task, Tasks};

/// The width of the drawing in text.
const COLUMNS: usize = 72;
const UNFINISHED: &str = "unfinished";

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

/// One run of a step's function.
#[derive(Serialize)]
pub struct Stretch {
    name: String,
    start: f64,
    end: f64,
    outcome: String,
}

impl Stretch {
    pub fn of_steps(account: &Account) -> Vec<Self> {
        let turns = account.steps.iter().flat_map(|step| step.turns.iter().map(move |turn| (step, turn)));
        let mut stretches = Vec::from_iter(turns.map(|(step, turn)| Self {
            name: step.id.clone(),
            start: turn.start,
            end: turn.end.unwrap_or(account.seconds),
            outcome: match turn.outcome.as_str() {
                CONTINUED | INTERRUPTED => UNFINISHED.to_owned(),
                outcome => outcome.to_owned(),
            },
        }));
        stretches.sort_by(|a, b| a.start.total_cmp(&b.start));
        stretches
    }
}

impl Timeline {
    pub fn of(account: &Account, sections: &[Section]) -> Option<Self> {
        let share = |seconds: f64| (seconds / account.seconds.max(0.001) * 1e4).round() / 100.0;
        let bar = |label: &str, outcome: &str, start: f64, end: f64| Bar {
            label: label.to_owned(),
            task: None,
            outcome: outcome.to_owned(),
            tone: tone(outcome),
            seconds: end - start,
            left: share(start),
            right: share(end),
        };
        let mut lanes: Vec<(Option<&str>, Bar)> = Vec::new();
        for (position, label, task) in tasks(account, sections) {
            for turn in &task.turns {
                let end = turn.end.unwrap_or(account.seconds);
                lanes.push((
                    turn.lane.as_deref(),
                    Bar { task: position, ..bar(&label, &turn.outcome, turn.start, end) },
                ));
            }
        }
        // By length first, so that lane 10 follows lane 9.
        lanes.sort_by_key(|(lane, _)| lane.map(|lane| (lane.len(), lane)));
        let (mut rows, mut lanes) = (Vec::new(), lanes.into_iter().peekable());
        while let Some(&(lane, _)) = lanes.peek() {
            let bars = std::iter::from_fn(|| lanes.next_if(|(next, _)| *next == lane)).map(|(_, bar)| bar);
            rows.extend(stack(&lane.map_or_else(|| "work".to_owned(), |lane| format!("lane {lane}")), bars));
        }
        let step = |step: Stretch| bar(&step.name, &step.outcome, step.start, step.end);
        rows.extend(stack("steps", Stretch::of_steps(account).into_iter().map(step)));
        let waits =
            account.waits.iter().map(|wait| bar(&wait.why, "waiting", wait.start, wait.end.min(account.seconds)));
        rows.extend(stack("waits", waits));
        let resumes = account.resumes.iter().copied().map(share).collect();
        (!rows.is_empty()).then(|| Self { drawing: draw(&rows), rows, resumes })
    }
}

/// Every task that took time, with its position in the report if it is listed there, and its label.
fn tasks<'a>(account: &'a Account, sections: &[Section]) -> Vec<(Option<usize>, String, &'a Task)> {
    let needs_scope = sections.iter().filter(|section| !section.tasks.is_empty()).count() > 1;
    let mut tasks = Vec::new();
    for part in account.parts.iter() {
        let label = |task: &Task| match part.scope.as_ref().filter(|_| needs_scope) {
            Some(scope) => format!("{scope}/{}", task.id),
            None => task.id.clone(),
        };
        tasks.extend(part.earlier_lists.iter().flat_map(Tasks::iter).map(|task| (None, label(task), task)));
        let section = sections.iter().find(|section| section.scope == part.scope && !section.tasks.is_empty());
        let position = |number: usize| section.map(|section| section.tasks_before + number);
        tasks.extend(part.tasks.iter().zip(1..).map(|(task, number)| (position(number), label(task), task)));
    }
    tasks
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
                _ if [INTERRUPTED, RUNNING, UNFINISHED, "waiting"].contains(&bar.outcome.as_str()) => '.',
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
