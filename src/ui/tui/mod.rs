//! The full-screen display. It reads a run's events, and speaks to the run through its mailbox.

mod answer;
mod app;
mod keys;
mod listing;
mod log;
mod message;
mod screen;
#[cfg(test)]
mod tests;
mod view;
mod watched;

use std::io;
use std::time::Duration;

pub use app::{App, Wish};
pub use screen::{require_terminal, restore_terminal};
pub use watched::Watched;

use super::Stream;
use crate::clock;

const POLL: Duration = Duration::from_millis(100);

/// Shows `app` until the person wants something that needs the terminal back, or until `is_dismissed`.
pub fn show(app: &mut App, stream: Stream, is_dismissed: impl Fn() -> bool) -> io::Result<Wish> {
    let mut screen = screen::Screen::open(stream)?;
    let mut is_stale = true;
    while !is_dismissed() {
        let now = clock::now();
        is_stale |= now.floor() != app.now.floor();
        let news = app.refresh(now);
        if news.rings {
            screen.ring()?;
        }
        if is_stale || news.changed {
            screen.draw(|frame| view::draw(frame, app))?;
        }
        let input = screen.input(if news.is_behind { Duration::ZERO } else { POLL })?;
        is_stale = input.is_some();
        if let Some(wish) = input.and_then(|input| app.handle(&input)) {
            return Ok(wish);
        }
    }
    Ok(Wish::Leave)
}
