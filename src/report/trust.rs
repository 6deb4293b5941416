//! The answer to "what can I trust?".

use serde::Serialize;

use super::section::Section;
use super::tone::{STATUSES, Tone, tone};
use crate::account::task::{APPROVED, DONE, FAILED, REJECTED, VERIFIED};
use crate::account::{self, Check, Task};
use crate::store::{Status, Summary};
use crate::text::count;

const IDS_SHOWN: usize = 20;
const FAILED_OR_REVOKED: &str = "not accepted, or no longer passing its checks";
const UNVERIFIED_OR_REVOKED: &str = "no check stands behind it now";

#[derive(Default, Serialize)]
pub struct Trust {
    tone: Tone,
    pub headline: String,
    /// What a person must hear, before all else.
    notices: Vec<String>,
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
    pub fn of_section(section: &Section) -> Self {
        let findings = findings(section, "when this part ended");
        Self::new(
            headline(&[section], section.notices.len()),
            section.notices.clone(),
            groups(&section.tasks),
            findings,
        )
    }

    /// A run with one section is that section. With more, each speaks for itself below a headline for them all.
    /// `notices` are those that belong to no section.
    pub fn of_run(sections: &[Section], notices: &[String], ending: Tone) -> Self {
        let is_new = |notice: &&String| !matches!(sections, [only] if only.notices.contains(notice));
        let own: Vec<_> = notices.iter().filter(is_new).cloned().collect();
        let notice_count = own.len() + sections.iter().map(|section| section.notices.len()).sum::<usize>();
        let (notices, groups, findings) = match sections {
            [only] => ([only.notices.clone(), own].concat(), groups(&only.tasks), findings(only, "at the end")),
            _ => (own, Vec::new(), sections.iter().map(overview).collect()),
        };
        let trust = Self::new(headline(&Vec::from_iter(sections), notice_count), notices, groups, findings);
        Self { tone: trust.tone.max(ending), ..trust }
    }

    fn new(headline: String, notices: Vec<String>, groups: Vec<Group>, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.tone));
        let tones = groups.iter().map(|group| group.tone).chain(findings.iter().map(|finding| finding.tone));
        let tone = tones.chain(notices.first().map(|_| Tone::Doubt)).max().unwrap_or_default();
        Self { tone, headline, notices, groups, findings }
    }
}

fn headline(sections: &[&Section], notices: usize) -> String {
    let tasks: Vec<_> = sections.iter().flat_map(|section| &section.tasks).collect();
    let checks: Vec<_> = sections.iter().flat_map(|section| &section.checks).collect();
    let nouns = sections.iter().filter(|section| !section.tasks.is_empty()).map(|section| section.noun.as_str());
    let claim = claim(&tasks, account::common_noun(nouns), &checks);
    let is_red = |section: &&&Section| section.checks.iter().any(|check| !check.ok && !check.outdated);
    let red = sections.iter().filter(is_red).count();
    let failed = sections.iter().filter(|section| section.failure.is_some()).count();
    let caveat = match (failed, red) {
        (1, _) if sections.len() == 1 => ", and the call failed".to_owned(),
        (1.., _) => format!(", and {} failed", count(failed, "call")),
        _ if tasks.is_empty() => String::new(),
        (_, 1) if sections.len() == 1 => ", and the project's checks fail".to_owned(),
        (_, 1..) => format!(", and the project's checks failed in {}", count(red, "part")),
        _ if notices == 0 => String::new(),
        _ => format!(", with {} to read", count(notices, "notice")),
    };
    let unchecked = match sections.iter().filter(|section| section.is_unchecked).count() {
        0 => String::new(),
        parts if parts == sections.len() => " No project check ran.".to_owned(),
        parts => format!(" No project check ran in {}.", count(parts, "part")),
    };
    format!("{claim}{caveat}.{unchecked}")
}

