//! What the two ends of a link say: a kind, a channel and a length, and then that many bytes.

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

/// The command's standard input on the way out, and its standard output on the way back.
pub const STANDARD: u32 = 0;
pub const ERRORS: u32 = 1;
/// Each connection to the tool server has a channel, from this one up.
pub const FIRST_CONNECTION: u32 = 2;

/// A length beyond this is noise on the link, and no frame.
const LARGEST: u32 = 32 << 20;
const BEATS_PER_PATIENCE: u32 = 8;

pub enum Frame {
    /// A [`super::call::Call`], as JSON.
    Call(Vec<u8>),
    Data(u32, Vec<u8>),
    /// No more data comes on this channel.
    End(u32),
    Heartbeat,
    /// All that a [`super::Postscript`] has printed.
    Postscript(Vec<u8>),
    /// A guard's reply, as JSON. It follows all the output.
    Exit(Vec<u8>),
}

impl Frame {
    fn read(from: &mut impl Read) -> io::Result<Self> {
        let (mut kind, mut channel, mut length) = ([0; 1], [0; 4], [0; 4]);
        from.read_exact(&mut kind)?;
        from.read_exact(&mut channel)?;
        from.read_exact(&mut length)?;
        let (channel, length) = (u32::from_be_bytes(channel), u32::from_be_bytes(length));
        if length > LARGEST {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut bytes = vec![0; length as usize];
        from.read_exact(&mut bytes)?;
        match &kind {
            b"c" => Ok(Self::Call(bytes)),
            b"d" => Ok(Self::Data(channel, bytes)),
            b"e" => Ok(Self::End(channel)),
            b"h" => Ok(Self::Heartbeat),
            b"p" => Ok(Self::Postscript(bytes)),
            b"x" => Ok(Self::Exit(bytes)),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn encode(&self) -> Vec<u8> {
        let (kind, channel, bytes): (&[u8], u32, &[u8]) = match self {
            Self::Call(bytes) => (b"c", 0, bytes),
            Self::Data(channel, bytes) => (b"d", *channel, bytes),
            Self::End(channel) => (b"e", *channel, &[]),
            Self::Heartbeat => (b"h", 0, &[]),
            Self::Postscript(bytes) => (b"p", 0, bytes),
            Self::Exit(bytes) => (b"x", 0, bytes),
        };
        let length = u32::try_from(bytes.len()).unwrap_or(u32::MAX);
        [kind, &channel.to_be_bytes(), &length.to_be_bytes(), bytes].concat()
    }
}

/// Reads frames on a thread, once `prepare` has read what comes before them, so that they can be awaited with a limit.
pub fn listen<R: Read + Send + 'static>(
    mut from: R,
    prepare: impl FnOnce(&mut R) -> bool + Send + 'static,
) -> io::Result<Receiver<Frame>> {
    let (sender, frames) = mpsc::sync_channel(4);
    Builder::new().spawn(move || {
        let mut is_open = prepare(&mut from) && sender.send(Frame::Heartbeat).is_ok();
        while is_open {
            is_open = Frame::read(&mut from).is_ok_and(|frame| sender.send(frame).is_ok());
        }
    })?;
    Ok(frames)
}

/// The sending half of a link, for any thread. A failure to send shows on the other half, as its end or its silence.
#[derive(Clone)]
pub struct Speaker {
    to: Arc<Mutex<dyn Write + Send>>,
    is_silent: Arc<AtomicBool>,
}

impl Speaker {
    pub fn new(to: impl Write + Send + 'static) -> Self {
        Self { to: Arc::new(Mutex::new(to)), is_silent: Arc::default() }
    }

    pub fn fall_silent(&self) {
        self.is_silent.store(true, Ordering::SeqCst);
    }

    pub fn send(&self, frame: &Frame) -> bool {
        !self.is_silent.load(Ordering::SeqCst)
            && self.to.lock().unwrap_or_else(PoisonError::into_inner).write_all(&frame.encode()).is_ok()
    }

    /// Sends all that `from` gives on a channel, and then its end.
    pub fn pump(&self, channel: u32, mut from: impl Read + Send + 'static) -> io::Result<JoinHandle<()>> {
        let speaker = self.clone();
        Builder::new().spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(count @ 1..) = from.read(&mut buffer) {
                speaker.send(&Frame::Data(channel, buffer[..count].to_vec()));
            }
            speaker.send(&Frame::End(channel));
        })
    }

    pub fn keep_beating(&self, patience: Duration) -> io::Result<()> {
        let speaker = self.clone();
        let beat = move || {
            while speaker.send(&Frame::Heartbeat) {
                std::thread::sleep(patience / BEATS_PER_PATIENCE);
            }
        };
        Builder::new().spawn(beat).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_through() {
        let bytes: Vec<u8> = (0..=255).collect();
        let read = Frame::read(&mut Frame::Data(7, bytes.clone()).encode().as_slice());
        assert!(matches!(read, Ok(Frame::Data(7, data)) if data == bytes));
    }

    #[test]
    fn a_carriers_own_words_and_half_a_frame_are_no_frames() {
        assert!(Frame::read(&mut b"srun: error: Node failure on n2\n".as_slice()).is_err());
        assert!(Frame::read(&mut &Frame::Exit(b"{}".to_vec()).encode()[..10]).is_err());
    }
}
