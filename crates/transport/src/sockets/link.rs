//! The writing end of a connection.

use super::burst::Burst;
use super::connection::Connection;
use super::framing::{PREFIX, Prefix};
use super::lending::Pipe;
use super::network::Network;
use crate::Header;
use rustix::io::Errno;
use rustix::net::{self, SendFlags};
use std::io::IoSlice;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use tutti_base::memcheck;

/// Shorter payloads are copied behind their prefix, since a plain write costs less than a vectored one.
const BORROWED: usize = 16 << 10;
/// Shorter payloads cost less to copy than their pages do to lend.
const LENT: usize = 64 << 10;

/// Carries frames through a socket. It holds at most one that the kernel has not taken whole.
pub struct SocketLink {
    network: &'static Network,
    connection: Arc<Connection>,
    /// The last frame's prefix, and its payload unless that is borrowed.
    staged: Vec<u8>,
    borrowed: *const [u8],
    /// How much of the two has left.
    written: usize,
    /// What the borrowed bytes go through, if their pages are lent.
    pipe: Option<Pipe>,
    burst: Burst,
}

// SAFETY: the borrowed bytes are only read, and their lender vouches for them on every thread.
unsafe impl Send for SocketLink {}

impl SocketLink {
    pub(crate) fn new((network, connection): (&'static Network, Arc<Connection>)) -> Self {
        Self { network, connection, staged: Vec::new(), borrowed: &[], written: 0, pipe: None, burst: Burst::new() }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.connection.is_closed()
    }

    pub(crate) fn is_flushed(&self) -> bool {
        self.written == self.staged.len() + self.borrowed.len()
    }

    pub(crate) fn await_room(&self) {
        self.connection.awaits_room.store(!self.is_flushed(), Relaxed);
    }

    /// True if the connection is made and nothing is left to write.
    pub(crate) fn flush(&mut self) -> bool {
        let Some(socket) = self.connection.socket.get().filter(|_| !self.is_closed()) else {
            (self.written, self.borrowed, self.pipe) = (self.staged.len(), &[], None);
            return self.is_closed();
        };
        while !self.is_flushed() {
            // SAFETY: the lender vouches for the bytes until they are flushed.
            let (borrowed, own) = (unsafe { &*self.borrowed }, self.written.min(self.staged.len()));
            let (staged, borrowed) = (&self.staged[own..], &borrowed[self.written - own..]);
            match memcheck::unreported(|| write(&socket.descriptor, staged, borrowed, &mut self.pipe)) {
                Ok(bytes) => self.written += bytes,
                Err(Errno::AGAIN | Errno::INTR) => return false,
                Err(cause) if Connection::is_farewell(cause) => {
                    (self.written, self.borrowed) = (self.staged.len(), &[])
                }
                Err(cause) => self.network.fail(&self.connection, cause),
            }
        }
        self.pipe = None;
        self.connection.awaits_room.store(false, Relaxed);
        true
    }

    fn begin(&mut self, header: Header, details: [u64; 4], length: usize) -> bool {
        let has_room = self.flush();
        if has_room {
            let (rhythm, socket) = (&self.network.rhythms[self.connection.lane], self.connection.socket.get());
            let wants_haste = socket.is_some_and(|socket| self.burst.prepare(rhythm, socket, length));
            (self.written, self.borrowed) = (0, &[]);
            self.staged.clear();
            self.staged.extend(Prefix { header, details, length, wants_haste }.encode());
        }
        has_room
    }

    pub(crate) fn post(
        &mut self,
        header: Header,
        details: [u64; 4],
        length: usize,
        fill: impl FnOnce(*mut u8),
    ) -> bool {
        if !self.begin(header, details, length) {
            return false;
        }
        self.staged.resize(PREFIX + length, 0);
        fill(self.staged[PREFIX..].as_mut_ptr());
        self.flush();
        self.burst.note_write();
        true
    }

    /// Sends a frame whose payload the kernel reads from where it is. False if there is no room now.
    ///
    /// # Safety
    /// `payload` must stay readable until the link [is flushed](crate::Link::is_flushed). One that `is_lent` is
    /// not copied even then, and must also stay as it is until the peer says that it has read the frame.
    pub unsafe fn post_borrowed(
        &mut self,
        header: Header,
        details: [u64; 4],
        payload: *const [u8],
        is_lent: bool,
    ) -> bool {
        if !self.begin(header, details, payload.len()) {
            return false;
        }
        match payload.len() {
            0 => {}
            // SAFETY: as the caller promises.
            1..BORROWED => self.staged.extend_from_slice(unsafe { &*payload }),
            _ => self.borrowed = payload,
        }
        if is_lent && payload.len() >= LENT {
            self.pipe = Pipe::take();
        }
        self.flush();
        self.burst.note_write();
        true
    }
}

/// One system call's worth of what is left of a frame.
fn write(socket: &OwnedFd, staged: &[u8], borrowed: &[u8], pipe: &mut Option<Pipe>) -> Result<usize, Errno> {
    match pipe {
        _ if borrowed.is_empty() => net::send(socket, staged, SendFlags::NOSIGNAL),
        None => {
            net::sendmsg(socket, &[staged, borrowed].map(IoSlice::new), &mut Default::default(), SendFlags::NOSIGNAL)
        }
        Some(_) if !staged.is_empty() => net::send(socket, staged, SendFlags::NOSIGNAL | SendFlags::MORE),
        Some(lender) => lender.send(socket, borrowed).unwrap_or_else(|| {
            *pipe = None;
            Ok(0)
        }),
    }
}
