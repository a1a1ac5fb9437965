//! Letting the kernel put a burst of short frames into few packets.
//!
//! A packet costs several times what a write does. So in a burst the sender turns Nagle's algorithm on: a frame is
//! still written at once, but shares a packet with the others that are written before the last packet is
//! acknowledged. That needs no later call by the sender. The kernel would delay the acknowledgement, though, so such
//! frames ask their reader to have it sent at once. The sender's next poll ends the burst without waiting for it.

use super::connection::Socket;
use rustix::net::sockopt;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

/// This many frames in a row leave as if alone. The next asks for haste, and those after it may gather behind it.
const PRELUDE: u32 = 2;
/// A frame that comes later than this after the one before starts a new row.
const LONGEST_GAP: Duration = Duration::from_micros(10);
/// A longer frame fills packets by itself.
const LONGEST_FRAME: usize = 16 << 10;

/// What a lane's links and its readers tell each other, under the lane's lock.
#[derive(Default)]
pub(super) struct Rhythm {
    polls: AtomicU32,
    has_gathering: AtomicBool,
}

impl Rhythm {
    /// Counts a poll, and ends the bursts of the lane's `sockets`.
    pub(super) fn poll<'a>(&self, sockets: impl Iterator<Item = &'a Socket>) {
        self.polls.store(self.polls.load(Relaxed).wrapping_add(1), Relaxed);
        if self.has_gathering.load(Relaxed) {
            self.has_gathering.store(false, Relaxed);
            sockets.for_each(|socket| set_gathering(socket, false));
        }
    }
}

fn set_gathering(socket: &Socket, is_gathering: bool) {
    if socket.is_gathering.load(Relaxed) != is_gathering {
        socket.is_gathering.store(is_gathering, Relaxed);
        // It fails only on a socket that is broken, which the next write finds.
        _ = sockopt::set_tcp_nodelay(&socket.descriptor, !is_gathering);
    }
}

/// Has the kernel acknowledge what has been read, so that the peer's kernel sends what has gathered.
pub(super) fn acknowledge(socket: &Socket) {
    // With an even value, the kernel goes back to letting acknowledgements ride on answers.
    let (once, length): (libc::c_int, _) = (2, size_of::<libc::c_int>() as libc::socklen_t);
    // SAFETY: the value is as long as it is said to be.
    unsafe {
        libc::setsockopt(
            socket.descriptor.as_raw_fd(),
            libc::IPPROTO_TCP,
            libc::TCP_QUICKACK,
            (&raw const once).cast(),
            length,
        )
    };
}

/// The frames that a link has written in quick succession, with no poll between.
pub(super) struct Burst {
    frames: u32,
    polls: u32,
    last_write: Instant,
}

impl Burst {
    pub(super) fn new() -> Self {
        Self { frames: 0, polls: 0, last_write: Instant::now() }
    }

    /// Prepares the socket for a frame of that length. True if the frame must ask for haste.
    pub(super) fn prepare(&mut self, rhythm: &Rhythm, socket: &Socket, length: usize) -> bool {
        let polls = rhythm.polls.load(Relaxed);
        let is_short = socket.is_tcp && length <= LONGEST_FRAME;
        let goes_on = is_short && polls == self.polls && self.last_write.elapsed() < LONGEST_GAP;
        (self.polls, self.frames) = (polls, if goes_on { self.frames.saturating_add(1) } else { 0 });
        set_gathering(socket, self.frames > PRELUDE);
        if self.frames > PRELUDE {
            rhythm.has_gathering.store(true, Relaxed);
        }
        self.frames >= PRELUDE
    }

    pub(super) fn note_write(&mut self) {
        self.last_write = Instant::now();
    }
}
