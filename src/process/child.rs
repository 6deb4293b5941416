//! One running command, as `wf` sees it: its output, its deadlines and its end.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::time::Instant;

use super::output::{Line, Output};
use super::protocol::{self, Reply, Request};
use super::{Handle, Ledger, Pool, link};
use crate::error::{Error, IoContext, Result, kind};

const CHUNK: usize = 64 << 10;

#[derive(Default)]
pub struct Spec {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, Option<String>>,
    pub stdin: Option<Vec<u8>>,
    /// Its input is whatever is written through its [`Handle`], and not `stdin`.
    pub is_two_way: bool,
    pub timeout: Option<Duration>,
    pub idle_timeout: Option<Duration>,
    /// When to report, once, that the command is slow.
    pub notice_after: Option<Duration>,
    /// Where standard output is kept. Input and standard error go beside it, as `.in` and `.err`.
    pub log: Option<PathBuf>,
    /// How many bytes of each stream stay in memory.
    pub keep: usize,
    pub merge_stderr: bool,
    pub keep_background: bool,
    /// The command is the near end of a [`link`].
    pub is_linked: bool,
    /// Whether lines are wanted from standard output and from standard error.
    pub split_lines: [bool; 2],
}

pub enum Progress {
    Lines([Vec<Line>; 2]),
    Slow,
    Ended(Ending),
}

#[derive(Default, Serialize)]
pub struct Ending {
    pub ok: bool,
    pub code: Option<i32>,
    pub signal: Option<i32>,
    pub timed_out: bool,
    /// Which deadline passed: `total` or `idle`.
    pub deadline: Option<&'static str>,
    /// It was ended for staying alive after it had said all it had to say.
    pub lingered: bool,
    /// Its link failed, so nothing is known of how it ended.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lost: bool,
    pub stdout: String,
    pub stderr: String,
    pub truncated: bool,
    pub log: Option<PathBuf>,
    pub seconds: f64,
}

pub struct Child {
    pub handle: Rc<Handle>,
    spec: Spec,
    pool: Rc<Pool>,
    marker: Option<String>,
    socket: Option<tokio::net::UnixStream>,
    said: Vec<u8>,
    reply: Option<Reply>,
    pipes: [Option<pipe::Receiver>; 2],
    outputs: [Output; 2],
    buffer: Vec<u8>,
    started: Instant,
    last_output: Instant,
    stopping: bool,
    ending: Ending,
}

impl Child {
    pub fn spawn(pool: &Rc<Pool>, mut spec: Spec) -> Result<Self> {
        let handle = Rc::<Handle>::default();
        let stdin = if spec.is_two_way {
            handle.open_input(spec.log.as_ref().map(|log| log.with_extension("in")))?
        } else {
            input_file(spec.stdin.take(), spec.log.as_deref())?
        };
        let mut outputs = [
            Output::new(spec.log.clone(), spec.keep, spec.split_lines[0]),
            Output::new(spec.log.as_ref().map(|log| log.with_extension("err")), spec.keep, spec.split_lines[1]),
        ];
        outputs[0].open_log()?;
        let marker = (!spec.keep_background).then(|| format!("{:032x}", fastrand::u128(..)));
        let request =
            Request { argv: spec.argv.clone(), cwd: spec.cwd.clone(), env: spec.env.clone(), marker: marker.clone() };
        let (socket, pipes) =
            hand_to_guard(pool, &request, &stdin, spec.merge_stderr).map_err(|cause| not_started(&spec, &cause))?;
        Ok(Self {
            handle,
            spec,
            pool: Rc::clone(pool),
            marker,
            socket: Some(socket),
            said: Vec::new(),
            reply: None,
            pipes: pipes.map(Some),
            outputs,
            buffer: vec![0; CHUNK],
            started: Instant::now(),
            last_output: Instant::now(),
            stopping: false,
            ending: Ending::default(),
        })
    }

