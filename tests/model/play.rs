//! Plays a scenario: starts `wf`, acts on its cues, consults the oracle, and resumes until the run is done.

use std::fmt;

use super::moments::{Moments, task_of};
use super::oracle::{self, Accepted, Finding, Oracle};
use super::person::{Kind, Person};
use super::rig::{RUN_BRANCH, Rig};
use super::scenario::{Deed, Kill, Mischief, Moment, Scenario, Task};
use super::session::{Cue, Session};
use crate::common::Output;

/// Enough for a kill, a start that was never recorded, and a stop for each deed.
const MOST_SESSIONS: usize = 8;

pub struct Failure {
    pub violation: String,
    account: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "VIOLATION: {}\n\n{}", self.violation, self.account)
    }
}

/// Returns what happened, in one line.
pub fn run(scenario: Scenario) -> Result<String, Failure> {
    let account = scenario.to_string();
    let panicked = Failure { violation: "the model panicked: see its message above".to_owned(), account };
    std::panic::catch_unwind(|| run_until_killed(scenario)).unwrap_or(Err(panicked))
}

/// A kill that the run never reaches is brought forward until it does.
fn run_until_killed(mut scenario: Scenario) -> Result<String, Failure> {
    const FIRST_CALL: Moment = Moment::AgentCall(Task::Phase(1));
    loop {
        let mut play = Play::new(&scenario);
        play.run_to_the_end().map_err(|violation| play.failure(violation))?;
        let earlier = match play.pending_kill {
            None => return Ok(play.story.join("; ")),
            Some(Kill::CrashPoint(point)) if point > 0 => Kill::CrashPoint(point / 2),
            Some(Kill::At(moment)) if moment != FIRST_CALL => Kill::At(FIRST_CALL),
            Some(kill) => return Err(play.failure(format!("the kill never happened: {kill:?}"))),
        };
        scenario.kill = Some(earlier);
    }
}

struct Play<'a> {
    scenario: &'a Scenario,
    rig: Rig,
    person: Person,
    accepted: Accepted,
    moments: Moments,
    pending_deeds: Vec<(Moment, Deed)>,
    pending_mischief: Vec<(Task, Mischief)>,
    pending_kill: Option<Kill>,
    /// An agent is working in the checkout, or has been and `wf` may not have looked since.
    agent_has_the_checkout: bool,
    /// An agent has misbehaved in the checkout, and `wf` has not yet had the time to clear up.
    is_in_disarray: bool,
    story: Vec<String>,
    transcript: String,
}

impl<'a> Play<'a> {
    fn new(scenario: &'a Scenario) -> Self {
        let rig = Rig::new(scenario);
        Self {
            scenario,
            person: Person::new(&rig),
            rig,
            accepted: Accepted::default(),
            moments: Moments::default(),
            pending_deeds: scenario.deeds.clone(),
            pending_mischief: scenario.mischief.clone(),
            pending_kill: scenario.kill,
            agent_has_the_checkout: false,
            is_in_disarray: false,
            story: Vec::new(),
            transcript: String::new(),
        }
    }

    fn run_to_the_end(&mut self) -> Finding {
        let jobs = self.scenario.jobs.to_string();
        let build = ["build", "plan.md", "--json", "--agent-cmd", "agent", "--check", "check project", "--jobs", &jobs];
        let mut has_a_run = false;
        let mut last_words = String::new();
        for number in 0..MOST_SESSIONS {
            let output = self.session(if has_a_run { &["resume", "--json"] } else { &build }, number == 0)?;
            has_a_run = !["there are no runs", "before it began"].iter().any(|words| output.stderr.contains(words));
            let may_stop = !self.person.done.is_empty() || self.is_in_disarray || !has_a_run;
            self.judge_session(&output)?;
            match output.status {
                Some(0) => return self.judge_end(&output),
                None => self.do_deeds(&[Moment::Stopped]),
                Some(1..=3) if may_stop => self.make_way(),
                _ => return Err(format!("wf stopped with nobody in the way: {}", error_of(&output))),
            }
            last_words = error_of(&output);
        }
        Err(format!("the run does not finish: {last_words}"))
    }

    fn session(&mut self, words: &[&str], is_first: bool) -> Result<Output, String> {
        let crash_point = match self.pending_kill {
            Some(Kill::CrashPoint(point)) if is_first => Some(point),
            _ => None,
        };
        let mut session = Session::start(&self.rig, words, crash_point);
        let directed = self.direct(&mut session);
        let output = session.end(&self.rig);
        self.transcript += &format!("--- wf {}\n{}", words[0], output.stderr);
        self.story.push(output.status.map_or("wf is killed".to_owned(), |code| format!("wf exits with {code}")));
        self.agent_has_the_checkout = false;

        let was_meant_to_die = directed? || crash_point.is_some();
        match output.status {
            None if was_meant_to_die => self.pending_kill = None,
            Some(0..=3) => {}
            status => return Err(format!("wf ended in an undocumented way: {status:?}")),
        }
        Ok(output)
    }

