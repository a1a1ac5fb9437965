//! One end of the connection between two hosts, which notices when the other end falls silent.

use super::frames::{self, Decoder, HEARTBEAT};
use anyhow::{Result, bail, ensure};
use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, ioctl_fionbio, read, write};
use serde::de::DeserializeOwned;
use std::collections::VecDeque;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

/// Silence is counted in missed beats and not by the clock, so that a suspended process blames nobody when it wakes.
const BEATS_OF_PATIENCE: u32 = 5;

#[derive(Debug)]
pub struct Channel {
    reader: OwnedFd,
    writer: OwnedFd,
    decoder: Decoder,
    unsent: VecDeque<u8>,
    patience: Duration,
    next_beat: Instant,
    silent_beats: u32,
}

impl Channel {
    pub fn new(reader: OwnedFd, writer: OwnedFd, patience: Duration) -> io::Result<Self> {
        ioctl_fionbio(&reader, true).and(ioctl_fionbio(&writer, true))?;
        let (decoder, unsent) = (Decoder::default(), frames::greeting().into());
        Ok(Self { reader, writer, decoder, unsent, patience, next_beat: Instant::now(), silent_beats: 0 })
    }

    pub fn set_patience(&mut self, patience: Duration) {
        (self.patience, self.next_beat) = (patience, Instant::now());
    }

    /// Queues a frame from [`frames::encode`].
    pub fn send(&mut self, frame: &[u8]) {
        self.unsent.extend(frame);
    }

    pub fn backlog(&self) -> usize {
        self.unsent.len()
    }

    pub fn was_greeted(&self) -> bool {
        self.decoder.was_greeted()
    }

    pub fn reader(&self) -> PollFd<'_> {
        PollFd::new(&self.reader, PollFlags::IN)
    }

    pub fn writer(&self) -> Option<PollFd<'_>> {
        (!self.unsent.is_empty()).then(|| PollFd::new(&self.writer, PollFlags::OUT))
    }

    /// When [`Channel::beat`] is due.
    pub fn deadline(&self) -> Instant {
        self.next_beat
    }

    /// Writes what there is room for. A peer that has gone shows at the next read, after its last words.
    pub fn flush(&mut self) {
        while !self.unsent.is_empty() {
            match write(&self.writer, self.unsent.as_slices().0) {
                Ok(length) => _ = self.unsent.drain(..length),
                Err(Errno::AGAIN) => break,
                Err(_) => self.unsent.clear(),
            }
        }
    }

    /// Reads once, if there is anything.
    pub fn fill(&mut self) -> Result<()> {
        match read(&self.reader, &mut [MaybeUninit::uninit(); 64 << 10]) {
            Err(Errno::AGAIN) => {}
            Ok(([], _)) | Err(_) => bail!("the connection closed"),
            Ok((bytes, _)) => {
                self.decoder.feed(bytes);
                self.excuse_silence();
            }
        }
        Ok(())
    }

    pub fn receive<Message: DeserializeOwned>(&mut self) -> Result<Option<Message>> {
        self.decoder.next_message()
    }

    pub fn excuse_silence(&mut self) {
        self.silent_beats = 0;
    }

    /// Shows the peer that this end lives, and fails if the peer has not done the same.
    pub fn beat(&mut self) -> Result<()> {
        let now = Instant::now();
        if now >= self.next_beat {
            self.next_beat = now + self.patience / BEATS_OF_PATIENCE;
            self.unsent.extend(self.unsent.is_empty().then_some(HEARTBEAT).into_iter().flatten());
            self.silent_beats += 1;
        }
        ensure!(self.silent_beats <= BEATS_OF_PATIENCE, "it has not answered for {} s", self.patience.as_secs());
        Ok(())
    }
}
