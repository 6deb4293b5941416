//! Screens, drawn from streams, and keys.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use insta::assert_snapshot;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyModifiers};
use serde_json::{Value, json};

use super::{App, Watched, Wish, view};
use crate::event::{Event, Level, Writer};
use crate::files;
use crate::store::{Journal, Project, Request, RunDir, Start};

/// 22:00 UTC.
const EVENING: f64 = 1_767_304_800.0;

struct Scene {
    app: App,
    stream: Writer,
    time: f64,
    _directory: tempfile::TempDir,
}

impl Scene {
    fn new(title: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let project = Project { root: directory.path().to_owned(), state: directory.path().join("state") };
        let dir = RunDir::at(project.state.join("runs/20260101-220000-ab12"));
        std::fs::create_dir_all(&dir.path).unwrap();
        Journal::create(&dir.journal_path(), Start { run_id: dir.id(), ..Start::default() }).unwrap();
        let stream = Writer::open(&dir.events_path()).unwrap();
        let mut app = App::new(project, Watched::open(dir, title.to_owned()).unwrap(), Arc::new(AtomicBool::new(true)));
        app.zone = jiff::tz::TimeZone::UTC;
        let mut scene = Self { app, stream, time: EVENING, _directory: directory };
        scene.emit("started", json!({ "run_id": "20260101-220000-ab12" }));
        scene
    }

    /// As `wf.emit` does, twenty seconds after the event before.
    fn emit(&mut self, kind: &str, fields: Value) -> &mut Self {
        let Value::Object(mut data) = fields else { panic!("the fields need names") };
        let message = data.remove("message").and_then(|message| serde_json::from_value(message).ok());
        let level = data.remove("level").map_or(Level::Info, |level| serde_json::from_value(level).unwrap());
        let scope = data.remove("scope").and_then(|scope| serde_json::from_value(scope).ok());
        self.stream.write(&Event { time: self.time, scope, data, ..Event::new(kind, level, message) }).unwrap();
        self.time += 20.0;
        self
    }

    fn ask(&mut self, question: &str, choices: &[&str], free_text: bool) -> &mut Self {
        let question = json!({ "key": "k", "question": question, "choices": choices, "free_text": free_text });
        self.emit("question", json!({ "question": question }))
    }

    fn key(&mut self, key: impl Into<KeyEvent>) -> Option<Wish> {
        self.screen();
        self.app.handle(&Input::Key(key.into()))
    }

    /// Types `keys`, in which a line feed is Enter.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            assert_eq!(self.key(if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) }), None);
        }
        self
    }

    fn screen(&mut self) -> String {
        self.screen_of(80, 24)
    }

    fn screen_of(&mut self, width: u16, height: u16) -> String {
        self.app.refresh(self.time);
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| view::draw(frame, &mut self.app)).unwrap();
        terminal.backend().to_string()
    }

    fn answer(&self) -> Option<String> {
        self.app.run.dir.mailbox().answer("k")
    }
}

/// Two lanes at work, after one phase that was accepted.
fn build() -> Scene {
    let mut scene = Scene::new("build plan.md");
    let task = |id, title, after: &[u8]| json!({ "id": id, "title": title, "status": "pending", "depends_on": after });
    let tasks = [
        task(1, "Schema", &[]),
        task(2, "Import from CSV", &[1]),
        task(3, "Export, with a title too long to fit", &[1]),
        task(4, "Manual", &[1, 2, 3]),
    ];
    let plan = "# Ledger\n\n### Phase 1: Schema\n\n- [x] Tables\n\n```sh\n# not a heading\n```\n";
    std::fs::write(scene.app.project.root.join("plan.md"), plan).unwrap();
    let conversation = |task| json!({ "agent": "claude", "task": task, "takeover": ["claude", "--resume", task] });
    scene
        .emit("tasks", json!({ "path": "plan.md", "noun": "phase", "tasks": tasks }))
        .emit(
            "iteration",
            json!({ "message": "Iteration 1 of at most 5", "number": 1, "limit": 5, "threshold": 180_000 }),
        )
        .emit("usage", json!({ "task": "1", "total_tokens": 1_250_000, "total_cost": 3.406 }))
        .emit("task", json!({ "id": "1", "status": "verified", "message": "  phase 1 is verified: 0a1b2c3, 2 files" }))
        .emit("task", json!({ "id": "2", "status": "running", "attempt": 2, "cost": 0.5, "note": "a check failed" }))
        .emit("task", json!({ "id": "3", "status": "running", "attempt": 1 }))
        .emit("conversation", conversation("2"))
        .emit("conversation", conversation("3"))
        .emit("activity", json!({ "task": "2", "tool": "check", "text": "make test" }))
        .emit("check", json!({ "task": "2", "command": "make test", "failure": "exited with 2", "output": "1 failed" }))
        .emit("activity", json!({ "task": "2", "text": "A quoted comma splits the field, so I will fix the reader." }))
        .emit("activity", json!({ "task": "2", "tool": "Edit", "text": "src/import.rs", "context": 168_000 }))
        .emit("activity", json!({ "task": "3", "tool": "Bash", "text": "cargo test export", "context": 45_000 }))
        .emit("log", json!({ "level": "warn", "message": "phase 1 edited tests/schema.rs" }));
    scene
}

