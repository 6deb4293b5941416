//! The terminal in full-screen mode. Any thread can give it back at any time: after a panic, or on the way out.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::{event, terminal};
use ratatui::style::Color;
use ratatui::{Frame, Terminal};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::error::{Error, Result, kind};
use crate::ui::{Bell, Stream};

/// The alternate screen, and bracketed paste.
const ENTER: &str = "\x1b[?1049h\x1b[?2004h\x1b[2J";
const LEAVE: &str = "\x1b[0m\x1b[?25h\x1b[?2004l\x1b[?1049l";

/// The stream that is in full-screen mode.
static TAKEN: Mutex<Option<Stream>> = Mutex::new(None);

fn taken() -> MutexGuard<'static, Option<Stream>> {
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Refuses `what` unless a person can see `stream` and type.
pub fn require_terminal(stream: Stream, what: &str, hint: &str) -> Result<()> {
    if io::stdin().is_terminal() && stream.takes_escapes() {
        return Ok(());
    }
    Err(Error::new(kind::USAGE, format!("{what} needs a terminal")).hint(hint))
}

/// Does nothing if the terminal is as it was found.
pub fn restore_terminal() {
    // This comes first because it works even while a write is stuck. A terminal that has gone needs neither.
    let _ = terminal::disable_raw_mode();
    let _ = taken().take().map(|stream| stream.write(LEAVE));
}

/// Writes whole frames, and none once the terminal has been restored.
#[derive(Default)]
struct Frames(Vec<u8>);

impl Write for Frames {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let frame = std::mem::take(&mut self.0);
        taken().map_or(Ok(()), |stream| stream.write(&String::from_utf8_lossy(&frame)))
    }
}

pub struct Screen {
    terminal: Terminal<CrosstermBackend<Frames>>,
    colour: bool,
}

impl Screen {
    pub fn open(stream: Stream) -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let print = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                restore_terminal();
                print(panic);
            }));
        });
        let terminal = Terminal::new(CrosstermBackend::new(Frames::default()))?;
        let screen = Self { terminal, colour: stream.takes_colour() };
        terminal::enable_raw_mode()?;
        *taken() = Some(stream);
        stream.write(ENTER).map(|()| screen)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> io::Result<()> {
        let drawn = self.terminal.draw(|frame| {
            paint(frame);
            if !self.colour {
                frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
            }
        });
        drawn.map(drop)
    }

    pub fn ring(&mut self) -> io::Result<()> {
        self.terminal.backend_mut().write_all(Bell::SOUND.as_bytes())
    }

    pub fn input(&mut self, patience: Duration) -> io::Result<Option<event::Event>> {
        for wait in [Duration::ZERO, patience] {
            wait_for_input(wait)?;
            if event::poll(Duration::ZERO)? {
                return event::read().map(Some);
            }
        }
        Ok(None)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore_terminal();
    }
}

/// Waits in crossterm's stead, which spins for ever on a terminal that has hung up.
fn wait_for_input(patience: Duration) -> io::Result<()> {
    let stdin = io::stdin();
    let mut source = [PollFd::new(&stdin, PollFlags::IN)];
    // A signal only cuts the wait short.
    let _ = poll(&mut source, Timespec::try_from(patience).ok().as_ref());
    let hung_up = source[0].revents().intersects(PollFlags::HUP | PollFlags::ERR);
    if hung_up { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::fd::{FromRawFd, OwnedFd};
    use std::process::Command;
    use std::ptr::null_mut;

    use rustix::termios::{LocalModes, tcgetattr};

    use super::*;

    fn pseudo_terminal() -> (std::fs::File, OwnedFd) {
        let (mut outer, mut inner) = (0, 0);
        // SAFETY: the name, modes and size may be null, and on success both descriptors are new and ours.
        unsafe {
            assert_eq!(libc::openpty(&mut outer, &mut inner, null_mut(), null_mut(), null_mut()), 0);
            (FromRawFd::from_raw_fd(outer), FromRawFd::from_raw_fd(inner))
        }
    }

    /// It runs itself again on a terminal of its own, where it panics.
    #[test]
    fn a_panic_is_printed_on_a_restored_terminal() {
        const INSIDE: &str = "WF_TEST_PANICS";
        if std::env::var_os(INSIDE).is_some() {
            // As when the thread that panics is not the one that draws.
            std::mem::forget(Screen::open(Stream::Stdout).unwrap());
            panic!("on purpose");
        }
        let (mut outer, inner) = pseudo_terminal();
        let stream = || inner.try_clone().unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args(["--nocapture", "a_panic_is_printed_on_a_restored_terminal"])
            .envs([(INSIDE, "1"), ("RUST_BACKTRACE", "0")])
            .stdin(stream())
            .stdout(stream())
            .stderr(stream())
            .spawn()
            .unwrap();
        assert!(!child.wait().unwrap().success());
        assert!(tcgetattr(&inner).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO));
        let mut shown = Vec::new();
        while !String::from_utf8_lossy(&shown).contains("test result") {
            let mut chunk = [0; 4096];
            let length = outer.read(&mut chunk).unwrap();
            shown.extend(&chunk[..length]);
        }
        let shown = String::from_utf8_lossy(&shown);
        let places = [ENTER, LEAVE, "on purpose"].map(|text| shown.find(text).expect(&shown));
        assert!(places.is_sorted(), "{shown:?}");
    }
}
