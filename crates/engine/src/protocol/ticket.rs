//! A counter in the sender's shared memory from which both sides claim pieces of a message, so that both can work
//! on it and either can finish it alone.
//!
//! A counter only grows, from one message to the next. A receiver that comes late therefore finds nothing to claim,
//! and the sender may reuse the counter without asking.

use crate::{SharedAddress, SharedBlock};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tutti_transport::{Neighbour, Node};

const SPACING: usize = 128;
const PER_BLOCK: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Ticket {
    counter: &'static AtomicU64,
    pub address: SharedAddress,
    /// What the counter would show at the start of the message.
    origin: u64,
}

impl Ticket {
    /// The counter at `address`, for a message of which `first` bytes have been sent and none claimed.
    pub(super) fn open(owner: &Neighbour, address: SharedAddress, first: usize) -> Option<Self> {
        // SAFETY: the owner keeps counters there for good, and neighbours stay mapped while they have transfers.
        let counter = unsafe { AtomicU64::from_ptr(owner.resolve(address, size_of::<u64>()).ok()?.cast()) };
        Some(Self { counter, address, origin: counter.load(Relaxed).wrapping_sub(first as u64) })
    }

    /// Whether nothing has been claimed of a message that was opened with nothing sent.
    pub(super) fn is_unclaimed(&self) -> bool {
        self.counter.load(Relaxed) == self.origin
    }

    /// Up to `most` more of the message's first `length` bytes.
    pub(super) fn claim(&self, most: usize, length: usize) -> Option<Range<usize>> {
        let piece = |count: u64| {
            let start = count.wrapping_sub(self.origin) as usize;
            (start < length).then(|| start..length.min(start + most))
        };
        let advance = |count| piece(count).map(|piece| count + piece.len() as u64);
        self.counter.try_update(Relaxed, Relaxed, advance).ok().and_then(piece)
    }
}

/// A lane's counters.
#[derive(Default)]
pub(super) struct Tickets {
    free: Vec<SharedAddress>,
    blocks: Vec<SharedBlock>,
}

impl Tickets {
    pub(super) fn issue(&mut self, node: &'static Node, first: usize) -> Option<Ticket> {
        if self.free.is_empty() {
            let mut block = node.allocate(SPACING * PER_BLOCK).ok()?;
            block.zero();
            let addresses = (0..PER_BLOCK).map(|index| block.address().to_bits() + (index * SPACING) as u64);
            self.free.extend(addresses.filter_map(SharedAddress::from_bits));
            self.blocks.push(block);
        }
        Ticket::open(node.own(), self.free.pop()?, first)
    }

    pub(super) fn give_back(&mut self, ticket: Option<Ticket>) {
        self.free.extend(ticket.map(|ticket| ticket.address));
    }
}
