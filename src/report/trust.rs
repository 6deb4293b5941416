//! The answer to "what can I trust?".

use serde::Serialize;

use super::account::Account;
use super::task::{APPROVED, DONE, REJECTED, STATUSES, Task, VERIFIED};
use super::{Tone, count};
use crate::store::{Status, Summary};

const IDS_SHOWN: usize = 20;

#[derive(Serialize)]
pub struct Trust {
    tone: Tone,
    headline: String,
    /// How the run stands.
    standing: String,
    groups: Vec<Group>,
    /// Whatever else bears on it, worst first.
    findings: Vec<Finding>,
}

/// The tasks of one status.
#[derive(Serialize)]
struct Group {
    status: String,
    tone: Tone,
    meaning: &'static str,
    count: usize,
    ids: Vec<String>,
}

#[derive(Serialize)]
struct Finding {
    tone: Tone,
    text: String,
}

impl Trust {
    pub fn of(account: &Account, run: &Summary) -> Self {
        let (groups, findings) = (groups(&account.tasks), findings(account));
        let (ending, standing) = standing(run);
        let tones = groups.iter().map(|group| group.tone).chain(findings.iter().map(|finding| finding.tone));
        let tone = tones.max().unwrap_or_default().max(ending);
        Self { tone, headline: headline(account), standing, groups, findings }
    }
}

fn headline(account: &Account) -> String {
    let (all, noun) = (account.tasks.len(), &account.noun);
    let having = |status: &str| account.tasks.iter().filter(|task| task.status == status).count();
    let verified = having(VERIFIED);
    let red = account.checks.iter().any(|check| !check.ok && !check.outdated);
    let passed = account.checks.iter().filter(|check| check.ok).count();
    let claim = match (verified, all) {
        (_, 0) if account.checks.is_empty() => return "No check ran, so nothing here is verified.".to_owned(),
        (_, 0) => return format!("{passed} of {} passed.", count(account.checks.len(), "check")),
        (0, _) if having(APPROVED) + having(REJECTED) > 0 => {
            format!("{} of {} approved", having(APPROVED), count(all, noun))
        }
        (0, _) if having(DONE) == all => format!("Every {noun} is done, but this run verified none"),
        (0, _) => format!("No {noun} is verified"),
        (1, 1) => format!("The one {noun} is verified"),
        (1, _) => format!("1 of {all} {noun}s is verified"),
        _ if verified == all => format!("All {all} {noun}s are verified"),
        _ => format!("{verified} of {all} {noun}s are verified"),
    };
    match (red, account.notices.len()) {
        (true, _) => format!("{claim}, and the project's checks fail."),
        (_, 0) => format!("{claim}."),
        (_, notices) => format!("{claim}, with {} to read.", count(notices, "notice")),
    }
}

fn standing(run: &Summary) -> (Tone, String) {
    let error = run.finish.as_ref().and_then(|finish| finish.error.as_ref());
    let why = error.and_then(|error| error.message.lines().next()).unwrap_or_default();
    match run.status {
        Status::Done => (Tone::Good, "The run finished.".to_owned()),
        Status::Running => (Tone::Neutral, "The run is still going.".to_owned()),
        Status::Paused => (Tone::Doubt, format!("The run is paused: {why}")),
        Status::Interrupted if run.finish.is_none() => (Tone::Doubt, "The run's process died part way.".to_owned()),
        Status::Interrupted => (Tone::Doubt, "The run was interrupted.".to_owned()),
        Status::Failed => (Tone::Bad, format!("The run failed: {why}")),
    }
}

fn groups(tasks: &[Task]) -> Vec<Group> {
    let group = |status: &str, tone, meaning| Group { status: status.to_owned(), tone, meaning, count: 0, ids: vec![] };
    let mut groups = Vec::from(STATUSES.map(|(status, tone, meaning)| group(status, tone, meaning)));
    for task in tasks {
        let position = groups.iter().position(|group| group.status == task.status).unwrap_or_else(|| {
            groups.push(group(&task.status, Tone::Neutral, "the workflow's own word"));
            groups.len() - 1
        });
        let group = &mut groups[position];
        group.count += 1;
        group.ids.extend((group.count <= IDS_SHOWN).then(|| task.id.clone()));
    }
    groups.retain(|group| group.count > 0);
    groups
}

fn findings(account: &Account) -> Vec<Finding> {
    let checks = account.checks.iter().map(|check| {
        let (name, failure) = (check.command.lines().next().unwrap_or_default(), check.failure.as_deref());
        let (tone, result) = match (check.ok, check.outdated) {
            (true, false) => (Tone::Good, "passed at the end".to_owned()),
            (false, false) => (Tone::Bad, format!("{} at the end", failure.unwrap_or("failed"))),
            (_, true) => (Tone::Doubt, "has had no final run".to_owned()),
        };
        Finding { tone, text: format!("The check `{name}` {result}.") }
    });
    let notices = account.notices.iter().map(|notice| Finding { tone: Tone::Doubt, text: format!("Notice: {notice}") });
    let mut findings: Vec<_> = checks.chain(notices).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.tone));
    findings
}
