//! What each key does.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::answer::Reaction;
use super::app::{App, Doubt, Page, Position, Tab, Wish};
use super::watched::{Standing, Watched};
use crate::error::{Error, Result, kind};
use crate::store::{Lock, Request, Status};

/// For the page that `?` opens.
pub const KEYS: [(&str, &str); 16] = [
    ("Tab, Shift-Tab", "Next and previous view"),
    ("o l P d b", "Overview, log, plan, documents, browser of runs"),
    ("↑ ↓, k j", "Move or scroll; also PgUp, PgDn, Space, g and G"),
    ("Enter", "Open the selected task, document or run"),
    ("Esc", "Go back; in the overview, follow the work again"),
    ("1-9, ← →", "Choose an answer; Enter sends it"),
    ("m, M", "Write to all the agents; to the selected task's alone"),
    ("Alt-Enter", "Start a new line in an answer or a message"),
    ("p, Ctrl-P", "Pause when the work in hand is done"),
    ("s, Ctrl-S", "Stop now; the run can be resumed"),
    ("r", "Resume the run in this terminal"),
    ("t, Ctrl-T", "Take over: talk to the agent yourself, then let the run go on"),
    ("q", "Leave; a run that was started in this terminal is stopped"),
    ("Ctrl-C", "The same, without asking"),
    ("?", "These keys"),
    ("", "While you type, use the keys with Ctrl."),
];

impl App {
    pub(super) fn handle(&mut self, input: &Event) -> Option<Wish> {
        let draft = self.letter.as_mut().map(|letter| &mut letter.draft).or(self.draft.as_mut());
        let key = match (input, draft) {
            (Event::Key(key), _) => key,
            (Event::Paste(text), Some(draft)) => {
                draft.paste(text);
                return None;
            }
            _ => return None,
        };
        self.remark = None;
        self.press(key).unwrap_or_else(|error| {
            self.complain(&error);
            None
        })
    }

    fn press(&mut self, key: &KeyEvent) -> Result<Option<Wish>> {
        let with_control = key.modifiers.contains(KeyModifiers::CONTROL);
        if with_control && key.code == KeyCode::Char('c') {
            return Ok(self.leave());
        }
        if let Some(doubt) = self.doubt.take() {
            return match doubt {
                _ if !matches!(key.code, KeyCode::Char('y' | 'Y')) => Ok(None),
                Doubt::Stop => self.request(Request::Stop).map(|()| None),
                Doubt::StopAndLeave => Ok(self.leave()),
                Doubt::TakeOver(conversation) => Ok(Some(Wish::TakeOver(conversation))),
            };
        }
        if self.offer_to_letter(key)? || (self.letter.is_none() && self.offer_to_question(key)?) {
            return Ok(None);
        }
        match key.code {
            KeyCode::Char('p') => self.request(Request::Pause)?,
            KeyCode::Char('s') => self.doubt = Some(self.require_live().map(|()| Doubt::Stop)?),
            KeyCode::Char('t') => self.doubt = Some(self.take_over()?),
            _ if with_control => {}
            KeyCode::Char('q') if self.is_hosting() => self.doubt = Some(Doubt::StopAndLeave),
            KeyCode::Char('q') => return Ok(Some(Wish::Leave)),
            KeyCode::Char('m') => self.write_to_all()?,
            KeyCode::Char('M') => self.write_to_selected()?,
            KeyCode::Char('r') => return self.resume().map(Some),
            KeyCode::Enter if self.page.is_none() => self.open_selected()?,
            code => self.navigate(code),
        }
        Ok(None)
    }

    /// Returns whether the question took the key.
    fn offer_to_question(&mut self, key: &KeyEvent) -> Result<bool> {
        let Some(draft) = &mut self.draft else { return Ok(false) };
        match draft.handle(key) {
            Reaction::Ignored => Ok(false),
            Reaction::Taken => Ok(true),
            Reaction::Send(typed) => {
                self.run.dir.mailbox().send_answer(&draft.question.key, &draft.question.accept(&typed)?).map(|()| true)
            }
        }
    }

