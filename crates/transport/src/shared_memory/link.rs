//! The way to a neighbour on one lane. It starts on the peer's inbox, and moves to a ring of its own when it is busy.

use crate::frame::Header;
use crate::shared_memory::channel::{Channel, Writer};
use crate::shared_memory::pallets::{self, Pallet, Pallets};
use crate::{Neighbour, Node, SharedBlock};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The kind of a link's last frame on the inbox. Its first word says where the ring is.
pub(crate) const RING_OPENED: u8 = 0;
/// Larger than a core's own cache, so that the writer finds its lines already gone from the reader's.
pub(crate) const RING_BYTES: u32 = 1 << 20;
/// A ring's block has its writer's store of pallets here, after the channel.
pub(crate) const STORE_OFFSET: usize = Channel::footprint(RING_BYTES);
pub(crate) const RING_BLOCK: usize = STORE_OFFSET + pallets::STORE_BYTES;
/// What a ring uses until it carries large messages.
const NARROW_WINDOW: u32 = 64 << 10;
/// A link is busy when it earns this many points within `BUSY_PERIOD`: one for each frame and each 8 KiB.
const BUSY_POINTS: usize = 24;
const BUSY_PERIOD: Duration = Duration::from_millis(100);

/// Carries frames to one neighbour, in order.
pub struct MemoryLink {
    writer: Writer,
    neighbour: Arc<Neighbour>,
    node: &'static Node,
    points: usize,
    counting_since: Instant,
    ring: Option<SharedBlock>,
    peer: usize,
    lane: usize,
}

impl MemoryLink {
    pub(crate) fn new(node: &'static Node, neighbour: Arc<Neighbour>, peer: usize, lane: usize) -> Self {
        let writer = Writer::shared(neighbour.inbox(lane), node.own_peer() as u32);
        Self { writer, neighbour, node, points: 0, counting_since: Instant::now(), ring: None, peer, lane }
    }

    /// The peer.
    #[inline(always)]
    pub fn neighbour(&self) -> &Arc<Neighbour> {
        &self.neighbour
    }

    /// The first lines that the next frame will take if it has `length` bytes, if they are known.
    #[inline(always)]
    pub fn next_lines(&self, length: usize) -> Option<[crate::Line; 2]> {
        self.writer.next_lines(length)
    }

    /// The longest payload that [`MemoryLink::post`] takes. It is at least 16 KiB.
    #[inline]
    pub fn longest_payload(&self) -> usize {
        self.writer.window() as usize / 4
    }

    /// Whether a frame with `length` bytes would fit now.
    #[inline]
    pub fn has_room(&mut self, length: usize) -> bool {
        self.writer.has_room(length)
    }

    /// Sends a frame with up to [`SHORT_PAYLOAD`](crate::SHORT_PAYLOAD) bytes, which `fill` writes.
    /// False if there is no room now.
    #[inline(always)]
    pub fn post_short(&mut self, header: Header, length: usize, fill: impl FnOnce(*mut u8)) -> bool {
        self.writer.post_short(header, length, fill) && self.posted(0)
    }

    /// Sends a frame with `length` bytes, which `fill` writes at an address aligned to 64. It also learns whether
    /// that memory is a pallet, and so likely to be in this core's cache. False if there is no room now.
    #[inline(always)]
    pub fn post(&mut self, header: Header, details: [u64; 4], length: usize, fill: impl FnOnce(*mut u8, bool)) -> bool {
        debug_assert!(length <= self.longest_payload());
        self.writer.post(header, details, length, fill) && self.posted(length)
    }

    #[inline(always)]
    fn posted(&mut self, length: usize) -> bool {
        self.node.wake(&self.neighbour);
        if !self.writer.is_exclusive() {
            self.count(length);
        }
        true
    }

    /// Says that much data is on its way, so that the link may take more memory.
    #[inline]
    pub fn expect_bulk(&mut self) {
        if self.writer.is_exclusive() && self.writer.window() == NARROW_WINDOW && self.node.admit_wide_ring() {
            self.writer.widen();
            self.pallets().stock(self.node.own_peer(), self.peer, pallets::LARGE);
        }
    }

    fn pallets(&self) -> &'static Pallets {
        self.neighbour.pallets(self.lane)
    }

    /// A pallet for `length` bytes that travel outside frames. Whoever reads it keeps it.
    pub fn lend_pallet(&mut self, length: usize) -> Option<Pallet> {
        if !self.writer.is_exclusive() {
            self.count(length);
        } else if length > pallets::LONGEST_SMALL {
            self.expect_bulk();
        }
        self.pallets().take(length)
    }

    /// Asks the peer to wake this process when it makes room.
    pub fn await_room(&self) {
        self.writer.starve();
    }

    #[inline(never)]
    fn count(&mut self, length: usize) {
        self.points += 1 + length / (8 << 10);
        if self.points >= BUSY_POINTS {
            let began = std::mem::replace(&mut self.counting_since, Instant::now());
            self.points = 0;
            if self.counting_since - began < BUSY_PERIOD && (self.ring.is_some() || self.neighbour.admit_ring()) {
                self.open_ring();
            }
        }
    }

    /// Without the memory, or the room to say so, the inbox serves on.
    #[cold]
    fn open_ring(&mut self) {
        if self.ring.is_none() {
            self.ring = self.node.allocate(RING_BLOCK).ok();
            self.ring.iter_mut().for_each(SharedBlock::zero);
        }
        let Some(ring) = &self.ring else { return };
        if self.writer.post_short(Header { kind: RING_OPENED, words: [ring.address().to_bits(), 0] }, 0, |_| {}) {
            // SAFETY: the block is zeroed, page-aligned, large enough, and kept beside the writer.
            let channel = unsafe { Channel::at(ring.pointer(), RING_BYTES) };
            let (own, pallets) = (self.node.own_peer(), self.pallets());
            pallets.locate(own, self.peer, ring.pointer().wrapping_add(STORE_OFFSET));
            pallets.stock(own, self.peer, pallets::SMALL);
            self.writer = Writer::exclusive(channel, NARROW_WINDOW, own as u32, Some(pallets));
            self.node.wake(&self.neighbour);
        }
    }
}
