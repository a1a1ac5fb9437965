//! Blocks of one length, at a stride or at listed offsets: one loop for each class of length.

use super::copy::{copy_at, copy_ends, copy_long};
use super::{Isa, directed, opaque, versions};
use crate::layout::{Form, Node, Shape};
use std::ops::Range;

/// Where the children of a node lie.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Places {
    Stride(isize),
    /// An index into the form's offsets.
    Table(usize),
}

impl Places {
    /// The places and the node of the children, if they are all alike.
    pub(super) fn of(node: &Node) -> Option<(Self, u32)> {
        match node.shape {
            Shape::Strided { child, stride } => Some((Self::Stride(stride), child)),
            Shape::Gather { child, offsets } => Some((Self::Table(offsets), child)),
            _ => None,
        }
    }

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
    /// The whole is repeated this many times, `row_stride` apart in memory, and is packed row after row.
    pub rows: usize,
    pub row_stride: isize,
}

impl Run {
    #[inline(always)]
    pub fn strided(memory: *mut u8, stride: isize, packed: *mut u8, pitch: usize, count: usize) -> Self {
        Self { memory, stride, table: std::ptr::null(), packed, pitch, count, rows: 1, row_stride: 0 }
    }

    #[inline(always)]
    pub fn listed(memory: *mut u8, table: &[i32], packed: *mut u8, pitch: usize) -> Self {
        Self { memory, stride: 0, table: table.as_ptr(), packed, pitch, count: table.len(), rows: 1, row_stride: 0 }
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

    /// The places of block `index` and the next. Loads are what limits a gather, so one fetches both offsets.
    #[inline(always)]
    unsafe fn two_places<const TABLE: bool>(&self, index: usize) -> [*mut u8; 2] {
        // SAFETY: the caller keeps both below the count, and a listed run has that many offsets.
        unsafe {
            if !TABLE {
                return [index, index + 1].map(|index| self.place::<false>(index));
            }
            let both = opaque(self.table.add(index).cast::<usize>().read_unaligned());
            [both as i32, (both >> 32) as i32].map(|offset| self.memory.wrapping_offset(offset as isize))
        }
    }
}

/// A way to copy blocks whose length lies in some range.
trait Class {
    /// Whether wider vectors help.
    const WIDE: bool;
    /// How many blocks a turn of the loop moves.
    const UNROLL: usize = 1;
    /// The one length of block, if it is so short that several are best packed by one store.
    const TINY: Option<usize> = None;
    unsafe fn copy(from: *const u8, to: *mut u8, length: usize);
}

/// One move, or two in ascending order, which lets the processor merge the stores.
struct Exactly<const WIDTH: usize, const REST: usize = 0>;
struct UpToTwice<const WIDTH: usize>;
struct Long;

impl<const WIDTH: usize, const REST: usize> Class for Exactly<WIDTH, REST> {
    const WIDE: bool = WIDTH > 16;
    const UNROLL: usize = if WIDTH + REST <= 8 { 4 } else { 1 };
    const TINY: Option<usize> = if matches!((WIDTH, REST), (4 | 8, 0)) { Some(WIDTH) } else { None };
    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, _: usize) {
        // SAFETY: the length is `WIDTH + REST`.
        unsafe {
            copy_at::<WIDTH>(from, to, 0);
            copy_at::<REST>(from, to, WIDTH);
        }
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
    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, length: usize) {
        // SAFETY: the length is over 64.
        unsafe { copy_long(from, to, length) }
    }
}

#[inline(always)]
unsafe fn move_block<C: Class, const TABLE: bool, const PACK: bool>(run: &Run, index: usize, length: usize) {
    // SAFETY: the caller keeps `index` below the count, and vouches for the run.
    unsafe {
        let (from, to) = directed::<PACK, _>(run.place::<TABLE>(index), run.packed.add(index * run.pitch));
        C::copy(from, to, length);
    }
}

/// Moves one turn's blocks from the front of the run, and takes them off.
#[inline(always)]
unsafe fn move_step<C: Class, const TABLE: bool, const PACK: bool>(run: &mut Run, length: usize) {
    // SAFETY: the caller makes sure that the run has that many.
    unsafe {
        for first in (0..C::UNROLL / 2).map(|pair| 2 * pair) {
            for (index, place) in (first..).zip(run.two_places::<TABLE>(first)) {
                let (from, to) = directed::<PACK, _>(place, run.packed.add(index * run.pitch));
                C::copy(from, to, length);
            }
        }
        if C::UNROLL == 1 {
            move_block::<C, TABLE, PACK>(run, 0, length);
        }
    }
    run.advance(C::UNROLL);
    run.count = opaque(run.count);
}

