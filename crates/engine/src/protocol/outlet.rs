//! Putting pieces of a buffer on a link, in the sizes and the way that suit its transport.

use super::wire;
use crate::Engine;
use crate::matching::Key;
use std::ops::Range;
use tutti_datatype::{Buffer, Publisher};
use tutti_transport::{Header, Link, MemoryLink, SHORT_PAYLOAD};

/// Up to here a message leaves without waiting for its match.
const EAGER_LIMIT: usize = 128 << 10;
/// Up to here a message is one frame in shared memory. A longer one gains from both cores copying at once.
const WHOLE_LIMIT: usize = 8 << 10;
/// Beyond this, a remote read is faster than two copies through slots.
const COPIED_OVER_FABRIC: usize = 512 << 10;

/// How much of a long message leaves before its match, across a network. That hides the wait for the answer, and lets
/// more messages arrive while their senders compute. In a large job it is less, since all may send to one rank at once.
fn network_lead() -> usize {
    ((128 << 20) / Engine::get().map_or(1, Engine::job_size)).clamp(64 << 10, 1 << 20)
}

pub(super) struct Outlet {
    pub link: Link,
    publisher: Publisher,
    /// What the peer last said through a socket.
    pub says_congested: bool,
}

impl Outlet {
    pub(super) fn new(link: Link) -> Self {
        Self { link, publisher: Publisher::default(), says_congested: false }
    }

    pub(super) fn is_congested(&self) -> bool {
        self.link.neighbour().map_or(self.says_congested, |neighbour| neighbour.is_congested())
    }

    /// Whether a message of this length is one frame. If not, the link may take more memory.
    pub(super) fn prepare_for(&mut self, length: usize) -> bool {
        match &mut self.link {
            Link::Memory(link) if length > WHOLE_LIMIT => {
                link.expect_bulk();
                false
            }
            _ => length <= EAGER_LIMIT,
        }
    }

    /// Whether a message should leave without waiting for its match. Beyond the limit, it must fit in a wide ring
    /// now, since the receiver could not fetch the rest alone, and must not be one that a single copy would move.
    pub(super) fn is_eager(&mut self, buffer: &Buffer, is_mapped: impl FnOnce(*mut u8) -> bool) -> bool {
        let length = buffer.len();
        match (&mut self.link, buffer.contiguous()) {
            _ if length <= EAGER_LIMIT => true,
            (Link::Memory(link), Some(start)) => {
                length <= 2 * link.longest_payload() && link.has_room(length) && !is_mapped(start)
            }
            (Link::Fabric(_), _) => length <= network_lead().min(COPIED_OVER_FABRIC),
            _ => false,
        }
    }

    /// What goes with an offer: enough for the receiver to work on while its answer travels.
    pub(super) fn offered_length(&self, buffer: &Buffer) -> usize {
        let wanted = match self.link {
            Link::Memory(_) => 16 << 10,
            _ if self.can_lend(buffer) => network_lead(),
            _ => 64 << 10,
        };
        buffer.len().min(buffer.preferred_fragment(wanted, self.link.longest_payload()))
    }

    /// Pieces short enough that the receiver soon works too, and long enough to pay for their headers.
    pub(super) fn piece_length(&self, buffer: &Buffer) -> usize {
        let wanted = match self.link {
            Link::Memory(_) => {
                // Gathering is slower than copying, and so gains more from the overlap.
                let pieces = if buffer.contiguous().is_some() && buffer.len() <= EAGER_LIMIT { 2 } else { 7 };
                buffer.len().div_ceil(pieces).next_multiple_of(1 << 10).clamp(4 << 10, 64 << 10)
            }
            Link::Socket(_) if buffer.contiguous().is_some() => usize::MAX,
            Link::Socket(_) | Link::Fabric(_) => 128 << 10,
        };
        buffer.preferred_fragment(wanted.min(self.link.longest_payload()), self.link.longest_payload())
    }

    /// Whether the link can send the buffer's own pages in place of a copy.
    pub(super) fn can_lend(&self, buffer: &Buffer) -> bool {
        matches!(self.link, Link::Socket(_)) && buffer.contiguous().is_some()
    }

    /// The buffer must stay as it is until the link is flushed.
    #[inline]
    pub(super) fn post(&mut self, header: Header, details: [u64; 4], buffer: &Buffer, piece: Range<usize>) -> bool {
        self.post_lending(header, details, buffer, piece, false)
    }

    /// If it `may_lend`, the buffer must also stay as it is until the peer answers the frame.
    pub(super) fn post_lending(
        &mut self,
        header: Header,
        details: [u64; 4],
        buffer: &Buffer,
        piece: Range<usize>,
        may_lend: bool,
    ) -> bool {
        assert!(piece.start <= piece.end && piece.end <= buffer.len());
        let (start, length) = (piece.start, piece.len());
        // SAFETY: the piece lies in the buffer, which its send keeps, and the link gives room for `length` bytes.
        unsafe {
            match (&mut self.link, buffer.contiguous()) {
                (Link::Memory(link), _) => link.post(header, details, length, |room, is_pallet| {
                    self.publisher.pack_over(buffer, start, room, length, is_pallet)
                }),
                (Link::Socket(link), Some(first)) => link.post_borrowed(
                    header,
                    details,
                    std::ptr::slice_from_raw_parts(first.wrapping_add(start), length),
                    may_lend,
                ),
                (link, _) => link.post(header, details, length, |room| buffer.pack(start, room, length)),
            }
        }
    }

    /// Sends a short message through shared memory, after which its buffer is free.
    #[inline(always)]
    pub(super) fn try_post_whole(&mut self, buffer: &Buffer, key: Key) -> bool {
        let (Link::Memory(link), length) = (&mut self.link, buffer.len()) else { return false };
        let header = Header { kind: wire::WHOLE, words: key.words() };
        if length <= SHORT_PAYLOAD {
            // SAFETY: the link gives room for `length` bytes.
            return link.post_short(
                header,
                length,
                #[inline(always)]
                |room| unsafe { buffer.pack(0, room, length) },
            );
        }
        length <= WHOLE_LIMIT && post_whole(link, &self.publisher, key, buffer.clone())
    }
}

#[inline(never)]
fn post_whole(link: &mut MemoryLink, publisher: &Publisher, key: Key, buffer: Buffer) -> bool {
    let header = Header { kind: wire::WHOLE, words: key.words() };
    // SAFETY: the link gives room for the whole buffer.
    let fill = |room, is_pallet| unsafe { publisher.pack_over(&buffer, 0, room, buffer.len(), is_pallet) };
    !link.neighbour().is_congested() && link.post(header, [0; 4], buffer.len(), fill)
}
