//! `wf ralph` with real time and real files. Its decisions are tested in `tests/lua/plans/ralph_test.lua`.

mod pausing;
mod public_plans;

/// An agent that does a plan by writing a file and the summary.
pub const EXECUTOR: &str = r#"echo "$WF_PHASE" >> "$SCRATCH/calls"; echo x > "$WF_PHASE.txt"
for plan in .planning/phases/*/"$WF_PHASE"-PLAN.md; do echo Done. > "${plan%PLAN.md}SUMMARY.md"; done"#;

pub const PLAN: &str = "---\nwave: 1\ndepends_on: []\n---\n<objective>\nA part.\n</objective>\n";
