//! The far end of a link, `wf __far`. It runs one command under a guard, for as long as it hears from the near end.

use std::collections::BTreeMap;
use std::fs::{File, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::Builder;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::TempDir;

use super::GREETING;
use super::call::Call;
use super::frame::{self, ERRORS, FIRST_CONNECTION, Frame, STANDARD, Speaker};
use crate::files;
use crate::process::protocol::{self, Reply, Request};
use crate::process::{Ledger, Pool};

/// The near end sends its call as soon as it is greeted.
const CALL_WITHIN: Duration = Duration::from_secs(60);
/// A postscript counts towards the command's time limits, so it must not take long to send.
const LARGEST_POSTSCRIPT: usize = 1 << 20;

pub fn serve() -> ExitCode {
    match attend() {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("wf: {cause}");
            ExitCode::FAILURE
        }
    }
}

fn attend() -> io::Result<()> {
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    output.write_all(GREETING.as_bytes())?;
    let (speaker, frames) = (Speaker::new(output), frame::listen(io::stdin(), |_| true)?);
    let mut call: Call = loop {
        match frames.recv_timeout(CALL_WITHIN) {
            Ok(Frame::Call(call)) => break serde_json::from_slice(&call)?,
            Ok(_) => {}
            // Someone only wanted to know that this program runs here.
            Err(_) => return Ok(()),
        }
    };
    speaker.keep_beating(call.patience)?;

    let inputs = Inputs::default();
    let room = call.needs_room().then(|| furnish(&mut call, &speaker, &inputs)).transpose()?;
    let pool = Pool::new(take_ledger(&call)?);
    let guard = pool.take()?;
    let reply = run(&call, &guard, &speaker, frames, inputs);
    if let (Ok(_), Some(argv)) = (&reply, &call.postscript)
        && let Ok(output) = run_postscript(argv, &guard)
    {
        speaker.send(&Frame::Postscript(output));
    }
    pool.shut_down();
    drop(room);
    speaker.send(&Frame::Exit(files::json_line(&reply?)));
    Ok(())
}

fn take_ledger(call: &Call) -> io::Result<Option<Ledger>> {
    let take = |path| Ledger::take(path).and_then(|ledger| ledger.end_survivors().map(|_| ledger));
    call.ledger.as_deref().map(take).transpose().map_err(|error| io::Error::other(error.to_string()))
}

/// Gives the command its files, and a socket that leads to the tool server.
fn furnish(call: &mut Call, speaker: &Speaker, inputs: &Inputs) -> io::Result<TempDir> {
    let private = Permissions::from_mode(0o700);
    // A socket's path must be short, which one in TMPDIR may not be.
    let room = tempfile::Builder::new().prefix("wf-call-").permissions(private).tempdir_in("/tmp")?;
    if let Some(socket) = call.settle_in(room.path())? {
        let (listener, speaker, inputs) = (UnixListener::bind(socket)?, speaker.clone(), inputs.clone());
        Builder::new().spawn(move || -> io::Result<()> {
            for (channel, connection) in (FIRST_CONNECTION..).zip(listener.incoming()) {
                let connection = connection?;
                inputs.open(channel, Connection(connection.try_clone()?))?;
                speaker.pump(channel, connection)?;
            }
            Ok(())
        })?;
    }
    Ok(room)
}

/// Returns when the command's tree is gone and its output has been sent.
fn run(
    call: &Call,
    guard: &UnixStream,
    speaker: &Speaker,
    frames: Receiver<Frame>,
    inputs: Inputs,
) -> io::Result<Reply> {
    let ((stdin, input), (output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?, io::pipe()?);
    let request = request(&call.argv, call.cwd.clone(), call.env.clone());
    let streams = [stdin.as_fd(), stdout.as_fd(), if call.merge_stderr { stdout.as_fd() } else { stderr.as_fd() }];
    protocol::send(guard, &request, &streams)?;
    drop((stdin, stdout, stderr));

    // Any news on its socket makes the guard end the tree.
    for signal in [SIGTERM, SIGINT, SIGHUP] {
        signal_hook::low_level::pipe::register(signal, guard.try_clone()?)?;
    }
    inputs.open(STANDARD, input)?;
    let pumps = [speaker.pump(STANDARD, output)?, speaker.pump(ERRORS, errors)?];
    let (lifeline, patience) = (guard.try_clone()?, call.patience);
    let voice = speaker.clone();
    Builder::new().spawn(move || {
        while let Ok(frame) = frames.recv_timeout(patience) {
            inputs.deliver(frame);
        }
        // The near end may still hear, and would take the end of the command for the command's own doing.
        voice.fall_silent();
        let _ = lifeline.shutdown(Shutdown::Write);
        // On a dead link the other threads may wait for ever to send. The guard needs nothing more of this process.
        std::thread::sleep(crate::process::descendants::TERM_GRACE);
        std::process::exit(1);
    })?;

    let reply = await_reply(guard)?;
    for pump in pumps {
        let _ = pump.join();
    }
    Ok(reply)
}

/// Returns its output. A guard that has been told to stop runs nothing more, which is an error here.
fn run_postscript(argv: &[String], guard: &UnixStream) -> io::Result<Vec<u8>> {
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    let (output, stdout) = io::pipe()?;
    let request = request(argv, "/".into(), BTreeMap::new());
    protocol::send(guard, &request, &[nothing.as_fd(), stdout.as_fd(), nothing.as_fd()])?;
    drop(stdout);
    let mut bytes = Vec::new();
    output.take(LARGEST_POSTSCRIPT as u64).read_to_end(&mut bytes)?;
    match await_reply(guard)? {
        Reply::Ended { code: Some(0), .. } if bytes.len() < LARGEST_POSTSCRIPT => Ok(bytes),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

fn request(argv: &[String], cwd: PathBuf, env: BTreeMap<String, Option<String>>) -> Request {
    Request { argv: argv.to_vec(), cwd, env, marker: Some(format!("{:032x}", fastrand::u128(..))) }
}

fn await_reply(guard: &UnixStream) -> io::Result<Reply> {
    let mut reply = Vec::new();
    BufReader::new(guard).read_until(b'\n', &mut reply)?;
    serde_json::from_slice(&reply).map_err(|_| io::Error::other("the command's guard was killed"))
}

/// Where the data of each channel goes. It is queued, so that a command which does not read holds up no heartbeat.
#[derive(Clone, Default)]
struct Inputs(Arc<Mutex<BTreeMap<u32, Sender<Vec<u8>>>>>);

impl Inputs {
    fn queues(&self) -> MutexGuard<'_, BTreeMap<u32, Sender<Vec<u8>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open(&self, channel: u32, mut to: impl Write + Send + 'static) -> io::Result<()> {
        let (queue, queued) = mpsc::channel::<Vec<u8>>();
        Builder::new().spawn(move || queued.iter().try_for_each(|bytes| to.write_all(&bytes)))?;
        self.queues().insert(channel, queue);
        Ok(())
    }

    fn deliver(&self, frame: Frame) {
        match frame {
            Frame::Data(channel, bytes) => drop(self.queues().get(&channel).map(|queue| queue.send(bytes))),
            Frame::End(channel) => drop(self.queues().remove(&channel)),
            Frame::Call(_) | Frame::Heartbeat | Frame::Postscript(_) | Frame::Exit(_) => {}
        }
    }
}

/// The writing half of a connection. Dropping it ends that half, though the other is still being read.
struct Connection(UnixStream);

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Write);
    }
}
