//! Blocks of one length, at a stride or at listed offsets: one loop for each class of length.

use super::copy::{copy_at, copy_ends, copy_long};
use super::{Isa, directed, versions};
use crate::layout::Form;
use std::ops::Range;

/// Where the children of a node lie.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Places {
    Stride(isize),
    /// An index into the form's offsets.
    Table(usize),
}

impl Places {
    pub(super) fn is_table(self) -> bool {
        matches!(self, Self::Table(_))
    }

    /// The run of `children` of the node at `memory`, packed `pitch` bytes apart.
    #[inline(always)]
    pub(super) fn run(
        self,
        form: &Form,
        memory: *mut u8,
        children: Range<usize>,
        packed: *mut u8,
        pitch: usize,
    ) -> Run {
        let count = children.len();
        match self {
            Self::Stride(stride) => Run::strided(
                memory.wrapping_offset(stride.wrapping_mul(children.start as isize)),
                stride,
                packed,
                pitch,
                count,
            ),
            Self::Table(first) => Run::listed(memory, &form.offsets[first..][children], packed, pitch),
        }
    }
}

/// `count` blocks: number `i` lies at `memory + i * stride` or `memory + table[i]`, and at `packed + i * pitch`.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub memory: *mut u8,
    pub stride: isize,
    pub table: *const i32,
    pub packed: *mut u8,
    pub pitch: usize,
    pub count: usize,
}

impl Run {
    #[inline(always)]
    pub fn strided(memory: *mut u8, stride: isize, packed: *mut u8, pitch: usize, count: usize) -> Self {
        Self { memory, stride, table: std::ptr::null(), packed, pitch, count }
    }

    #[inline(always)]
    pub fn listed(memory: *mut u8, table: &[i32], packed: *mut u8, pitch: usize) -> Self {
        Self { memory, stride: 0, table: table.as_ptr(), packed, pitch, count: table.len() }
    }

    /// Leaves out the first `blocks`.
    #[inline(always)]
    pub fn advance(&mut self, blocks: usize) {
        self.memory = self.memory.wrapping_offset(self.stride.wrapping_mul(blocks as isize));
        self.table = self.table.wrapping_add(blocks);
        self.packed = self.packed.wrapping_add(self.pitch * blocks);
        self.count -= blocks;
    }

    /// The place in memory of block `index`.
    #[inline(always)]
    pub unsafe fn place<const TABLE: bool>(&self, index: usize) -> *mut u8 {
        let offset = match TABLE {
            // SAFETY: the caller keeps `index` below the count, and a listed run has that many offsets.
            true => unsafe { *self.table.add(index) as isize },
            false => self.stride.wrapping_mul(index as isize),
        };
        self.memory.wrapping_offset(offset)
    }
}

/// A way to copy blocks whose length lies in some range.
trait Class {
    /// Whether wider vectors help.
    const WIDE: bool;
    /// How many blocks a turn of the loop moves.
    const UNROLL: usize = 4;
    unsafe fn copy(from: *const u8, to: *mut u8, length: usize);
}

struct Exactly<const WIDTH: usize>;
struct UpToTwice<const WIDTH: usize>;
struct Long;

impl<const WIDTH: usize> Class for Exactly<WIDTH> {
    const WIDE: bool = WIDTH > 16;
    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, _: usize) {
        // SAFETY: the length is `WIDTH`.
        unsafe { copy_at::<WIDTH>(from, to, 0) }
    }
}

impl<const WIDTH: usize> Class for UpToTwice<WIDTH> {
    const WIDE: bool = WIDTH > 16;
    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, length: usize) {
        // SAFETY: the length is from `WIDTH` to twice that.
        unsafe { copy_ends::<WIDTH>(from, to, length) }
    }
}

impl Class for Long {
    const WIDE: bool = true;
    const UNROLL: usize = 1;
    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, length: usize) {
        // SAFETY: the length is over 64.
        unsafe { copy_long(from, to, length) }
    }
}

#[inline(always)]
unsafe fn move_blocks<C: Class, const TABLE: bool, const PACK: bool>(run: &Run, length: usize) {
    let mut run = *run;
    // SAFETY: only blocks of the run are moved, and the caller vouches for those.
    unsafe {
        while run.count >= C::UNROLL {
            for index in 0..C::UNROLL {
                let (from, to) = directed::<PACK, _>(run.place::<TABLE>(index), run.packed.add(index * run.pitch));
                C::copy(from, to, length);
            }
            run.advance(C::UNROLL);
        }
        for index in 0..run.count % C::UNROLL {
            let (from, to) = directed::<PACK, _>(run.place::<TABLE>(index), run.packed.add(index * run.pitch));
            C::copy(from, to, length);
        }
    }
}

type Loop = unsafe fn(&Run, usize);

fn version<C: Class, const TABLE: bool, const PACK: bool>(isa: Isa) -> Loop {
    if const { !C::WIDE } {
        return move_blocks::<C, TABLE, PACK>;
    }
    versions!(isa, [C: Class, const TABLE: bool, const PACK: bool] [C, TABLE, PACK] (run: &Run, length: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { move_blocks::<C, TABLE, PACK>(run, length) }
    })
}

/// The loops that unpack and pack blocks of one length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mover {
    loops: [Loop; 2],
    length: usize,
}

impl Mover {
    /// For runs that are listed in a table, or else strided.
    pub(super) fn new(length: usize, table: bool, isa: Isa) -> Self {
        fn both<C: Class>(table: bool, isa: Isa) -> [Loop; 2] {
            match table {
                true => [version::<C, true, false>(isa), version::<C, true, true>(isa)],
                false => [version::<C, false, false>(isa), version::<C, false, true>(isa)],
            }
        }
        let loops = match length {
            0 | 1 => both::<Exactly<1>>,
            2 => both::<Exactly<2>>,
            3 => both::<UpToTwice<2>>,
            4 => both::<Exactly<4>>,
            5..8 => both::<UpToTwice<4>>,
            8 => both::<Exactly<8>>,
            9..16 => both::<UpToTwice<8>>,
            16 => both::<Exactly<16>>,
            24 => both::<Exactly<24>>,
            17..32 => both::<UpToTwice<16>>,
            32 => both::<Exactly<32>>,
            33..=64 => both::<UpToTwice<32>>,
            _ => both::<Long>,
        };
        Self { loops: loops(table, isa), length }
    }

    #[inline(always)]
    pub(super) fn length(&self) -> usize {
        self.length
    }

    /// # Safety
    /// Every block of `run` must be valid on both sides, and the run listed or strided as this was made for.
    #[inline(always)]
    pub(super) unsafe fn run<const PACK: bool>(&self, run: Run) {
        // SAFETY: the loop suits the length, and the caller vouches for the rest.
        unsafe { self.loops[usize::from(PACK)](&run, self.length) }
    }
}
