//! Payload memory that changes hands: whoever reads a pallet keeps it, and loads it with a later frame going back.
//!
//! A line that one core has written moves to the core that reads it. Writing there next is then a cache hit, where a
//! ring's writer must first take every line back. Traffic that flows one way soon runs out of pallets, and uses the ring.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};

/// Pallets come in every power of two from this size on, and each takes payloads of more than half its size.
const SMALLEST: usize = 256;
const SIZES: usize = 12;
/// The sizes that every ring brings, and those that come with a wide one.
pub(crate) const SMALL: Range<usize> = 0..6;
pub(crate) const LARGE: Range<usize> = 6..SIZES;
pub(crate) const LONGEST_SMALL: usize = SMALLEST << (SMALL.end - 1);
/// Payloads up to here stay in the ring, where a reader can watch them along with their header.
pub(crate) const WATCHED_PAYLOAD: usize = SMALLEST / 2;
/// The most pallets of one size in one side's store.
const MOST: usize = 32;

const fn count(size: usize) -> usize {
    let bytes = if size < LARGE.start { 16 << 10 } else { 256 << 10 };
    match bytes / (SMALLEST << size) {
        0 => 1,
        MOST.. => MOST,
        count => count,
    }
}

/// Where each size starts in a store, and where the last ends.
const STARTS: [usize; SIZES + 1] = {
    let (mut starts, mut size) = ([0; SIZES + 1], 0);
    while size < SIZES {
        starts[size + 1] = starts[size] + count(size) * (SMALLEST << size);
        size += 1;
    }
    starts
};

/// The memory that one side brings. Only the pallets that are used take any.
pub(crate) const STORE_BYTES: usize = STARTS[SIZES];

/// The name of a pallet between two processes. From the lowest bit: its index (5 bits), its store (1), and its size + 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pallet(NonZeroU32);

impl Pallet {
    /// The pallet as a number other than 0, for the other process.
    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        self.0.get()
    }

    /// The inverse of [`Pallet::to_bits`]; none for 0.
    #[inline(always)]
    pub fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(Self)
    }

    #[inline(always)]
    fn size(self) -> usize {
        self.0.get() as usize / (2 * MOST) - 1
    }

    #[inline(always)]
    fn bit(self) -> usize {
        self.0.get() as usize % (2 * MOST)
    }
}

/// One process's view of the pallets that it shares with another on one lane. The lane's lock guards all changes.
#[derive(Default)]
pub struct Pallets {
    /// For each size, a bit for each pallet that is here.
    held: [AtomicU64; SIZES],
    /// That of the process with the lower index, then the other's.
    stores: [AtomicPtr<u8>; 2],
}

impl Pallets {
    /// Says where `owner` keeps the pallets that it shares with `other`.
    pub(crate) fn locate(&self, owner: usize, other: usize, store: *mut u8) {
        self.stores[usize::from(owner > other)].store(store, Relaxed);
    }

    /// Takes the pallets of these sizes out of this process's own store, once.
    pub(crate) fn stock(&self, own: usize, other: usize, sizes: Range<usize>) {
        let first = if own > other { MOST } else { 0 };
        sizes.for_each(|size| self.change(size, |held| held | ((1 << count(size)) - 1) << first));
    }

    #[inline(always)]
    fn change(&self, size: usize, change: impl FnOnce(u64) -> u64) {
        self.held[size].store(change(self.held[size].load(Relaxed)), Relaxed);
    }

    /// A pallet for `length` bytes, if one is here. Both sides take the first, and so keep to the same few.
    #[inline(always)]
    pub fn take(&self, length: usize) -> Option<Pallet> {
        let size = (length.wrapping_sub(1) / (SMALLEST / 2)).checked_ilog2()? as usize;
        let held = Some(self.held.get(size)?.load(Relaxed)).filter(|&held| held != 0)?;
        self.change(size, |held| held & (held - 1));
        Pallet::from_bits(((size + 1) * 2 * MOST) as u32 + held.trailing_zeros())
    }

    /// Keeps a pallet that has been read, or was not sent after all.
    #[inline(always)]
    pub fn keep(&self, pallet: Pallet) {
        self.change(pallet.size(), |held| held | 1 << pallet.bit());
    }

    /// Where the pallet lies, unless the frame that announces its store is still on its way.
    #[inline(always)]
    pub fn address(&self, pallet: Pallet) -> Option<*mut u8> {
        let (store, size) = (self.stores[pallet.bit() / MOST].load(Relaxed), pallet.size());
        (!store.is_null()).then(|| store.wrapping_add(STARTS[size] + pallet.bit() % MOST * (SMALLEST << size)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pair() -> [Pallets; 2] {
        [0, 1].map(|own| {
            let pallets = Pallets::default();
            pallets.locate(0, 1, std::ptr::without_provenance_mut(1 << 30));
            pallets.locate(1, 0, std::ptr::without_provenance_mut((1 << 30) + STORE_BYTES));
            pallets.stock(own, 1 - own, 0..SIZES);
            pallets
        })
    }

    #[test]
    fn pallets_fill_both_stores_and_never_overlap() {
        let mut taken = Vec::new();
        for (pallets, length) in pair().iter().flat_map(|side| (0..SIZES).map(move |size| (side, SMALLEST << size))) {
            let all = std::iter::from_fn(|| pallets.take(length / 2 + 1));
            taken.extend(all.map(|pallet| (pallets.address(pallet).unwrap().addr(), length)));
            assert_eq!(
                [pallets.take(length), pallets.take(0), pallets.take(SMALLEST / 2), pallets.take(1 << 20)],
                [None; 4]
            );
        }
        taken.sort_unstable();
        let end = taken.iter().try_fold(1 << 30, |end, &(start, length)| (start == end).then_some(start + length));
        assert_eq!(end, Some((1 << 30) + 2 * STORE_BYTES));
    }

    #[test]
    fn an_answer_goes_back_on_the_pallet_that_came() {
        let sides = pair();
        let trips = [1, 0, 1, 0, 1].map(|from: usize| {
            let pallet = sides[from].take(1000).unwrap();
            sides[1 - from].keep(pallet);
            pallet
        });
        assert_eq!(trips[2..], [trips[1]; 3]);
    }
}
