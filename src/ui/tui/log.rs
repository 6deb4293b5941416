//! The end of what plain output would have printed.

use std::collections::VecDeque;

use crate::account::Extent;
use crate::event::{Event, Level};
use crate::ui::recount;

const MOST_LINES: usize = 5000;

pub struct LogLine {
    pub time: f64,
    pub level: Level,
    pub text: String,
}

#[derive(Default)]
pub struct Log {
    pub lines: VecDeque<LogLine>,
}

impl Log {
    pub fn write(&mut self, run_id: &str, event: &Event) {
        let recounted = recount(run_id, event);
        let event = recounted.as_ref().unwrap_or(event);
        let is_in_a_feed = matches!(event.kind.as_str(), "activity" | "usage");
        let Some(message) = event.message.as_ref().filter(|_| event.level > Level::Detail && !is_in_a_feed) else {
            return;
        };
        while self.lines.back().is_some_and(|line| line.level == Level::Progress) {
            self.lines.pop_back();
        }
        let label = if event.level == Level::Warn { "warning: " } else { "" };
        for line in format!("{label}{}", message.trim_matches('\n')).lines() {
            let line = LogLine { time: event.time, level: event.level, text: Extent::Screen.text(line) };
            Extent::Screen.push(&mut self.lines, line, MOST_LINES);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_end_is_kept() {
        let mut log = Log::default();
        log.write("", &Event::log(Level::Info, "early\n".repeat(MOST_LINES) + "last"));
        assert_eq!((log.lines.len(), log.lines.back().unwrap().text.as_str()), (MOST_LINES, "last"));
    }
}
