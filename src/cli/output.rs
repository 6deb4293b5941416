//! What commands print.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use crate::error::Error;
use crate::threads;
use crate::ui::{self, Stream, tui};

pub fn print_error(error: &Error) {
    // With standard error closed there is nobody left to tell.
    let _ = Stream::Stderr.write(&format!("{}\n", ui::render_error(error, Stream::Stderr.takes_colour())));
}

pub fn print_json(document: &serde_json::Value) {
    let _ = Stream::Stdout.write(&format!("{document}\n"));
}

/// Prints rows with their columns aligned.
pub fn print_table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; COLUMNS] = std::array::from_fn(width);
    let line = |row: &[String; COLUMNS]| {
        row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>().trim_end().to_owned()
    };
    Stream::Stdout.say(rows.iter().map(line).collect::<Vec<_>>().join("\n"));
}

/// Restores the terminal and calls `say`. The output may be what is stuck, so they get only so long.
pub fn say_last_words(say: impl Fn() + Send + Sync + 'static) {
    let speak = Arc::new(move || {
        tui::restore_terminal();
        say();
    });
    let (done, wait) = mpsc::channel();
    let in_thread = Arc::clone(&speak);
    let spawned = threads::spawn("say how the run ended", move || {
        in_thread();
        done.send(())
    });
    match spawned {
        Ok(_) => _ = wait.recv_timeout(Duration::from_millis(500)),
        Err(_) => speak(),
    }
}
