//! What `wf` and a guard say over their socket. End of file, in either direction, means "stop".

use std::collections::BTreeMap;
use std::io::{self, BufRead, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::net::{self, RecvAncillaryMessage, SendAncillaryMessage};
use serde::{Deserialize, Serialize};

use crate::files;

#[derive(Deserialize, Serialize)]
pub struct Request {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    /// Changes to the inherited environment; `None` removes a variable.
    pub env: BTreeMap<String, Option<String>>,
    /// The value of [`super::MARKER`]; `None` if what the child leaves behind should live on.
    pub marker: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Reply {
    NotStarted { errno: Option<i32>, message: String },
    Ended { code: Option<i32>, signal: Option<i32> },
}

/// Sends one byte that carries the child's three standard streams, then the request as a line.
pub fn send(mut socket: &UnixStream, request: &Request, streams: &[BorrowedFd<'_>; 3]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut ancillary = net::SendAncillaryBuffer::new(&mut space);
    ancillary.push(SendAncillaryMessage::ScmRights(streams));
    net::sendmsg(socket, &[IoSlice::new(b" ")], &mut ancillary, net::SendFlags::empty())?;
    socket.write_all(&files::json_line(request))
}

/// `None` when `wf` has closed the socket.
pub fn receive(socket: &UnixStream) -> io::Result<Option<(Request, [OwnedFd; 3])>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut ancillary = net::RecvAncillaryBuffer::new(&mut space);
    net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut ancillary, net::RecvFlags::empty())?;
    let Some(RecvAncillaryMessage::ScmRights(received)) = ancillary.drain().next() else { return Ok(None) };
    let Ok(streams) = <[OwnedFd; 3]>::try_from(received.collect::<Vec<_>>()) else { return Ok(None) };
    for stream in &streams {
        rustix::io::fcntl_setfd(stream, rustix::io::FdFlags::CLOEXEC)?;
    }
    let mut line = Vec::new();
    io::BufReader::new(socket).read_until(b'\n', &mut line)?;
    Ok(Some((serde_json::from_slice(&line)?, streams)))
}
