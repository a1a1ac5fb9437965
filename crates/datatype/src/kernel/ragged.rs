//! Blocks of differing lengths, without a branch on the length where they are short.

use super::blocks::{Mover, Run};
use super::copy::{copy_at, copy_bytes, copy_ends};
use super::{Isa, directed, versions};
use crate::layout::Form;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Blocks are cut into equal pieces if that makes at most this many of each, on average.
const MOST_PIECES: usize = 3;
const USES_BEFORE_PIECES: usize = 4;

type Loop = unsafe fn(*mut u8, &[i32], &[u32], *mut u8);

#[derive(Debug)]
pub(crate) struct Ragged {
    /// Its parts of the form's lists.
    offsets: Range<usize>,
    starts: usize,
    /// The loops that unpack and pack.
    loops: [Loop; 2],
    shortest: Mover,
    /// Where every block is a few times the shortest, as when a gather's neighbours have merged, a gather of such
    /// pieces is faster. Listing them costs about as much as moving them, so that waits until the type is reused.
    pieces: OnceLock<Option<Box<[i32]>>>,
    blocks_moved: AtomicUsize,
}

impl Ragged {
    pub(super) fn new(form: &Form, count: usize, offsets: usize, starts: usize, isa: Isa) -> Self {
        let table = &form.starts[starts..][..=count];
        let shortest = table.iter().zip(&table[1..]).fold(u32::MAX, |least, (start, end)| least.min(end - start));
        let loops = match shortest {
            0..2 => both::<1>(isa),
            2..4 => both::<2>(isa),
            4..8 => both::<4>(isa),
            8..16 => both::<8>(isa),
            16..32 => both::<16>(isa),
            _ => both::<32>(isa),
        };
        let shortest = Mover::new(shortest as usize, true, isa);
        Self {
            offsets: offsets..offsets + count,
            starts,
            loops,
            shortest,
            pieces: OnceLock::new(),
            blocks_moved: AtomicUsize::new(0),
        }
    }

    /// # Safety
    /// As for [`Kernel::run`](super::Kernel::run).
    pub(super) unsafe fn run<const PACK: bool>(
        &self,
        form: &Form,
        memory: *mut u8,
        children: Range<usize>,
        packed: *mut u8,
    ) {
        let (offsets, length) = (&form.offsets[self.offsets.clone()], self.shortest.length());
        let starts = &form.starts[self.starts..][..=offsets.len()];
        if self.pieces.get().is_none()
            && self.blocks_moved.fetch_add(children.len(), Ordering::Relaxed) >= USES_BEFORE_PIECES * offsets.len()
        {
            self.pieces.get_or_init(|| pieces(offsets, starts, length));
        }
        // SAFETY: either way, exactly the children's bytes move.
        unsafe {
            match self.pieces.get() {
                Some(Some(table)) => {
                    let pieces = starts[children.start] as usize / length..starts[children.end] as usize / length;
                    self.shortest.run::<PACK>(&Run::listed(memory, &table[pieces], packed, length));
                }
                _ => {
                    self.loops[usize::from(PACK)](memory, &offsets[children.clone()], &starts[children.start..], packed)
                }
            }
        }
    }
}

/// The offsets of pieces of `length` bytes, if all blocks are made of few enough of them.
fn pieces(offsets: &[i32], starts: &[u32], length: usize) -> Option<Box<[i32]>> {
    let total = starts[offsets.len()] as usize / length;
    if total > MOST_PIECES * offsets.len()
        || length > 64
        || starts.iter().any(|&start| !(start as usize).is_multiple_of(length))
    {
        return None;
    }
    let mut table = tutti_base::memory::vector(total, "a table").ok()?;
    for (&offset, block) in offsets.iter().zip(starts.windows(2)) {
        table.extend((offset..offset.checked_add_unsigned(block[1] - block[0])?).step_by(length));
    }
    Some(table.into())
}

fn both<const WIDTH: usize>(isa: Isa) -> [Loop; 2] {
    fn version<const WIDTH: usize, const PACK: bool>(isa: Isa) -> Loop {
        versions!(isa, [const WIDTH: usize, const PACK: bool] [WIDTH, PACK] (memory: *mut u8, offsets: &[i32], starts: &[u32], packed: *mut u8) {
            // SAFETY: the caller's promise is passed on.
            unsafe { move_blocks::<WIDTH, PACK>(memory, offsets, starts, packed) }
        })
    }
    [version::<WIDTH, false>(isa), version::<WIDTH, true>(isa)]
}

/// No block is shorter than `WIDTH`.
#[inline(always)]
unsafe fn move_blocks<const WIDTH: usize, const PACK: bool>(
    memory: *mut u8,
    offsets: &[i32],
    starts: &[u32],
    mut packed: *mut u8,
) {
    let mut start = starts[0];
    for (&offset, &end) in offsets.iter().zip(&starts[1..]) {
        let length = (end - start) as usize;
        let (from, to) = directed::<PACK, _>(memory.wrapping_offset(offset as isize), packed);
        // SAFETY: each move lies within the block, for which the caller vouches.
        unsafe {
            if length <= 4 * WIDTH {
                // Four moves, some of them the same, cover any such length.
                let middle = length / (2 * WIDTH) * WIDTH;
                copy_ends::<WIDTH>(from, to, length);
                copy_at::<WIDTH>(from, to, middle);
                copy_at::<WIDTH>(from, to, length - WIDTH - middle);
            } else {
                copy_bytes(from, to, length);
            }
            packed = packed.add(length);
        }
        start = end;
    }
}