    /// Waits for the next thing worth telling the script. Safe to cancel.
    pub async fn advance(&mut self) -> Result<Progress> {
        loop {
            let lines = self.outputs.each_mut().map(Output::take_lines);
            if lines.iter().any(|lines| !lines.is_empty()) {
                return Ok(Progress::Lines(lines));
            }
            if let Some(reply) = self.reply.clone() {
                return self.ending(reply).map(Progress::Ended);
            }
            if self.spec.notice_after.take_if(|after| self.started.elapsed() >= *after).is_some() {
                return Ok(Progress::Slow);
            }
            self.wait().await?;
        }
    }

    /// Ends the whole tree, and returns when it is gone.
    pub async fn stop(&mut self) {
        self.tell_guard_to_stop();
        while self.socket.is_some() {
            self.outputs.iter_mut().for_each(|output| drop(output.take_lines()));
            if self.wait().await.is_err() {
                // The log cannot be written, but the guard's word is still needed.
                self.pipes = [None, None];
            }
        }
    }

    async fn wait(&mut self) -> Result<()> {
        let deadline = self.next_deadline();
        let notice = self.spec.notice_after.map(|after| self.started + after);
        let alarm = deadline.map(|(time, _)| time).into_iter().chain(notice).min();
        let Some(socket) = &mut self.socket else { return Ok(()) };
        tokio::select! {
            () = readable(self.pipes[0].as_ref()) => self.read(0)?,
            () = readable(self.pipes[1].as_ref()) => self.read(1)?,
            () = self.handle.end_changed.notified() => {}
            count = socket.read_buf(&mut self.said) => {
                if count.unwrap_or(0) == 0 || self.said.ends_with(b"\n") {
                    return self.hear_guard();
                }
            }
            () = async { tokio::time::sleep_until(alarm.unwrap_or_else(Instant::now)).await }, if alarm.is_some() => {
                // Output that is waiting, after a slow callback or a suspension, is not silence.
                self.read(0)?;
                self.read(1)?;
            }
        }
        if let Some((_, name)) = self.next_deadline().filter(|(time, _)| *time <= Instant::now()) {
            (self.ending.deadline, self.ending.lingered) = (name, name.is_none());
            self.tell_guard_to_stop();
        }
        Ok(())
    }

    /// The earliest deadline and its name; lingering has none, as it is no timeout.
    fn next_deadline(&self) -> Option<(Instant, Option<&'static str>)> {
        if self.stopping {
            return None;
        }
        if let Some(time) = self.handle.ends_at.get() {
            return Some((time, None));
        }
        let total = self.spec.timeout.map(|limit| (self.started + limit, Some("total")));
        let idle = self.spec.idle_timeout.map(|limit| (self.last_output + limit, Some("idle")));
        total.into_iter().chain(idle).min()
    }

    fn read(&mut self, stream: usize) -> Result<()> {
        let Some(pipe) = &self.pipes[stream] else { return Ok(()) };
        match pipe.try_read(&mut self.buffer) {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {}
            Ok(0) | Err(_) => self.pipes[stream] = None,
            Ok(count) => {
                self.last_output = Instant::now();
                self.outputs[stream].push(&self.buffer[..count])?;
            }
        }
        Ok(())
    }

    fn tell_guard_to_stop(&mut self) {
        self.stopping = true;
        if let Some(socket) = &self.socket {
            // It fails only if the guard has gone, which the next read reports.
            let _ = rustix::net::shutdown(socket, rustix::net::Shutdown::Write);
        }
    }

    fn hear_guard(&mut self) -> Result<()> {
        self.handle.close_input();
        let socket = self.socket.take();
        self.reply = serde_json::from_slice(&self.said).ok();
        if self.reply.is_none() {
            self.reply = Some(Reply::Ended { code: None, signal: Some(libc::SIGKILL) });
            if let Some(marker) = &self.marker {
                Ledger::end_survivors_of(self.pool.ledger.as_ref(), marker)?;
            }
        } else if let Some(socket) = socket.filter(|_| !self.stopping && self.marker.is_some()) {
            socket.into_std().into_iter().for_each(|socket| self.pool.give_back(socket));
        }
        self.drain()
    }

