//! How other processes speak to a run: by leaving files, which work whether or not it is alive.

use std::fs::{self, File};
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use super::Message;
use crate::error::Result;
use crate::{files, text};

// Files that say something only while they are locked, so that a process that dies leaves nothing stale.
const ATTENDANTS: &str = "attendants";
const TAKEOVER: &str = "takeover";
const STANDBY: &str = "standby";

const MESSAGES: &str = "messages";

#[derive(Clone, Copy)]
pub enum Request {
    Pause,
    Stop,
}

#[derive(Clone)]
pub struct Mailbox {
    directory: PathBuf,
}

impl Mailbox {
    pub(super) fn in_directory(directory: PathBuf) -> Self {
        Self { directory }
    }

    fn request_path(&self, request: Request) -> PathBuf {
        self.directory.join(match request {
            Request::Pause => "pause",
            Request::Stop => "stop",
        })
    }

    pub fn send(&self, request: Request) -> Result<()> {
        files::write(&self.request_path(request), b"")
    }

    pub fn has(&self, request: Request) -> bool {
        self.request_path(request).exists()
    }

    pub fn has_any_request(&self) -> bool {
        self.has(Request::Pause) || self.has(Request::Stop)
    }

    /// Discards the requests that an earlier session obeyed.
    pub fn clear_requests(&self) -> Result<()> {
        [Request::Pause, Request::Stop].into_iter().try_for_each(|request| files::remove(&self.request_path(request)))
    }

    fn answer_path(&self, key: &str) -> PathBuf {
        self.directory.join(format!("answer-{}", &text::hash(key)[..16]))
    }

    pub fn send_answer(&self, key: &str, answer: &str) -> Result<()> {
        files::write(&self.answer_path(key), answer.as_bytes())
    }

    pub fn answer(&self, key: &str) -> Option<String> {
        fs::read_to_string(self.answer_path(key)).ok()
    }

    pub fn send_message(&self, message: &Message) -> Result<()> {
        files::write(&self.directory.join(MESSAGES).join(format!("{}.json", message.id)), &files::json_line(message))
    }

    /// All that have been sent, oldest first. The run's journal says which it has taken up.
    pub fn messages(&self) -> Vec<Message> {
        let paths = fs::read_dir(self.directory.join(MESSAGES)).into_iter().flatten().flatten().map(|file| file.path());
        let finished = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
        let mut messages: Vec<_> = finished.filter_map(|path| Message::parse(&fs::read(path).ok()?)).collect();
        messages.sort_by(|a, b| a.id.cmp(&b.id));
        messages
    }

    /// While the returned file is open, the run waits for answers instead of pausing.
    pub fn attend(&self) -> Option<File> {
        self.open(ATTENDANTS).filter(|file| file.lock_shared().is_ok())
    }

    pub fn is_attended(&self) -> bool {
        self.is_held(ATTENDANTS)
    }

    /// Stops the run for as long as the returned file is open. `None` if someone else has done so.
    pub fn take_over(&self) -> Option<File> {
        self.open(TAKEOVER).filter(|file| lock_within(file, 100))
    }

    pub fn is_taken_over(&self) -> bool {
        File::open(self.directory.join(TAKEOVER)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// While the returned file is open, this process promises to resume the run after a take-over.
    pub fn stand_by(&self) -> Option<File> {
        self.open(STANDBY).filter(|file| file.lock_shared().is_ok())
    }

    pub fn has_standby(&self) -> bool {
        self.is_held(STANDBY)
    }

    fn open(&self, name: &str) -> Option<File> {
        fs::create_dir_all(&self.directory).ok()?;
        File::options().read(true).append(true).create(true).open(self.directory.join(name)).ok()
    }

    fn is_held(&self, name: &str) -> bool {
        let Ok(file) = File::options().append(true).open(self.directory.join(name)) else { return false };
        !lock_within(&file, 3)
    }
}

/// Whoever only looks at a lock holds it for an instant, so one failure to take it proves nothing.
fn lock_within(file: &File, milliseconds: u32) -> bool {
    (0..milliseconds).any(|_| file.try_lock().inspect_err(|_| sleep(Duration::from_millis(1))).is_ok())
}