    /// Acts on the session's cues until it ends. Returns whether it is time for the kill instead.
    fn direct(&mut self, session: &mut Session) -> Result<bool, String> {
        while let Some(cue) = session.next_cue() {
            let moments = self.moments.of(&cue, &self.rig, self.scenario.phases());
            self.act_on(&cue, &moments)?;
            if matches!(self.pending_kill, Some(Kill::At(moment)) if moments.contains(&moment)) {
                return Ok(true);
            }
            session.reply();
        }
        if session.hangs() { Err("wf hangs: the session took too long".to_owned()) } else { Ok(false) }
    }

    fn act_on(&mut self, cue: &Cue, moments: &[Moment]) -> Finding {
        if cue.program == "agent" {
            return self.act_in_call(cue, moments);
        }
        if cue.program == "git" {
            self.do_deeds(moments);
            return Ok(());
        }
        self.agent_has_the_checkout = false;
        self.is_in_disarray = false;
        self.do_deeds(moments);
        self.person.turn += 1;
        Ok(())
    }

    fn act_in_call(&mut self, cue: &Cue, moments: &[Moment]) -> Finding {
        let task = task_of(cue);
        self.accepted.note_branch(&self.rig);
        self.accepted.allow_call(task)?;
        self.agent_has_the_checkout = self.scenario.is_serial();
        self.is_in_disarray = false;
        self.do_deeds(moments);
        if let Some(index) = self.pending_mischief.iter().position(|(planned, _)| *planned == task) {
            let (_, mischief) = self.pending_mischief.remove(index);
            self.misbehave(cue, task, mischief);
        }
        self.person.turn += 1;
        Ok(())
    }

    fn misbehave(&mut self, cue: &Cue, task: Task, mischief: Mischief) {
        let output = self.rig.shell("careless.sh", &cue.directory, &[mischief.function(), &task.id()]);
        let outcome = if output.status == Some(0) { "does" } else { "is refused" };
        self.story.push(format!("the agent {outcome} {mischief:?} in {task:?}"));
        if !self.scenario.is_serial() {
            return;
        }
        self.is_in_disarray = true;
        // wf cannot keep what came and went since it last looked, which may be before its latest git commands.
        let (kept, turn) = (self.rig.everything_kept(), self.person.turn);
        self.person.work.retain(|work| match &work.kind {
            Kind::Token(token) => work.turn < turn || kept.contains(token),
            Kind::Commit { .. } => work.turn < turn,
            _ => true,
        });
    }

    fn do_deeds(&mut self, moments: &[Moment]) {
        let due: Vec<_> = self.pending_deeds.extract_if(.., |(moment, _)| moments.contains(moment)).collect();
        for (moment, deed) in due {
            let outcome = self.do_deed(deed);
            self.story.push(format!("the person {outcome} {deed:?} at {moment:?}"));
        }
        // What a stop left must survive the next call.
        if moments == [Moment::Stopped] {
            self.person.turn += 1;
        }
    }

    fn do_deed(&mut self, deed: Deed) -> &'static str {
        // A commit on top of an agent's reset would leave no history that has both theirs and the accepted ones.
        if self.is_in_disarray && deed.builds_on_head() {
            return "sees the agent's mess and omits";
        }
        let before = self.person.work.len();
        let happened = self.person.act(&self.rig, deed);
        if self.agent_has_the_checkout {
            // Such a commit cannot be told from the agent's, so only its text must survive.
            let new = self.person.work.split_off(before);
            self.person.work.extend(new.into_iter().filter(|work| !matches!(work.kind, Kind::Commit { .. })));
        }
        if happened { "does" } else { "is refused" }
    }

    fn make_way(&mut self) {
        let objection = self.person.make_way(&self.rig);
        self.person.turn += 1;
        self.story.push(format!("the person makes way {objection}").trim().to_owned());
    }

    fn judge_session(&mut self, output: &Output) -> Finding {
        // A session that was killed, or refused to begin, has had no chance to clear up.
        self.is_in_disarray &= matches!(output.status, None | Some(2));
        self.accepted.note_branch(&self.rig);
        self.accepted.note_report(output);
        self.oracle().nothing_else_is_touched()?;
        if !self.is_in_disarray {
            self.oracle().nothing_is_lost()?;
        }
        oracle::attempts_were_not_wasted(output)
    }

    fn judge_end(&mut self, output: &Output) -> Finding {
        let branch = self.rig.branch();
        if branch != self.person.branch && branch != RUN_BRANCH {
            return Err(format!("the run ended where an agent had gone: on {branch:?}"));
        }
        self.make_way();
        self.oracle().run_is_complete(output)
    }

    fn oracle(&self) -> Oracle<'_> {
        Oracle { rig: &self.rig, scenario: self.scenario, person: &self.person, accepted: &self.accepted }
    }

    fn failure(&self, violation: String) -> Failure {
        let history = self.rig.git(&["log", "--graph", "--all", "--format=%h%d %cn: %s"]);
        let status = self.rig.git(&["status", "--short", "--branch"]);
        let story = self.story.join("\n  ");
        let account =
            format!("{}\nWhat happened:\n  {story}\n\n{}\n{history}\n{status}", self.scenario, self.transcript);
        Failure { violation, account }
    }
}

fn error_of(output: &Output) -> String {
    let document = oracle::document(output);
    document["error"]["message"].as_str().and_then(|message| message.lines().next()).unwrap_or_default().to_owned()
}
