//! The report for programs. Its fields are a promise, so they are named here one by one.

use serde_json::{Value, json};

use super::Report;
use super::earlier::EarlierRun;
use super::for_you::Item;
use super::section::Section;
use crate::account::task::Turn;
use crate::account::{Check, Task};

impl Report {
    pub fn json(&self) -> Value {
        json!({
            "run_id": self.id,
            "headline": self.trust.headline,
            "for_you": Value::from_iter(self.for_you.iter().map(item)),
            "cost_usd": self.cost,
            "notices": self.notices,
            "parts": Value::from_iter(self.sections.iter().filter(|section| section.is_worth_showing()).map(part)),
        })
    }
}

fn item(item: &Item) -> Value {
    json!({ "kind": item.kind, "text": item.text, "scope": item.scope, "task": item.task, "done": item.done })
}

fn part(section: &Section) -> Value {
    json!({
        "scope": section.scope,
        "workflow": section.workflow,
        "plan": section.plan,
        "headline": section.trust.headline,
        "error": section.failure,
        "tasks": Value::from_iter(section.own_tasks.iter().zip(&section.tasks).map(task_with_history)),
        "earlier_runs": Value::from_iter(section.earlier_runs.iter().map(earlier_run)),
        "checks": Value::from_iter(section.checks.iter().map(check)),
        "iterations": section.iterations,
        "notices": section.notices,
        "summary": section.summary.as_deref().map(str::trim),
        "cost_usd": section.cost,
    })
}

fn earlier_run(run: &EarlierRun) -> Value {
    json!({ "run_id": run.id, "cost_usd": run.cost })
}

/// A task's own fields are about this run alone.
fn task_with_history((own, whole): (&Task, &Task)) -> Value {
    let mut value = task(own);
    value["earlier"] = whole.earlier_run.as_ref().map_or(Value::Null, |run_id| {
        let mut earlier = task(whole);
        earlier["run_id"] = json!(run_id);
        earlier
    });
    value
}

fn task(task: &Task) -> Value {
    let last_checks = task.turns.back().into_iter().flat_map(|turn| &turn.checks);
    json!({
        "id": task.id,
        "title": task.title,
        "status": task.status,
        "note": task.note,
        "commit": task.commit,
        "parked": task.parked,
        "attempts": task.attempts,
        "turns": Value::from_iter(task.turns.iter().map(turn)),
        "checks": Value::from_iter(last_checks.map(check)),
        "cost_usd": task.cost,
    })
}

fn turn(turn: &Turn) -> Value {
    json!({ "attempt": turn.attempt, "agent": turn.agent, "model": turn.model, "outcome": turn.outcome })
}

fn check(check: &Check) -> Value {
    json!({ "command": check.command, "dir": check.dir, "ok": check.ok, "flaky": check.flaky, "outdated": check.outdated })
}