#[inline(always)]
unsafe fn move_blocks<C: Class, const TABLE: bool, const PACK: bool>(run: &Run, length: usize) {
    let mut row = *run;
    while row.rows > 0 {
        // SAFETY: the caller vouches for every row.
        unsafe { move_row::<C, TABLE, PACK>(row, length) };
        row.memory = row.memory.wrapping_offset(row.row_stride);
        row.packed = row.packed.wrapping_add(row.count * row.pitch);
        row.rows = opaque(row.rows - 1);
    }
}

#[inline(always)]
unsafe fn move_row<C: Class, const TABLE: bool, const PACK: bool>(mut run: Run, length: usize) {
    // SAFETY: only blocks of the run are moved, and the caller vouches for those.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if const { PACK && C::TINY.is_some() } && C::TINY == Some(run.pitch) {
            gather_tiny::<C, TABLE>(&mut run);
        }
        if const { !PACK && matches!(C::TINY, Some(4)) } && run.pitch == 4 {
            scatter_words::<TABLE>(&mut run);
        }
        // Processors follow a stride of a few cache lines badly. A prefetch is no access, so it may pass the end.
        #[cfg(target_arch = "x86_64")]
        if const { !TABLE && C::UNROLL == 1 } && (65..512).contains(&run.stride.unsigned_abs()) {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            while run.count > 0 {
                _mm_prefetch::<_MM_HINT_T0>(run.place::<false>(16).cast());
                move_step::<C, TABLE, PACK>(&mut run, length);
            }
        }
        while run.count >= C::UNROLL {
            move_step::<C, TABLE, PACK>(&mut run, length);
        }
        for index in 0..run.count % C::UNROLL {
            move_block::<C, TABLE, PACK>(&run, index, length);
        }
    }
}

/// Packs the front of a run of 4- or 8-byte blocks through vectors, and takes it off.
///
/// Plain loads beat the gather instructions on AMD's processors, and on Intel's that have the Downfall mitigation.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn gather_tiny<C: Class, const TABLE: bool>(run: &mut Run) {
    use std::arch::x86_64::*;
    let width = C::TINY.unwrap_or(8);
    while run.count >= 8 {
        for first in (0..8).step_by(16 / width) {
            // SAFETY: these are blocks of the run, which are `width` long and packed with no gaps.
            unsafe {
                let two_short = |index| {
                    let [one, other] = run.two_places::<TABLE>(index);
                    _mm_unpacklo_epi32(_mm_loadu_si32(one), _mm_loadu_si32(other))
                };
                let [low, high] = match width {
                    4 => [two_short(first), two_short(first + 2)],
                    _ => run.two_places::<TABLE>(first).map(|place| _mm_loadu_si64(place)),
                };
                _mm_storeu_si128(run.packed.add(first * width).cast(), _mm_unpacklo_epi64(low, high));
            }
        }
        run.advance(8);
    }
}

/// Unpacks the front of a run of 4-byte blocks with one load for two, and takes it off.
#[inline(always)]
unsafe fn scatter_words<const TABLE: bool>(run: &mut Run) {
    // Left to itself, the compiler makes each address from the last, and that chain is slower than the stores.
    let strides: [usize; 8] = std::array::from_fn(|index| opaque((run.stride as usize).wrapping_mul(index)));
    while run.count >= 8 {
        for first in [0, 2, 4, 6] {
            // SAFETY: these are blocks of the run, which are 4 bytes long and packed with no gaps.
            unsafe {
                let both = run.packed.add(4 * first).cast::<u64>().read_unaligned();
                let [one, other] = match TABLE {
                    true => run.two_places::<true>(first),
                    false => [first, first + 1].map(|index| run.memory.wrapping_add(strides[index])),
                };
                one.cast::<u32>().write_unaligned(both as u32);
                other.cast::<u32>().write_unaligned((both >> 32) as u32);
            }
        }
        run.advance(8);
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
            12 => both::<Exactly<8, 4>>,
            9..16 => both::<UpToTwice<8>>,
            16 => both::<Exactly<16>>,
            24 => both::<Exactly<16, 8>>,
            17..32 => both::<UpToTwice<16>>,
            32 => both::<Exactly<32>>,
            40 => both::<Exactly<32, 8>>,
            48 => both::<Exactly<32, 16>>,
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
    pub(super) unsafe fn run<const PACK: bool>(&self, run: &Run) {
        // SAFETY: the loop suits the length, and the caller vouches for the rest.
        unsafe { self.loops[usize::from(PACK)](run, self.length) }
    }
}