#[test]
fn a_build() {
    let mut scene = build();
    assert_snapshot!("build", scene.screen());
    assert_snapshot!("build_wide", scene.screen_of(120, 30));
    assert_snapshot!("task", scene.press("\n").screen());
    assert_snapshot!("plan", scene.press("P").screen());
    assert_snapshot!("keys", scene.press("?").screen());
}

#[test]
fn two_builds_keep_their_tasks_plans_and_conversations_apart() {
    let mut scene = Scene::new("night");
    for (scope, limit) in [("a", 5), ("b", 7)] {
        let plan = format!("{scope}.md");
        std::fs::write(scene.app.project.root.join(&plan), format!("The plan of {scope}")).unwrap();
        let tasks = json!([{ "id": 1, "title": format!("First of {scope}") }, { "id": 2, "depends_on": [1] }]);
        scene
            .emit("tasks", json!({ "scope": scope, "path": plan, "noun": "phase", "tasks": tasks }))
            .emit("iteration", json!({ "scope": scope, "number": 1, "limit": limit }))
            .emit("task", json!({ "scope": scope, "id": 1, "status": "running" }))
            .emit("conversation", json!({ "scope": scope, "task": 1, "takeover": [scope] }))
            .emit("activity", json!({ "scope": scope, "task": 1, "text": format!("Working for {scope}") }));
    }
    scene.emit("task", json!({ "scope": "a", "id": 1, "status": "verified" }));
    assert_snapshot!("two_builds", scene.screen());
    assert!(scene.press("P").screen().contains("The plan of b"));
    let first = scene.press("og\n").screen();
    assert!(first.contains("Working for a") && !first.contains("Working for b"), "{first}");
    let Some(Wish::TakeOver(conversation)) = scene.press("t").key(KeyCode::Char('y')) else { panic!("no take-over") };
    assert_eq!(conversation.command, ["a"]);
    assert_eq!(scene.app.run.account.feeds.conversation(Some("a/1")), Some(&conversation));
    assert!(scene.press("P").screen().contains("The plan of a"));
}

#[test]
fn a_wait_is_shown_until_it_ends() {
    let mut scene = build();
    scene.emit("wait", json!({ "agent": "claude", "reason": "is at its usage limit", "ends": EVENING + 7200.0 }));
    assert_snapshot!("wait", scene.screen());
    scene.time = EVENING + 7201.0;
    assert!(!scene.screen().contains("aiting"));
}

#[test]
fn a_failure() {
    let mut scene = build();
    let error = json!({ "kind": "failed", "message": "no progress in 2 iterations", "hint": "read the summary" });
    scene.emit("finished", json!({ "status": "failed", "reason": "stuck", "error": error }));
    scene.app.hosting = Arc::default();
    assert_snapshot!("failed", scene.screen());
}

#[test]
fn a_workflow_with_only_steps_logs_and_agent_calls() {
    let mut scene = Scene::new("triage");
    scene
        .emit("step", json!({ "key": "list", "status": "running" }))
        .emit("log", json!({ "message": "2 reports to read" }))
        .emit("step", json!({ "key": "list", "status": "done" }))
        .emit("step", json!({ "key": "read/1", "status": "running" }));
    assert_snapshot!("steps", scene.screen());
    scene
        .emit("conversation", json!({ "agent": "claude" }))
        .emit("activity", json!({ "tool": "Read", "text": "reports/1.txt", "context": 21_000 }));
    assert_snapshot!("steps_and_agent", scene.screen());
}

#[test]
fn feedback_can_be_read_while_approval_is_asked_for() {
    let mut scene = Scene::new("plan");
    std::fs::write(scene.app.project.root.join("review.md"), "# Needs revision\n\nPhase 2 has no check.\n").unwrap();
    scene
        .emit("document", json!({ "title": "Plan", "path": "absent.md" }))
        .emit("document", json!({ "title": "Review 1: tests", "path": "review.md" }))
        .ask("Approve the plan?", &["approve", "abort"], true);
    assert_snapshot!("documents", scene.press("d").screen());
    assert_snapshot!("feedback", scene.press("\n3Add a check, please").screen());
    assert_eq!(scene.press("\n").answer().as_deref(), Some("Add a check, please"));
    assert!(!scene.screen().contains("Question"));
    assert!(scene.press("P").screen().contains("Cannot read"));
}

#[test]
fn a_choice_needs_choosing_before_enter_sends_it() {
    let mut scene = build();
    scene.ask("Phase 2 has failed.", &["retry", "skip", "abort"], false);
    assert_snapshot!("question", scene.screen());
    assert_eq!(scene.press("\n9").answer(), None);
    scene.key(KeyCode::Left);
    scene.key(KeyCode::Left);
    assert_eq!(scene.press("\n").answer().as_deref(), Some("skip"));
}

