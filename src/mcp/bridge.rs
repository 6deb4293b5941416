//! Joins this process's standard streams to a server's socket.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;

use crate::error::{IoContext, Result};
use crate::threads;

/// The hidden subcommand that runs [`bridge`].
pub const BRIDGE_COMMAND: &str = "__tools";

/// Returns when the server hangs up, which it does once standard input has ended.
pub fn bridge(path: &Path) -> Result<()> {
    let socket = UnixStream::connect(path)
        .during("connect to", path)
        .map_err(|error| error.hint("tools are served only while the call that offered them lasts"))?;
    let requests = socket.try_clone().during("connect to", path)?;
    threads::spawn("pass on requests", move || {
        // A failure on this side shows on the other as the end of the replies.
        let _ = relay(io::stdin(), &requests);
        let _ = requests.shutdown(Shutdown::Write);
    })?;
    relay(&socket, io::stdout()).during("relay", path)
}

/// Unlike `io::copy`, never splices: a splice that waits on a socket locks the pipe against its reader.
fn relay(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = [0; 16 << 10];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            count => to.write_all(&buffer[..count]).and_then(|()| to.flush())?,
        }
    }
}