fn claim(tasks: &[&Task], noun: &str, checks: &[&Check]) -> String {
    let having = |status: &str| tasks.iter().filter(|task| task.status == status).count();
    let (verified, all) = (having(VERIFIED), tasks.len());
    let passed = checks.iter().filter(|check| check.ok).count();
    match (verified, all) {
        (_, 0) if checks.is_empty() => "No check ran, so nothing here is verified".to_owned(),
        (_, 0) => format!("{passed} of {} passed", count(checks.len(), "check")),
        (0, _) if having(APPROVED) + having(REJECTED) > 0 => {
            format!("{} of {} approved", having(APPROVED), count(all, noun))
        }
        (0, _) if having(DONE) == all => format!("Every {noun} is done, but this run verified none"),
        (0, _) => format!("No {noun} is verified"),
        (1, 1) => format!("The one {noun} is verified"),
        (1, _) => format!("1 of {all} {noun}s is verified"),
        _ if verified == all => format!("All {all} {noun}s are verified"),
        _ => format!("{verified} of {all} {noun}s are verified"),
    }
}

/// How the run stands.
pub fn standing(run: &Summary) -> (Tone, String) {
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
        if task.is_revoked() {
            group.meaning = if task.status == FAILED { FAILED_OR_REVOKED } else { UNVERIFIED_OR_REVOKED };
        }
        group.count += 1;
        group.ids.extend((group.count <= IDS_SHOWN).then(|| task.id.clone()));
    }
    groups.retain(|group| group.count > 0);
    groups
}

/// `end` says when a check's last run was, if no work followed it.
fn findings(section: &Section, end: &str) -> Vec<Finding> {
    let failure = section.failure.iter().map(|message| {
        let (scope, why) = (section.scope.as_deref().unwrap_or_default(), message.lines().next().unwrap_or_default());
        Finding { tone: Tone::Bad, text: format!("The call `{scope}` failed: {why}") }
    });
    let checks = section.checks.iter().map(|check| {
        let (name, failure) = (check.command.lines().next().unwrap_or_default(), check.failure.as_deref());
        let (tone, result) = match (check.ok, check.outdated) {
            (true, false) => (Tone::Good, format!("passed {end}")),
            (false, false) => (Tone::Bad, format!("{} {end}", failure.unwrap_or("failed"))),
            (_, true) => (Tone::Doubt, "has had no final run".to_owned()),
        };
        let place = check.dir.as_ref().map(|dir| format!(" in `{dir}`")).unwrap_or_default();
        let (tone, remark) = if check.flaky { (tone.max(Tone::Doubt), " It is flaky.") } else { (tone, "") };
        Finding { tone, text: format!("The check `{name}`{place} {result}.{remark}") }
    });
    let revoked = section.tasks.iter().filter(|task| task.is_revoked()).map(|task| {
        let why = task.note.as_deref().and_then(|note| note.lines().next()).unwrap_or("no reason was given");
        let text = format!("At first {} {} was verified, but it is now {}: {why}", section.noun, task.id, task.status);
        Finding { tone: tone(&task.status), text }
    });
    let unchecked = section.is_unchecked.then(|| Finding {
        tone: Tone::Doubt,
        text: "Nothing checked the project as a whole. Name its test command with `--check`.".to_owned(),
    });
    let inherited = section.earlier_runs.iter().filter(|run| !run.tasks.is_empty()).map(|run| {
        let ids = run.tasks.iter().take(IDS_SHOWN).cloned().collect::<Vec<_>>().join(", ");
        let more = if run.tasks.len() > IDS_SHOWN { ", …" } else { "" };
        let tasks = format!("{} ({ids}{more})", count(run.tasks.len(), &section.noun));
        Finding { tone: Tone::Good, text: format!("The earlier run `{}` built and judged {tasks}.", run.id) }
    });
    failure.chain(revoked).chain(unchecked).chain(checks).chain(inherited).collect()
}

fn overview(section: &Section) -> Finding {
    Finding { tone: section.trust.tone, text: format!("{}. {}", section.title, section.trust.headline) }
}
