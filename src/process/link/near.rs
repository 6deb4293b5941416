//! The near end of a link, `wf __near COMMAND...`, which stands in for the command.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit};
use signal_hook::consts::SIGTERM;

use super::call::Call;
use super::frame::{self, ERRORS, Frame, STANDARD, Speaker};
use super::{GREETING, LOST, ORDERS, Orders, Route};
use crate::files;
use crate::process::descendants::TERM_GRACE;
use crate::process::protocol::Reply;

pub fn serve() -> ExitCode {
    let argv: Vec<_> = std::env::args().skip(2).collect();
    match relay(&argv) {
        Ok(Reply::Ended { signal: Some(signal), .. }) if signal != LOST => die_of(signal),
        Ok(Reply::Ended { code, .. }) => ExitCode::from(code.unwrap_or(128 + LOST) as u8),
        Ok(Reply::NotStarted { errno, message }) => {
            // As a shell says it.
            eprintln!("cannot start `{}`: {message}", argv[0]);
            ExitCode::from(if errno == Some(libc::ENOENT) { 127 } else { 126 })
        }
        Err(cause) => {
            eprintln!("\n{cause}");
            die_of(LOST)
        }
    }
}

fn die_of(signal: i32) -> ExitCode {
    let _ = rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    ExitCode::from(128u8.wrapping_add(signal as u8))
}

fn relay(argv: &[String]) -> io::Result<Reply> {
    let orders: Orders = serde_json::from_str(&std::env::var(ORDERS).unwrap_or_default())?;
    let call = Call::new(&orders, argv.to_vec())?;
    // The carrier gets the guard's signal too. What the command says as it is being ended may still come through.
    let is_stopped = Arc::default();
    signal_hook::flag::register(SIGTERM, Arc::clone(&is_stopped))?;

    let mut complaints = tempfile::tempfile()?;
    let (mut carrier, speaker, frames) = start_carrier(&orders.route, &complaints)?;
    let reply = converse(&orders.route, &call, &speaker, &frames);
    if reply.is_ok() {
        await_exit(&mut carrier);
    } else if is_stopped.load(std::sync::atomic::Ordering::Relaxed) {
        return Ok(Reply::Ended { code: None, signal: Some(SIGTERM) });
    }
    reply.map_err(|cause| {
        if cause.kind() != io::ErrorKind::TimedOut {
            await_exit(&mut carrier);
        }
        let mut said = Vec::new();
        let _ = complaints.rewind().and_then(|()| complaints.read_to_end(&mut said));
        let said = String::from_utf8_lossy(&said);
        if said.trim().is_empty() { cause } else { io::Error::other(said.trim()) }
    })
}

fn start_carrier(route: &Route, complaints: &File) -> io::Result<(Child, Speaker, Receiver<Frame>)> {
    let (program, arguments) = route.carrier.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let ((their_input, input), (output, their_output)) = (io::pipe()?, io::pipe()?);
    let carrier = Command::new(program)
        .args(arguments)
        .env_remove(ORDERS)
        .stdin(their_input)
        .stdout(their_output)
        .stderr(Stdio::from(complaints.try_clone()?))
        .spawn()
        .map_err(|cause| io::Error::other(format!("cannot start `{program}`: {cause}")))?;
    let frames = frame::listen(BufReader::new(output), |output| {
        let is_greeting = |line: Vec<u8>| line.ends_with(GREETING.trim_end().as_bytes());
        output.split(b'\n').map_while(Result::ok).any(is_greeting)
    })?;
    Ok((carrier, Speaker::new(input), frames))
}

/// A carrier may have something to tidy, such as a container. The guard ends one that takes long over it.
fn await_exit(carrier: &mut Child) {
    let began = Instant::now();
    while matches!(carrier.try_wait(), Ok(None)) && began.elapsed() < TERM_GRACE {
        std::thread::sleep(Duration::from_micros(200) + began.elapsed() / 10);
    }
}

fn converse(route: &Route, call: &Call, speaker: &Speaker, frames: &Receiver<Frame>) -> io::Result<Reply> {
    let next = || {
        frames.recv_timeout(call.patience).map_err(|cause| match cause {
            RecvTimeoutError::Timeout => {
                io::Error::new(io::ErrorKind::TimedOut, format!("the link was silent for {:?}", call.patience))
            }
            RecvTimeoutError::Disconnected => io::Error::other("the link closed"),
        })
    };
    // Only a far end that has answered is given the command, so one that starts after this has given up runs nothing.
    next()?;
    speaker.send(&Frame::Call(files::json_line(call)));
    speaker.keep_beating(call.patience)?;
    let own = |stream: &dyn AsFd| stream.as_fd().try_clone_to_owned().map(File::from);
    speaker.pump(STANDARD, route.input.as_ref().map_or_else(|| own(&io::stdin()), File::open)?)?;
    let mut output = route.output.as_ref().map_or_else(|| own(&io::stdout()), File::create)?;
    let mut connections = BTreeMap::new();
    loop {
        match next()? {
            Frame::Data(STANDARD, bytes) => output.write_all(&bytes)?,
            Frame::Data(ERRORS, bytes) => io::stderr().write_all(&bytes)?,
            Frame::Data(channel, bytes) => {
                let connection = match connections.entry(channel) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(connect(route, speaker, channel)?),
                };
                // The server's hanging up reaches its client as the end of the channel.
                let _ = connection.write_all(&bytes);
            }
            Frame::End(channel) => {
                let _ = connections.remove(&channel).map(|connection| connection.shutdown(Shutdown::Write));
            }
            Frame::Postscript(bytes) => {
                let postscript = route.postscript.as_ref().ok_or(io::ErrorKind::InvalidData)?;
                std::fs::write(&postscript.output, bytes)?;
            }
            Frame::Exit(reply) => return Ok(serde_json::from_slice(&reply)?),
            Frame::Heartbeat | Frame::Call(_) => {}
        }
    }
}

fn connect(route: &Route, speaker: &Speaker, channel: u32) -> io::Result<UnixStream> {
    let connection = UnixStream::connect(route.socket.as_ref().ok_or(io::ErrorKind::InvalidData)?)?;
    speaker.pump(channel, connection.try_clone()?)?;
    Ok(connection)
}