    fn navigate(&mut self, code: KeyCode) {
        let (count, screenful) = (Tab::ALL.len(), self.position().height.saturating_sub(1).max(1) as isize);
        match code {
            KeyCode::Tab => self.go(Tab::ALL[(self.tab as usize + 1) % count]),
            KeyCode::BackTab => self.go(Tab::ALL[(self.tab as usize + count - 1) % count]),
            KeyCode::Char('o') => self.go(Tab::Overview),
            KeyCode::Char('l') => self.go(Tab::Log),
            KeyCode::Char('P') => self.go(Tab::Plan),
            KeyCode::Char('d') => self.go(Tab::Documents),
            KeyCode::Char('b') => self.go(Tab::Runs),
            KeyCode::Char('?') if self.page != Some(Page::Keys) => self.open(Page::Keys),
            KeyCode::Esc | KeyCode::Char('?') if self.page.is_some() => self.page = None,
            KeyCode::Esc if self.tab == Tab::Overview => self.position().chosen = None,
            KeyCode::Esc => self.go(Tab::Overview),
            KeyCode::Up | KeyCode::Char('k') => self.position().shift(-1),
            KeyCode::Down | KeyCode::Char('j') => self.position().shift(1),
            KeyCode::PageUp => self.position().shift(-screenful),
            KeyCode::PageDown | KeyCode::Char(' ') => self.position().shift(screenful),
            KeyCode::Home | KeyCode::Char('g') => self.position().shift(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => self.position().shift(isize::MAX),
            _ => {}
        }
        // At its end, the log follows new lines.
        let log = &mut self.positions[Tab::Log as usize];
        log.chosen.take_if(|row| *row >= log.last);
    }

    fn go(&mut self, tab: Tab) {
        (self.tab, self.page) = (tab, None);
        if tab == Tab::Runs {
            self.runs = self.project.runs();
        }
    }

    fn open(&mut self, page: Page) {
        self.page = Some(page);
        *self.position() = Position::default();
    }

    fn open_selected(&mut self) -> Result<()> {
        let row = self.selected(self.tab);
        let page = match self.tab {
            Tab::Overview => self
                .selected_item()
                .map(|item| Page::Task { scope: item.scope().map(str::to_owned), id: item.task.id.clone() }),
            Tab::Documents => {
                let document = self.run.account.documents.get(row);
                document.map(|document| Page::Document(document.title.clone(), document.path.clone()))
            }
            Tab::Runs => return self.switch_to(row),
            Tab::Log | Tab::Plan => None,
        };
        page.into_iter().for_each(|page| self.open(page));
        Ok(())
    }

    fn switch_to(&mut self, row: usize) -> Result<()> {
        if let Some(run) = self.runs.get(row).filter(|run| run.id != self.run.dir.id()) {
            if self.is_hosting() {
                return Err(refusal("this terminal is busy with its run").hint(format!("use `wf watch {}`", run.id)));
            }
            (self.run, self.positions) = (Watched::stored(run)?, Default::default());
        }
        self.go(Tab::Overview);
        Ok(())
    }

    fn require_live(&self) -> Result<()> {
        let is_live = self.run.is_live() || self.run.standing == Standing::TakenOver;
        if is_live { Ok(()) } else { Err(refusal("the run is not running")) }
    }

    fn request(&self, request: Request) -> Result<()> {
        self.require_live().and_then(|()| self.run.dir.mailbox().send(request))
    }

    /// A run of this process ends as it does on Ctrl-C without this display, which then closes.
    fn leave(&self) -> Option<Wish> {
        let is_interrupted = self.is_hosting() && signal_hook::low_level::raise(libc::SIGINT).is_ok();
        (!is_interrupted).then_some(Wish::Leave)
    }

    fn resume(&self) -> Result<Wish> {
        let selected = self.runs.get(self.selected(Tab::Runs)).filter(|_| self.tab == Tab::Runs);
        if selected.is_none() && !self.run.is_recorded() {
            return Err(refusal("this workflow records no run to resume"));
        }
        let run = self.project.find_run(Some(&selected.map_or_else(|| self.run.dir.id(), |run| run.id.clone())))?;
        let lock = if run.beside { &run.dir.path } else { &run.project.state };
        match (Lock::live_run(lock), run.replaced_by(&self.project.runs())) {
            _ if run.status == Status::Done => Err(refusal("that run is done")),
            (Some(_), _) if run.beside => Err(refusal("that run is running")),
            (Some(live), _) => Err(refusal(format!("run {live} is working in this checkout"))),
            (_, Some(later)) => Err(refusal(format!("run {} has taken its place", later.id))),
            _ => Ok(Wish::Resume(run.id)),
        }
    }

    fn take_over(&self) -> Result<Doubt> {
        if !self.run.is_recorded() {
            return Err(refusal("this workflow records no run, so it could not go on afterwards"));
        }
        let feeds = &self.run.account.feeds;
        let selected =
            self.selected_item().and_then(|item| feeds.get(item.scope(), &item.task.id)?.conversation.as_ref());
        let conversation = selected.or_else(|| feeds.conversation(None));
        conversation.cloned().map(Doubt::TakeOver).ok_or_else(|| refusal("no agent has begun a conversation"))
    }
}

pub(super) fn refusal(message: impl Into<String>) -> Error {
    Error::new(kind::USAGE, message)
}