    /// Takes what the pipes hold now, without waiting for whatever else may have them open.
    fn drain(&mut self) -> Result<()> {
        const LARGEST_PIPE: usize = 1 << 20;
        for (pipe, output) in self.pipes.iter_mut().map(Option::take).zip(&mut self.outputs) {
            let mut drained = 0;
            while let Some(Ok(count @ 1..)) = pipe.as_ref().map(|pipe| rustix::io::read(pipe, &mut self.buffer[..])) {
                output.push(&self.buffer[..count])?;
                drained += count;
                if drained >= LARGEST_PIPE {
                    break;
                }
            }
            output.close();
        }
        // Lua frees a finished child only when it next collects, and does not know that this is large.
        self.buffer = Vec::new();
        Ok(())
    }

    fn ending(&mut self, reply: Reply) -> Result<Ending> {
        let (code, signal) = match reply {
            Reply::Ended { code, signal } => (code, signal),
            Reply::NotStarted { errno, message } => {
                let cause = errno.map_or_else(|| io::Error::other(message), io::Error::from_raw_os_error);
                return Err(not_started(&self.spec, &cause));
            }
        };
        let timed_out = self.ending.deadline.is_some();
        Ok(Ending {
            ok: code == Some(0) && !timed_out,
            code,
            signal,
            timed_out,
            lost: self.spec.is_linked && signal == Some(link::LOST) && !self.stopping,
            stdout: self.outputs[0].take_text(),
            stderr: self.outputs[1].take_text(),
            truncated: self.outputs.iter().any(|output| output.truncated),
            log: self.spec.log.clone(),
            seconds: self.started.elapsed().as_secs_f64(),
            ..std::mem::take(&mut self.ending)
        })
    }
}

fn hand_to_guard(
    pool: &Pool,
    request: &Request,
    stdin: &File,
    merge_stderr: bool,
) -> io::Result<(tokio::net::UnixStream, [pipe::Receiver; 2])> {
    let ((stdout, stdout_writer), (stderr, stderr_writer)) = (io::pipe()?, io::pipe()?);
    let errors = if merge_stderr { &stdout_writer } else { &stderr_writer };
    let socket: UnixStream = pool.take()?;
    socket.set_nonblocking(false)?;
    protocol::send(&socket, request, &[stdin.as_fd(), stdout_writer.as_fd(), errors.as_fd()])?;
    socket.set_nonblocking(true)?;
    let receiver = |pipe| pipe::Receiver::from_owned_fd(OwnedFd::from(pipe));
    Ok((tokio::net::UnixStream::from_std(socket)?, [receiver(stdout)?, receiver(stderr)?]))
}

/// Input is a file, so it has an end, and a child that never reads it blocks nobody.
fn input_file(input: Option<Vec<u8>>, log: Option<&Path>) -> Result<File> {
    let path = match (&input, log) {
        (None, _) => PathBuf::from("/dev/null"),
        (Some(bytes), Some(log)) => {
            let path = log.with_extension("in");
            std::fs::write(&path, bytes).during("write", &path)?;
            path
        }
        (Some(bytes), None) => {
            let fill = |mut file: File| file.write_all(bytes).and_then(|()| file.rewind()).map(|()| file);
            return tempfile::tempfile().and_then(fill).during("write to", &std::env::temp_dir());
        }
    };
    File::open(&path).during("read", &path)
}

async fn readable(pipe: Option<&pipe::Receiver>) {
    match pipe {
        // An error here comes again from the read that follows.
        Some(pipe) => drop(pipe.readable().await),
        None => std::future::pending().await,
    }
}

fn not_started(spec: &Spec, cause: &io::Error) -> Error {
    let program = spec.argv.first().map_or("", String::as_str);
    let error = Error::new(kind::EXEC, format!("cannot start `{program}`: {cause}"));
    match cause.kind() {
        _ if !spec.cwd.is_dir() => error.hint(format!("the working directory {} does not exist", spec.cwd.display())),
        io::ErrorKind::NotFound => error.hint("install it, or add its directory to PATH"),
        io::ErrorKind::PermissionDenied => error.hint("make it executable with `chmod +x`"),
        io::ErrorKind::ArgumentListTooLong => error.hint("pass long text as `stdin`"),
        _ => match &Error::io("", &spec.cwd, cause).hint {
            Some(hint) => error.hint(hint),
            None => error,
        },
    }
}
