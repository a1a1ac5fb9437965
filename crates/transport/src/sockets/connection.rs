//! What the reception, a link and a lane's reader share about one connection.

use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use std::os::fd::OwnedFd;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) struct Connection {
    pub peer: usize,
    pub lane: usize,
    /// Set once the peer has proved who it is.
    pub socket: OnceLock<Socket>,
    /// The peer has exited. What is sent to it from now on is dropped.
    pub is_closed: AtomicBool,
    /// A sleeper should also wake when the socket can be written.
    pub awaits_room: AtomicBool,
}

pub(crate) struct Socket {
    pub descriptor: OwnedFd,
    /// For messages.
    pub address: String,
}

impl Connection {
    pub(super) fn new(peer: usize, lane: usize) -> Self {
        let (socket, is_closed, awaits_room) = Default::default();
        Self { peer, lane, socket, is_closed, awaits_room }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    /// What a sleeper waits for.
    pub(crate) fn watch(&self) -> Option<PollFd<'_>> {
        let events = if self.awaits_room.load(Relaxed) { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
        self.socket.get().map(|socket| PollFd::new(&socket.descriptor, events))
    }

    /// Whether `cause` says only that the peer has exited, which is for its launcher to judge.
    pub(super) fn is_farewell(cause: Errno) -> bool {
        matches!(cause, Errno::PIPE | Errno::CONNRESET)
    }
}
