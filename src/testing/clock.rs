//! The clock of a test: the real one plus a lead, which all its processes share through a file.

use std::fs::{File, OpenOptions};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use futures_util::future::LocalBoxFuture;

use super::Scratch;
use crate::clock::{self, Simulation};
use crate::error::{IoContext, Result};

pub struct VirtualClock {
    file: File,
    path: PathBuf,
    holds: AtomicUsize,
    /// When each of this process's sleeps ends.
    alarms: Mutex<Vec<f64>>,
}

impl VirtualClock {
    /// `None` outside a test.
    pub fn current() -> Option<&'static Self> {
        static CURRENT: OnceLock<Option<VirtualClock>> = OnceLock::new();
        let open = || {
            let path = Scratch::current()?.path("clock");
            let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(&path).ok()?;
            Some(Self { file, path, holds: AtomicUsize::new(0), alarms: Mutex::default() })
        };
        CURRENT.get_or_init(open).as_ref()
    }

    pub fn advance(&self, seconds: f64) -> Result<()> {
        // Rounded up as `now` is rounded, so that a sleep never ends early.
        let lead = self.lead() + (seconds * 1000.0).ceil() / 1000.0;
        self.file.write_all_at(&lead.to_le_bytes(), 0).during("write", &self.path)
    }

    /// Keeps the clock from jumping while a program works, so that a sleep in one branch does not overtake another.
    pub fn hold(&'static self) -> impl Drop {
        self.holds.fetch_add(1, Relaxed);
        OnDrop(|| _ = self.holds.fetch_sub(1, Relaxed))
    }

    /// Jumps to `end` once nothing else in this process can happen first.
    async fn jump_to(&self, end: f64) {
        self.alarms().push(end);
        let _alarm = OnDrop(|| {
            let mut alarms = self.alarms();
            let position = alarms.iter().position(|alarm| *alarm == end);
            position.map(|position| alarms.swap_remove(position));
        });
        loop {
            tokio::time::sleep(Duration::from_millis(1)).await;
            let left = end - clock::now();
            let is_next = self.holds.load(Relaxed) == 0 && self.alarms().iter().all(|alarm| *alarm >= end);
            if left <= 0.0 || is_next && self.advance(left).is_ok() {
                return;
            }
        }
    }

    fn alarms(&self) -> MutexGuard<'_, Vec<f64>> {
        self.alarms.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Simulation for VirtualClock {
    /// Negative when a recorded run is replayed.
    fn lead(&self) -> f64 {
        let mut bytes = [0; 8];
        // The file is empty until the clock is first moved.
        let _ = self.file.read_exact_at(&mut bytes, 0);
        f64::from_le_bytes(bytes)
    }

    fn sleep_until(&self, end: f64) -> LocalBoxFuture<'_, ()> {
        Box::pin(self.jump_to(end))
    }
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
