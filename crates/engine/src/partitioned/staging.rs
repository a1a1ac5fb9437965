//! Shared memory through which a short partitioned stream passes with no lock and no atomic read-modify-write.
//!
//! Odd and even rounds each have a stamp for every partition, and room for the stream, which serves when the sender
//! holds no pallet. The sender may therefore run two rounds ahead of the last that the receiver has finished. A
//! receiver that watched the stamps would take their line from the sender after every partition, so it mostly watches
//! a hint that the last one has come.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};
use tutti_datatype::Buffer;
use tutti_transport::{Line, Pallet, Pallets};

const MOST_BYTES: usize = 512 << 10;
/// The receiver looks through the stamps at each poll.
const MOST_PARTITIONS: usize = 4096;
/// Longer copies keep the processor's own prefetcher busy.
const PREFETCHED: usize = 4 << 10;
const APART: usize = 128;
/// The name of the round's pallet comes before its stamps.
const LABEL: usize = size_of::<u32>();

#[derive(Clone, Copy)]
pub(super) struct Staging {
    start: *mut u8,
    stamps: usize,
    bytes: usize,
    pub pallets: &'static Pallets,
}

// SAFETY: the stamps and the count of finished rounds order all accesses.
unsafe impl Send for Staging {}
// SAFETY: as above.
unsafe impl Sync for Staging {}

/// Where one round's stamps and stream lie.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub round: u32,
    half: *mut u8,
    pub stream: *mut u8,
    pub pallet: Option<Pallet>,
}

// SAFETY: as for `Staging`.
unsafe impl Send for Stage {}
// SAFETY: as above.
unsafe impl Sync for Stage {}

/// What the sender has said about whether a round has all its partitions.
pub(super) enum Hint {
    None,
    Probably,
    Whole(Stage),
}

impl Staging {
    /// The memory that such a stream needs, if it is short enough.
    pub(super) fn footprint(partitions: usize, bytes: usize) -> Option<usize> {
        let half = || (LABEL + partitions).next_multiple_of(APART) + bytes.next_multiple_of(APART);
        (partitions <= MOST_PARTITIONS && bytes <= MOST_BYTES).then(|| 2 * APART + 2 * half())
    }

    /// # Safety
    /// `start` has the footprint, began as zeros, and stays valid while this and its stages are used.
    pub(super) unsafe fn at(start: *mut u8, partitions: usize, bytes: usize, pallets: &'static Pallets) -> Self {
        let stamps = (LABEL + partitions).next_multiple_of(APART);
        Self { start, stamps, bytes: bytes.next_multiple_of(APART), pallets }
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
    fn hint(&self) -> &AtomicU64 {
        // SAFETY: the hint follows the count, on a line of its own.
        unsafe { AtomicU64::from_ptr(self.start.add(APART).cast()) }
    }

    /// Says that the round has all its partitions: for certain, or else probably.
    #[inline]
    pub(super) fn give_hint(&self, stage: Stage, is_certain: bool) {
        let label = stage.label() << 1 | u32::from(is_certain);
        self.hint().store(u64::from(label) << 32 | u64::from(stage.round), Release);
    }

    pub(super) fn take_hint(&self, round: u32) -> Hint {
        let hint = self.hint().load(Acquire);
        match ((hint as u32).wrapping_sub(round), hint >> 32 & 1) {
            (0, 1) => self.stage(round, Pallet::from_bits((hint >> 33) as u32)).map_or(Hint::Probably, Hint::Whole),
            (0 | 1, _) => Hint::Probably,
            _ => Hint::None,
        }
    }

    /// The first lines of a round's stamps, and if asked, of its own room for the stream.
    pub(super) fn first_lines(&self, round: u32, with_stream: bool) -> impl Iterator<Item = Line> {
        let (half, bytes) = (self.own_stage(round).half, self.stamps + if with_stream { self.bytes } else { 0 });
        (0..bytes.min(PREFETCHED).div_ceil(64)).map(move |line| Line::at(half.wrapping_add(64 * line)))
    }

    /// The stage of a round that has no pallet.
    #[inline]
    fn own_stage(&self, round: u32) -> Stage {
        let half = self.start.wrapping_add(2 * APART + (round as usize % 2) * (self.stamps + self.bytes));
        Stage { round, half, stream: half.wrapping_add(self.stamps), pallet: None }
    }

    /// The stage of a round, once this process knows where its pallet lies.
    #[inline]
    pub(super) fn stage(&self, round: u32, pallet: Option<Pallet>) -> Option<Stage> {
        let own = self.own_stage(round);
        Some(Stage { stream: pallet.map_or(Some(own.stream), |pallet| self.pallets.address(pallet))?, pallet, ..own })
    }

    /// The stage that the sender has chosen for a round, of which a partition has come.
    pub(super) fn chosen_stage(&self, round: u32) -> Option<Stage> {
        self.stage(round, Pallet::from_bits(self.own_stage(round).label_place().load(Relaxed)))
    }

    #[inline]
    fn stamps(&self, stage: Stage) -> &[AtomicU8] {
        // SAFETY: each half starts with its label and its stamps.
        unsafe { std::slice::from_raw_parts(stage.half.add(LABEL).cast(), self.stamps - LABEL) }
    }

    /// How many of `partitions`, from the first on, are all here or all missing, and which of the two.
    #[inline]
    pub(super) fn first_run(&self, round: u32, partitions: Range<usize>) -> (usize, bool) {
        let mut are_here =
            self.stamps(self.own_stage(round))[partitions].iter().map(|stamp| stamp.load(Acquire) == round as u8);
        are_here.next().map_or((0, false), |first| (1 + are_here.take_while(|&next| next == first).count(), first))
    }

    /// Copies out the `bytes` of partitions that are here.
    pub(super) fn get(&self, stage: Stage, buffer: &Buffer, bytes: Range<usize>) {
        assert!(bytes.start <= bytes.end && bytes.end <= self.bytes.min(buffer.len()));
        // SAFETY: the range lies in both, and the sender leaves it alone until the round is finished.
        unsafe { buffer.unpack(bytes.start, stage.stream.add(bytes.start), bytes.len()) };
    }
}

impl Stage {
    /// Says that `partitions` have been copied in.
    ///
    /// # Safety
    /// They must exist, and the lead must be at most 2.
    #[inline(always)]
    pub(super) unsafe fn stamp(self, partitions: Range<usize>) {
        self.label_place().store(self.label(), Relaxed);
        for index in partitions {
            // SAFETY: each half starts with its label and a stamp for each partition.
            unsafe { AtomicU8::from_ptr(self.half.add(LABEL + index)) }.store(self.round as u8, Release);
        }
    }

    #[inline]
    fn label(self) -> u32 {
        self.pallet.map_or(0, Pallet::to_bits)
    }

    #[inline]
    fn label_place(&self) -> &AtomicU32 {
        // SAFETY: each half starts with its label.
        unsafe { AtomicU32::from_ptr(self.half.cast()) }
    }
}
