//! A stand-in tells the test how it was called, and becomes the shell script that the test names in return.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use tokio::net::UnixListener;

use super::Scratch;
use crate::error::{IoContext, Result};
use crate::files;

/// Set for a program whose input stays open, which its script then reads a line at a time.
pub(super) const TWO_WAY: &str = "WF_TEST_TWO_WAY";

#[derive(Deserialize, Serialize)]
pub struct Call {
    argv: Vec<String>,
    prompt: String,
    cwd: PathBuf,
    env: BTreeMap<String, String>,
}

/// The stand-in's side. It returns only if it fails.
pub fn act(socket: &Path, argv: Vec<String>) -> Result<Infallible> {
    let act = || {
        let text = |text: &OsStr| text.to_string_lossy().into_owned();
        let mut input = Vec::new();
        if std::env::var_os(TWO_WAY).is_none() {
            io::stdin().read_to_end(&mut input)?;
        }
        let call = Call {
            argv,
            prompt: String::from_utf8_lossy(&input).into_owned(),
            cwd: std::env::current_dir()?,
            env: std::env::vars_os().map(|(name, value)| (text(&name), text(&value))).collect(),
        };
        let (mut stream, mut script) = (UnixStream::connect(socket)?, Vec::new());
        stream.write_all(&files::json_line(&call))?;
        stream.shutdown(Shutdown::Write)?;
        stream.read_to_end(&mut script)?;
        Err(Command::new("/bin/sh").arg(OsString::from_vec(script)).exec())
    };
    act().during("ask the test at", socket)
}

/// The test's side.
pub struct Switchboard {
    listener: UnixListener,
    path: PathBuf,
}

/// A stand-in that waits for its script.
pub struct Caller(Option<tokio::net::UnixStream>);

impl Switchboard {
    pub fn open(scratch: &Scratch) -> Result<Self> {
        let path = scratch.path("socket");
        let listener = UnixListener::bind(&path).during("listen at", &path);
        Ok(Self {
            listener: listener.map_err(|error| error.hint("set TMPDIR to a directory with a short path"))?,
            path,
        })
    }

    pub async fn next(&self) -> Result<(Call, Caller)> {
        loop {
            let (mut stream, _) = self.listener.accept().await.during("listen at", &self.path)?;
            let mut said = Vec::new();
            // One that was killed before it had spoken made no call.
            if let (Ok(_), Ok(call)) = (stream.read_to_end(&mut said).await, serde_json::from_slice(&said)) {
                return Ok((call, Caller(Some(stream))));
            }
        }
    }
}

impl Caller {
    pub fn answer(&mut self, script: &Path) {
        // A path fits in an empty socket, so this fails only if the workflow has ended the stand-in, as it may.
        let _ = self.0.take().map(|stream| rustix::io::write(&stream, script.as_os_str().as_bytes()));
    }
}
