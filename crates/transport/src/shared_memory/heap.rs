//! Memory that this process allocates and its neighbours can map.

use super::desk::SLABS;
use super::neighbour::Neighbour;
use super::segment::GRAIN;
use rustix::mm::{Advice, madvise};
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;
use std::sync::Mutex;
use tutti_base::{Result, ensure, lock};

const FIRST_SLAB: usize = 4 << 20;
const SLAB_SHIFT: u32 = 56;
const LINE_PAIR: usize = 128;
const PAGE: usize = 4096;
/// Freed blocks up to this size keep their pages, as programs soon ask for them again.
const KEPT: usize = 4 << 20;

/// A place in some process's heap: the piece, counted from 1, and the offset in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SharedAddress(NonZeroU64);

impl SharedAddress {
    pub(super) fn new(slab: usize, offset: usize) -> Self {
        Self::from_bits((slab as u64 + 1) << SLAB_SHIFT | offset as u64).expect("the piece is counted from 1")
    }

    #[inline]
    pub(super) fn split(self) -> (usize, usize) {
        (((self.0.get() >> SLAB_SHIFT) as usize).wrapping_sub(1), (self.0.get() & ((1 << SLAB_SHIFT) - 1)) as usize)
    }

    /// The address as a number to send, never 0. Adding to it moves through a block.
    #[inline]
    pub fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The inverse of [`SharedAddress::to_bits`]; `None` for 0.
    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        NonZeroU64::new(bits).map(Self)
    }
}

/// Free ranges of addresses, for best fit with merging.
#[derive(Default)]
struct FreeRanges {
    by_start: BTreeMap<u64, u64>,
    by_length: BTreeSet<(u64, u64)>,
}

impl FreeRanges {
    fn remove(&mut self, start: u64) -> Option<u64> {
        self.by_start.remove(&start).inspect(|&length| _ = self.by_length.remove(&(length, start)))
    }

    fn give(&mut self, mut start: u64, length: u64) {
        let end = start + length + self.remove(start + length).unwrap_or(0);
        if let Some((&before, _)) =
            self.by_start.range(..start).next_back().filter(|&(at, length)| at + length == start)
        {
            self.remove(before);
            start = before;
        }
        if end > start {
            self.by_start.insert(start, end - start);
            self.by_length.insert((end - start, start));
        }
    }

    fn take(&mut self, length: u64, alignment: u64) -> Option<u64> {
        let &(room, start) = self.by_length.range((length + alignment - LINE_PAIR as u64, 0)..).next()?;
        let aligned = start.next_multiple_of(alignment);
        self.remove(start);
        self.give(start, aligned - start);
        self.give(aligned + length, start + room - aligned - length);
        Some(aligned)
    }
}

#[derive(Default)]
pub(super) struct Heap(Mutex<(FreeRanges, usize)>);

impl Heap {
    pub(super) fn allocate(&'static self, owner: &Neighbour, bytes: usize) -> Result<SharedBlock> {
        let (alignment, bytes) = (if bytes < PAGE { LINE_PAIR } else { PAGE }, bytes.max(1));
        ensure!(
            bytes <= KEPT || bytes <= machine_memory(),
            NoMem,
            "{bytes} bytes is more than this machine has; ask for less"
        );
        let length = bytes.next_multiple_of(alignment);
        let (free, slabs) = &mut *lock(&self.0);
        let start = loop {
            if let Some(start) = free.take(length as u64, alignment as u64) {
                break start;
            }
            ensure!(*slabs < SLABS, NoMem, "the shared heap is full; free some of its memory");
            let needed = (length + alignment).next_multiple_of(GRAIN).max(FIRST_SLAB);
            let add = |length| owner.add_slab(*slabs, length).map(|()| length);
            // Doubling keeps the pieces few, but under a limit it must not refuse a block that would fit.
            let slab_length = add(needed.max(FIRST_SLAB << *slabs)).or_else(|_| add(needed))?;
            free.give(SharedAddress::new(*slabs, 0).to_bits(), slab_length as u64);
            *slabs += 1;
        };
        let address = SharedAddress::from_bits(start).expect("free ranges lie in pieces");
        Ok(SharedBlock { heap: self, pointer: owner.resolve(address, length)?, address, length })
    }
}

fn machine_memory() -> usize {
    let machine = rustix::system::sysinfo();
    (machine.totalram + machine.totalswap) as usize * machine.mem_unit as usize
}

/// A block of the heap, aligned to 128 bytes, or to 4096 if it is that long. Dropping it frees it.
pub struct SharedBlock {
    heap: &'static Heap,
    pointer: *mut u8,
    address: SharedAddress,
    length: usize,
}

// SAFETY: it owns its memory and hands out only raw pointers to it.
unsafe impl Send for SharedBlock {}
// SAFETY: as above.
unsafe impl Sync for SharedBlock {}

impl SharedBlock {
    /// Where it lies in this process.
    #[inline]
    pub fn pointer(&self) -> *mut u8 {
        self.pointer
    }

    /// What a neighbour needs to find it.
    #[inline]
    pub fn address(&self) -> SharedAddress {
        self.address
    }

    /// Sets every byte to 0. A large block then costs no memory until it is touched.
    pub fn zero(&mut self) {
        let given_back = self.give_back_pages();
        // SAFETY: both ranges lie in the block.
        unsafe {
            self.pointer.write_bytes(0, given_back.start);
            self.pointer.add(given_back.end).write_bytes(0, self.length - given_back.end);
        }
    }

    /// The offsets whose pages went back to the system, and so read as 0.
    fn give_back_pages(&mut self) -> std::ops::Range<usize> {
        let page = rustix::param::page_size();
        let start = self.pointer.align_offset(page);
        let length = self.length.saturating_sub(start) / page * page;
        // SAFETY: the pages lie wholly in the block, whose contents the caller gives up.
        let removed =
            length >= GRAIN && unsafe { madvise(self.pointer.add(start).cast(), length, Advice::LinuxRemove) }.is_ok();
        if removed { start..start + length } else { 0..0 }
    }
}

impl Drop for SharedBlock {
    fn drop(&mut self) {
        if self.length > KEPT {
            self.give_back_pages();
        }
        lock(&self.heap.0).0.give(self.address.to_bits(), self.length as u64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_aligned_and_apart_and_merge_again() {
        let mut free = FreeRanges::default();
        free.give(128, 1 << 20);
        let requests = [(128, 128), (8192, 4096), (384, 128), (4096, 4096), (128, 128)];
        let mut taken = requests.map(|(length, alignment)| (free.take(length, alignment).unwrap(), length, alignment));
        assert!(taken.iter().all(|(start, _, alignment)| start % alignment == 0));
        assert_eq!(free.take(1 << 20, 128), None);
        taken.iter().for_each(|&(start, length, _)| free.give(start, length));
        assert_eq!(free.by_start, BTreeMap::from([(128, 1 << 20)]));
        taken.sort_unstable();
        assert!(taken.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0));
    }
}
