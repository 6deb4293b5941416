//! The fake agent: this same binary, started under the name `claude`, so that the real adapter reads it.

use std::io::{self, BufWriter, Write};
use std::time::Duration;
use std::{env, fs, thread};

fn number(name: &str) -> usize {
    env::var(name).ok().and_then(|value| value.parse().ok()).unwrap_or(0)
}

pub fn run() -> io::Result<()> {
    // As Claude Code does, it starts on its first message while a stream of them stays open.
    if env::args().any(|word| word == "--input-format") {
        io::stdin().read_line(&mut String::new())?;
    } else {
        io::copy(&mut io::stdin(), &mut io::sink())?;
    }
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    writeln!(out, r#"{{"type":"system","subtype":"init","session_id":"benchmark"}}"#)?;
    thread::sleep(Duration::from_millis(number("AGENT_MILLISECONDS") as u64));

    let filler = "Lorem ipsum dolor sit amet. ".repeat(150);
    let wanted = number("AGENT_BYTES");
    let (mut written, mut lengths) = (0, (1024..4096).step_by(97).cycle());
    while let Some(length) = lengths.next().filter(|_| written < wanted) {
        let (open, close) = (r#"{"type":"assistant","message":{"content":[{"type":"text","text":""#, r#""}]}}"#);
        writeln!(out, "{open}{}{close}", &filler[..length - open.len() - close.len() - 1])?;
        written += length;
    }
    if let long @ 1.. = number("AGENT_LINE_BYTES") {
        write!(out, r#"{{"type":"user","content":""#)?;
        (0..long.div_ceil(filler.len())).try_for_each(|_| out.write_all(filler.as_bytes()))?;
        writeln!(out, r#""}}"#)?;
    }

    let phase = env::var("WF_PHASE").unwrap_or_default();
    fs::write(format!("phase-{phase}.txt"), &phase)?;
    let claim = r#""result":"Done. <phase-status>done</phase-status>""#;
    writeln!(out, r#"{{"type":"result","subtype":"success","is_error":false,{claim},"total_cost_usd":0.01}}"#)?;
    out.flush()
}
