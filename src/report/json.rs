//! The report for programs. Its fields are a promise, so they are named here one by one.

use serde_json::{Value, json};

use super::Report;
use super::section::Section;
use crate::account::task::Turn;
use crate::account::{Check, Task};

impl Report {
    pub fn json(&self) -> Value {
        json!({
            "run_id": self.id,
            "headline": self.trust.headline,
            "cost_usd": self.cost,
            "notices": self.notices,
            "parts": Value::from_iter(self.sections.iter().filter(|section| section.is_worth_showing()).map(part)),
        })
    }
}

fn part(section: &Section) -> Value {
    json!({
        "scope": section.scope,
        "workflow": section.workflow,
        "plan": section.plan,
        "headline": section.trust.headline,
        "error": section.failure,
        "tasks": Value::from_iter(section.tasks.iter().map(task)),
        "checks": Value::from_iter(section.checks.iter().map(check)),
        "iterations": section.iterations,
        "notices": section.notices,
        "summary": section.summary.as_deref().map(str::trim),
        "cost_usd": section.cost,
    })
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
