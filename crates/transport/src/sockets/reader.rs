//! The reading ends of a lane's connections.

use super::burst;
use super::connection::Connection;
use super::framing::{PREFIX, Prefix};
use super::network::Network;
use crate::{Begun, Frame, Recipient, system_error};
use rustix::event::{Timespec, epoll};
use rustix::io::Errno;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use tutti_base::Result;

/// What one read takes beyond the frame that it needs: many short frames, but little of a long one, which might go
/// straight to its place.
const READ_AHEAD: usize = PREFIX + (32 << 10);
/// A buffer that a long unmatched frame has grown beyond this is not kept.
const KEPT: usize = 256 << 10;
/// Up to this many sockets are simply read in turn. Asking which are ready would cost a call more.
const FEW: usize = 2;

struct Reader {
    connection: Arc<Connection>,
    /// Bytes that have been read and not yet delivered, from the start of a frame.
    buffer: Vec<u8>,
    /// A frame whose payload goes straight to its place, that place, and how much is there.
    direct: Option<(Prefix, *mut u8, usize)>,
    /// What the last prefix said.
    wants_haste: bool,
}

// SAFETY: the place belongs to a receive that any thread may work on.
unsafe impl Send for Reader {}

impl Reader {
    fn frame<'a>(&self, prefix: &'a Prefix, payload: *const u8) -> Frame<'a> {
        let Prefix { header, details, length, .. } = prefix;
        Frame { header: *header, from: self.connection.peer, details, payload, length: *length, lent: PhantomData }
    }

    /// One read, and the delivery of what it completes. `Ok(false)` at the end of the stream.
    fn read(&mut self, recipient: &mut impl Recipient) -> Result<bool, Errno> {
        let socket = &self.connection.socket.get().ok_or(Errno::AGAIN)?.descriptor;
        let receive = |room: &mut [MaybeUninit<u8>]| {
            rustix::net::recv(socket, room, rustix::net::RecvFlags::empty()).map(|read| read.1)
        };
        if let Some((prefix, place, filled)) = &mut self.direct {
            // SAFETY: the recipient gave this place for the whole payload.
            let read =
                receive(unsafe { std::slice::from_raw_parts_mut(place.add(*filled).cast(), prefix.length - *filled) })?;
            *filled += read;
            if let Some((prefix, place, _)) = self.direct.take_if(|(prefix, _, filled)| *filled == prefix.length) {
                recipient.deliver(self.frame(&prefix, place));
            }
            return Ok(read > 0);
        }
        let needed = self.buffer.first_chunk().and_then(Prefix::decode).map_or(0, |prefix| PREFIX + prefix.length);
        let wanted = needed.saturating_sub(self.buffer.len()) + READ_AHEAD;
        self.buffer.reserve(wanted);
        let read = receive(&mut self.buffer.spare_capacity_mut()[..wanted])?;
        // SAFETY: the kernel has just written those bytes.
        unsafe { self.buffer.set_len(self.buffer.len() + read) };
        let used = self.deliver(recipient)?;
        self.buffer.drain(..used);
        if self.buffer.is_empty() && self.buffer.capacity() > KEPT {
            self.buffer = Vec::new();
        }
        Ok(read > 0)
    }

    /// Gives the number of buffered bytes that it is done with.
    fn deliver(&mut self, recipient: &mut impl Recipient) -> Result<usize, Errno> {
        let mut rest = &self.buffer[..];
        while let Some((prefix, payload)) = rest.split_first_chunk() {
            let prefix = Prefix::decode(prefix).ok_or(Errno::PROTO)?;
            self.wants_haste = prefix.wants_haste;
            if payload.len() < prefix.length {
                let begun = Begun {
                    header: prefix.header,
                    from: self.connection.peer,
                    details: prefix.details,
                    length: prefix.length,
                };
                if let Some((header, place)) = recipient.place(begun) {
                    // SAFETY: the place has room for the whole payload.
                    unsafe { place.copy_from_nonoverlapping(payload.as_ptr(), payload.len()) };
                    (self.direct, rest) = (Some((Prefix { header, ..prefix }, place, payload.len())), &[]);
                }
                break;
            }
            recipient.deliver(self.frame(&prefix, payload.as_ptr()));
            rest = &payload[prefix.length..];
        }
        Ok(self.buffer.len() - rest.len())
    }
}

/// A lane's connections.
#[derive(Default)]
pub(crate) struct Sockets {
    readers: Vec<Reader>,
    /// Knows each reader by its position, while there are more than a few.
    epoll: Option<OwnedFd>,
}

impl Sockets {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.readers.is_empty()
    }

    pub(crate) fn add(&mut self, connection: Arc<Connection>) -> Result<()> {
        self.readers.push(Reader { connection, buffer: Vec::new(), direct: None, wants_haste: false });
        let first_unwatched = if self.epoll.is_some() { self.readers.len() - 1 } else { 0 };
        let watched = (|| {
            if self.readers.len() > FEW && self.epoll.is_none() {
                self.epoll = Some(epoll::create(epoll::CreateFlags::CLOEXEC)?);
            }
            (first_unwatched..self.readers.len()).try_for_each(|position| self.watch(position, true))
        })();
        watched.map_err(|cause| system_error("watch a socket", cause))
    }

    fn watch(&self, position: usize, is_watched: bool) -> Result<(), Errno> {
        let socket = self.readers.get(position).and_then(|reader| reader.connection.socket.get());
        match (&self.epoll, socket.map(|socket| &socket.descriptor)) {
            (Some(epoll), Some(socket)) if is_watched => {
                epoll::add(epoll, socket, epoll::EventData::new_u64(position as u64), epoll::EventFlags::IN)
            }
            (Some(epoll), Some(socket)) => epoll::delete(epoll, socket),
            _ => Ok(()),
        }
    }

    /// Reads once from each socket that has anything. True if any had.
    pub(crate) fn poll(&mut self, network: &Network, lane: usize, recipient: &mut impl Recipient) -> bool {
        network.rhythms[lane].poll(self.readers.iter().filter_map(|reader| reader.connection.socket.get()));
        let (mut any, mut ended, count) = (false, None, self.readers.len());
        let mut read = |position: usize| {
            let reader = &mut self.readers[position];
            match reader.read(recipient) {
                Ok(true) => {
                    any = true;
                    reader
                        .connection
                        .socket
                        .get()
                        .filter(|_| reader.wants_haste)
                        .inspect(|socket| burst::acknowledge(socket));
                }
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(cause) if !Connection::is_farewell(cause) => network.fail(&reader.connection, cause),
                _ => ended = Some(position),
            }
        };
        match &self.epoll {
            Some(epoll) => {
                let mut events = [MaybeUninit::uninit(); 64];
                let ready = epoll::wait(epoll, &mut events, Some(&Timespec::default())).map(|ready| &*ready.0);
                ready.unwrap_or_default().iter().for_each(|event| read({ event.data }.u64() as usize));
            }
            None => (0..count).for_each(read),
        }
        ended.inspect(|&position| self.remove(position, network, recipient)).is_some() | any
    }

    fn remove(&mut self, position: usize, network: &Network, recipient: &mut impl Recipient) {
        // The last reader moves, and must be known by its new position.
        let _ = (self.watch(position, false), self.watch(self.readers.len() - 1, false));
        let Reader { connection, .. } = self.readers.swap_remove(position);
        if let Err(cause) = self.watch(position, true) {
            network.fail(&connection, cause);
        }
        network.close(&connection);
        recipient.departed(connection.peer);
    }
}
