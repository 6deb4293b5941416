//! How other processes speak to a run: by leaving files, which work whether or not it is alive.

use std::fs::{self, File};
use std::path::PathBuf;

use crate::error::Result;
use crate::{files, text};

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

    /// While the returned file is open, the run waits for answers instead of pausing.
    pub fn attend(&self) -> Option<File> {
        fs::create_dir_all(&self.directory).ok()?;
        File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(self.directory.join("attendants"))
            .ok()
            .filter(|file| file.lock_shared().is_ok())
    }

    pub fn is_attended(&self) -> bool {
        File::options().append(true).open(self.directory.join("attendants")).is_ok_and(|file| file.try_lock().is_err())
    }
}