#[test]
fn an_answer_can_be_edited_and_pasted() {
    let mut scene = Scene::new("flow");
    assert!(scene.ask("Why?", &[], false).press("\n").screen().contains("the answer is empty"));
    scene.press("é wrong");
    scene.key(KeyEvent::new(KeyCode::Char('w'), KeyModifiers::CONTROL));
    scene.app.handle(&Input::Paste("one\r\ntwo\x1b[31m".to_owned()));
    for key in [KeyCode::Home, KeyCode::Right, KeyCode::Backspace, KeyCode::Char('日')] {
        scene.key(key);
    }
    assert_eq!(scene.press("\n").answer().as_deref(), Some("日 one\ntwo"));
}

#[test]
fn stopping_is_confirmed_and_pausing_is_not() {
    let mut scene = build();
    let mailbox = scene.app.run.dir.mailbox();
    assert!(scene.press("snp").screen().contains("pausing") && !mailbox.has(Request::Stop));
    assert!(scene.press("sy").screen().contains("stopping") && mailbox.has(Request::Stop));
}

#[test]
fn the_selected_task_is_the_one_that_is_taken_over() {
    for (keys, task) in [("t", "2"), ("jt", "3")] {
        let Some(Wish::TakeOver(conversation)) = build().press(keys).key(KeyCode::Char('y')) else { panic!() };
        assert_eq!(conversation.command, ["claude", "--resume", task]);
    }
}

#[test]
fn the_log_follows_new_lines_only_while_it_is_at_its_end() {
    let mut scene = Scene::new("flow");
    (0..50).for_each(|number| _ = scene.emit("log", json!({ "message": format!("line {number}") })));
    assert!(!scene.press("lk").emit("log", json!({ "message": "newer" })).screen().contains("newer"));
    assert!(scene.press("G").emit("log", json!({ "message": "newest" })).screen().contains("newest"));
}

#[test]
fn odd_events_are_drawn_as_text_in_every_view_at_any_size() {
    let mut scene = build();
    let text = format!("\x1b]0;title\x07\x1b[2J\u{202e}\t日本語\r\n{}", "long ".repeat(100));
    let names = "message id key title status note task lane tool text command agent reason path ends context threshold \
                 tasks depends_on question cost attempt number";
    for value in [json!(text), json!(-1e300), json!({}), json!([text, { "id": text }])] {
        for kind in "log step tasks task activity check usage iteration wait document conversation question".split(' ')
        {
            scene.emit(kind, names.split_whitespace().map(|name| (name, value.clone())).collect());
        }
    }
    scene.emit("task", json!({ "id": text, "status": "running" })).ask(&text, &[&text, &text], true);
    for keys in ["o", "\n", "l", "P", "d", "\n", "b", "?", "3a"] {
        scene.press(keys);
        for (width, height) in [(1, 1), (40, 12), (41, 13), (80, 24), (300, 90)] {
            let screen = scene.screen_of(width, height);
            assert!(!screen.contains(|c: char| c == '\u{202e}' || c.is_control() && c != '\n'), "{screen}");
            assert!(!screen.contains("[2J"), "{screen}");
        }
    }
}

#[test]
fn a_message_goes_to_all_the_agents_or_to_the_selected_one() {
    let mut scene = build();
    assert!(scene.press("mquit using pandas").screen().contains("> quit using pandas"));
    // A question that comes meanwhile gets none of the typing.
    scene.ask("Which?", &["a", "b"], true).press(" 1\n");
    assert!(scene.screen().contains("The run has your message."));
    assert!(scene.press("Mtabs").screen().contains("To the agent of 2 Import from CSV"));
    scene.press("\nmnever mind").key(KeyCode::Esc);
    assert!(scene.press("m\n").screen().contains("Not possible: the message is empty"));
    scene.key(KeyCode::Esc);
    assert!(scene.press("gM").screen().contains("1 Schema is finished"));
    let sent = scene.app.run.dir.mailbox().messages();
    let sent: Vec<_> = sent.iter().map(|message| (message.text.as_str(), message.task.as_deref())).collect();
    assert_eq!(sent, [("quit using pandas 1", None), ("tabs", Some("2"))]);
    assert_eq!(scene.answer(), None);
}

#[test]
fn a_run_that_a_later_one_has_replaced_takes_no_message() {
    let mut scene = Scene::new("build plan.md");
    for (time, id) in [(EVENING, scene.app.run.dir.id()), (EVENING + 60.0, "later".to_owned())] {
        let start = json!({ "time": time, "type": "start", "version": 1, "run_id": id, "workflow": "build", "subject": "plan.md" });
        files::write(&scene.app.project.run_dir(&id).journal_path(), &files::json_line(&start)).unwrap();
    }
    assert!(scene.press("m").screen().contains("the run is over"));
}
