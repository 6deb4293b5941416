//! What may be done to a child while something else is waiting for its output: writing to it, and setting its end.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::sync::{Notify, mpsc};
use tokio::time::Instant;

use crate::error::{IoContext, Result};

#[derive(Default)]
pub struct Handle {
    input: RefCell<Option<Input>>,
    pub(super) ends_at: Cell<Option<Instant>>,
    pub(super) end_changed: Notify,
}

struct Input {
    queue: mpsc::UnboundedSender<Vec<u8>>,
    log: Option<(PathBuf, File)>,
}

impl Handle {
    /// Returns the child's end of a pipe for [`Self::write`].
    pub(super) fn open_input(&self, log: Option<PathBuf>) -> Result<File> {
        let log = log.map(|path| File::create(&path).during("write", &path).map(|file| (path, file))).transpose()?;
        let connect = || {
            let (reader, writer) = io::pipe()?;
            Ok((reader, pipe::Sender::from_owned_fd(writer.into())?))
        };
        let (reader, writer) = connect().during("make a pipe for", "a program's input".as_ref())?;
        let (queue, queued) = mpsc::unbounded_channel();
        tokio::spawn(feed(writer, queued));
        self.input.replace(Some(Input { queue, log }));
        Ok(OwnedFd::from(reader).into())
    }

    /// Never waits, so a child that writes before it reads cannot cause a deadlock. False once the input is closed.
    pub fn write(&self, bytes: &[u8]) -> Result<bool> {
        let mut input = self.input.borrow_mut();
        let Some(input) = input.as_mut().filter(|input| !input.queue.is_closed()) else { return Ok(false) };
        if let Some((path, log)) = &mut input.log {
            log.write_all(bytes).during("write", path)?;
        }
        Ok(input.queue.send(bytes.to_vec()).is_ok())
    }

    /// The child sees the end of its input after all that was written.
    pub fn close_input(&self) {
        self.input.take();
    }

    /// Ends the child if it is still there after `grace`, in place of its deadlines. `None` restores those.
    pub fn end_after(&self, grace: Option<Duration>) {
        self.ends_at.set(grace.map(|grace| Instant::now() + grace));
        self.end_changed.notify_one();
    }
}

async fn feed(mut pipe: pipe::Sender, mut queued: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(bytes) = queued.recv().await {
        if pipe.write_all(&bytes).await.is_err() {
            return;
        }
    }
}
