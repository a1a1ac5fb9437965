//! What the reception, a link and a lane's reader share about one connection.

use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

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
    pub is_tcp: bool,
    /// Whether short frames may share packets, as in a [burst](super::burst).
    pub is_gathering: AtomicBool,
}

impl Socket {
    /// Whether the peer's machine has acknowledged nothing for `limit`, although data was sent again and again.
    /// Keepalives watch only an idle connection, and `TCP_USER_TIMEOUT` would also end one whose peer just computes.
    pub(super) fn is_cut(&self, limit: Duration) -> bool {
        // SAFETY: all zeros are a valid `tcp_info`, which is as long as it is said to be. A failure leaves it so.
        let info = unsafe {
            let (mut info, mut length) =
                (std::mem::zeroed::<libc::tcp_info>(), size_of::<libc::tcp_info>() as libc::socklen_t);
            libc::getsockopt(
                self.descriptor.as_raw_fd(),
                libc::IPPROTO_TCP,
                libc::TCP_INFO,
                (&raw mut info).cast(),
                &mut length,
            );
            info
        };
        info.tcpi_retransmits >= 3 && Duration::from_millis(info.tcpi_last_ack_recv.into()) > limit
    }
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
