//! Blocks of differing lengths, without a branch on the length where they are short.

use super::blocks::{Mover, Run};
use super::copy::{copy_at, copy_bytes, copy_ends};
use super::{Isa, directed, versions};
use crate::layout::{Form, Node};
use std::ops::Range;

/// Blocks are cut into equal pieces if that makes at most this many of each, on average.
const MOST_PIECES: usize = 3;

type Loop = unsafe fn(*mut u8, &[i32], &[u32], *mut u8);

#[derive(Debug)]
pub(crate) struct Ragged {
    offsets: usize,
    starts: usize,
    method: Method,
}

#[derive(Debug)]
enum Method {
    /// Every block is a few times the shortest, as when a gather's neighbours have merged: a gather of the pieces.
    Pieces(Box<[i32]>, Mover),
    /// The loops that unpack and pack.
    Whole([Loop; 2]),
}

impl Ragged {
    pub(super) fn new(form: &Form, node: &Node, offsets: usize, starts: usize, isa: Isa) -> Self {
        let (offset_table, start_table) =
            (&form.offsets[offsets..][..node.count], &form.starts[starts..][..=node.count]);
        let shortest = start_table.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(1);
        let method = match pieces(offset_table, start_table, shortest) {
            Some(table) => Method::Pieces(table, Mover::new(shortest as usize, true, isa)),
            None => Method::Whole(match shortest {
                0..2 => both::<1>(isa),
                2..4 => both::<2>(isa),
                4..8 => both::<4>(isa),
                8..16 => both::<8>(isa),
                16..32 => both::<16>(isa),
                _ => both::<32>(isa),
            }),
        };
        Self { offsets, starts, method }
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
        let starts = &form.starts[self.starts..][children.start..=children.end];
        // SAFETY: either way, exactly the children's bytes move.
        unsafe {
            match &self.method {
                Method::Pieces(table, mover) => {
                    let pieces = starts[0] as usize / mover.length()..starts[children.len()] as usize / mover.length();
                    mover.run::<PACK>(Run::listed(memory, &table[pieces], packed, mover.length()));
                }
                Method::Whole(loops) => {
                    loops[usize::from(PACK)](memory, &form.offsets[self.offsets..][children], starts, packed)
                }
            }
        }
    }
}

/// The offsets of pieces of `length` bytes, if all blocks are made of few enough of them.
fn pieces(offsets: &[i32], starts: &[u32], length: u32) -> Option<Box<[i32]>> {
    let total = (starts[offsets.len()] / length) as usize;
    if total > MOST_PIECES * offsets.len() || length > 64 {
        return None;
    }
    // Dividing by multiplying is exact for multiples of `length`, and anything else fails the check below.
    let reciprocal = (1_u64 << 32).div_ceil(length.into());
    let (mut table, mut filled, step) = (vec![0; total + 4], 0, length as i32);
    for (&offset, &end) in offsets.iter().zip(&starts[1..]) {
        let next = ((u64::from(end) * reciprocal) >> 32) as usize;
        if next * length as usize != end as usize || next > total {
            return None;
        }
        offset.checked_add(i32::try_from((next - filled) * length as usize).ok()?)?;
        // Four are written whether or not the block has them, so that short blocks take no branch.
        let mut offset = offset;
        loop {
            table[filled..filled + 4].copy_from_slice(&[0, 1, 2, 3].map(|piece| offset.wrapping_add(piece * step)));
            if filled + 4 >= next {
                break;
            }
            (filled, offset) = (filled + 4, offset + 4 * step);
        }
        filled = next;
    }
    table.truncate(total);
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
