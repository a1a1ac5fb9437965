//! Shared memory through which a short partitioned stream passes with no lock and no atomic read-modify-write.
//!
//! Odd and even rounds each have a stamp for every partition, and room for the stream. The sender may therefore run
//! two rounds ahead of the last that the receiver has finished. A receiver that watched the stamps would take their
//! line from the sender after every partition, so it mostly watches a hint that the last one has come.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};
use tutti_datatype::{Buffer, Publisher};
use tutti_transport::Line;

const MOST_BYTES: usize = 512 << 10;
/// The receiver looks through the stamps at each poll.
const MOST_PARTITIONS: usize = 4096;
/// Longer copies keep the processor's own prefetcher busy.
const PREFETCHED: usize = 4 << 10;
const APART: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Staging {
    start: *mut u8,
    stamps: usize,
    bytes: usize,
}

// SAFETY: the stamps and the count of finished rounds order all accesses.
unsafe impl Send for Staging {}
// SAFETY: as above.
unsafe impl Sync for Staging {}

impl Staging {
    /// The memory that such a stream needs, if it is short enough.
    pub(super) fn footprint(partitions: usize, bytes: usize) -> Option<usize> {
        let half = || partitions.next_multiple_of(APART) + bytes.next_multiple_of(APART);
        (partitions <= MOST_PARTITIONS && bytes <= MOST_BYTES).then(|| 2 * APART + 2 * half())
    }

    /// # Safety
    /// `start` has the footprint, began as zeros, and stays valid while this is used.
    pub(super) unsafe fn at(start: *mut u8, partitions: usize, bytes: usize) -> Self {
        Self { start, stamps: partitions.next_multiple_of(APART), bytes: bytes.next_multiple_of(APART) }
    }

    fn finished(&self) -> &AtomicU32 {
        // SAFETY: the block starts with this count.
        unsafe { AtomicU32::from_ptr(self.start.cast()) }
    }

    /// How many rounds up to `round` the receiver has yet to finish.
    pub(super) fn lead(&self, round: u32) -> u32 {
        round.wrapping_sub(self.finished().load(Acquire))
    }

    pub(super) fn finish(&self, round: u32) {
        self.finished().store(round, Release);
    }

    #[inline]
    fn hint(&self) -> &AtomicU32 {
        // SAFETY: the hint follows the count, on a line of its own.
        unsafe { AtomicU32::from_ptr(self.start.add(APART).cast()) }
    }

    /// Says that the round has probably all its partitions.
    #[inline]
    pub(super) fn give_hint(&self, round: u32) {
        self.hint().store(round, Release);
    }

    pub(super) fn has_hint(&self, round: u32) -> bool {
        self.hint().load(Acquire).wrapping_sub(round) < 2
    }

    /// The lines of a round that are worth fetching ahead.
    pub(super) fn first_lines(&self, round: u32) -> impl Iterator<Item = Line> {
        (0..PREFETCHED.min(self.stamps + self.bytes))
            .step_by(64)
            .map(move |offset| Line::at(self.half(round).wrapping_add(offset)))
    }

    #[inline]
    fn half(&self, round: u32) -> *mut u8 {
        self.start.wrapping_add(2 * APART + (round as usize % 2) * (self.stamps + self.bytes))
    }

    #[inline]
    fn stamps(&self, round: u32) -> &[AtomicU8] {
        // SAFETY: each half starts with its stamps.
        unsafe { std::slice::from_raw_parts(self.half(round).cast(), self.stamps) }
    }

    /// Copies in the `bytes` of `partitions`. The lead must be at most 2.
    #[inline(always)]
    pub(super) fn put(
        &self,
        publisher: &Publisher,
        round: u32,
        partitions: Range<usize>,
        buffer: &Buffer,
        bytes: Range<usize>,
    ) {
        assert!(bytes.start <= bytes.end && bytes.end <= self.bytes.min(buffer.len()));
        // SAFETY: the range lies in both, and the receiver leaves it alone until the stamp.
        unsafe { publisher.pack(buffer, bytes.start, self.half(round).add(self.stamps + bytes.start), bytes.len()) };
        self.stamps(round)[partitions].iter().for_each(|stamp| stamp.store(round as u8, Release));
    }

    #[inline]
    pub(super) fn has(&self, round: u32, partition: usize) -> bool {
        self.stamps(round)[partition].load(Acquire) == round as u8
    }

    /// Copies out the `bytes` of partitions that it has.
    pub(super) fn get(&self, round: u32, buffer: &Buffer, bytes: Range<usize>) {
        assert!(bytes.start <= bytes.end && bytes.end <= self.bytes.min(buffer.len()));
        // SAFETY: the range lies in both, and the sender leaves it alone until the round is finished.
        unsafe { buffer.unpack(bytes.start, self.half(round).add(self.stamps + bytes.start), bytes.len()) };
    }
}
