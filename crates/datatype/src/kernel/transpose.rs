//! Columns that share cache lines, moved in tiles so that each line is fetched once.

use super::blocks::{Mover, Places, Run};
use super::copy::copy_at;
use super::{Isa, directed};
use crate::layout::{Form, Node, Shape};
use std::ops::Range;

const LINE: usize = 64;
/// The rows that are moved together where no vector tile applies.
const BAND: usize = 32;

/// A grid of items: each line's items follow each other, and lines are `pitch` bytes apart.
#[derive(Clone, Copy)]
struct Grid {
    start: *mut u8,
    pitch: isize,
}

impl Grid {
    #[inline(always)]
    fn at(self, line: usize, byte: usize) -> Self {
        Self { start: self.start.wrapping_offset(self.pitch.wrapping_mul(line as isize)).wrapping_add(byte), ..self }
    }
}

/// `tiles(from, to, lines, items)` turns `lines` lines of `items` items into `items` lines of `lines` items.
type Tiles = unsafe fn(Grid, Grid, usize, usize);

#[derive(Debug)]
pub(crate) struct Transpose {
    column_stride: isize,
    row_stride: isize,
    rows: usize,
    column: Mover,
    /// The loop for whole tiles and a tile's side, if neighbouring columns touch and their items suit vectors.
    tiles: Option<(Tiles, usize)>,
}

impl Transpose {
    pub(super) fn new(form: &Form, places: Places, column: &Node, isa: Isa) -> Option<Self> {
        let (Places::Stride(column_stride), Shape::Strided { child, stride: row_stride }) = (places, column.shape)
        else {
            return None;
        };
        let (item, near) = (form.node(child), column_stride.unsigned_abs());
        if item.shape != Shape::Block || column.count < 8 || near == 0 || near >= LINE.min(row_stride.unsigned_abs()) {
            return None;
        }
        let tiles = if column_stride == item.size as isize { tiles(item.size, isa) } else { None };
        Some(Self { column_stride, row_stride, rows: column.count, column: Mover::new(item.size, false, isa), tiles })
    }

    pub(super) fn grain(&self) -> (usize, usize) {
        (self.rows * self.column.length(), (2 * LINE).div_ceil(self.column_stride.unsigned_abs()))
    }

    /// # Safety
    /// As for [`Kernel::run`](super::Kernel::run).
    pub(super) unsafe fn run<const PACK: bool>(&self, memory: *mut u8, columns: Range<usize>, packed: *mut u8) {
        let memory = Grid {
            start: memory.wrapping_offset(self.column_stride.wrapping_mul(columns.start as isize)),
            pitch: self.row_stride,
        };
        let packed = Grid { start: packed, pitch: (self.rows * self.column.length()) as isize };
        let count = columns.len();
        // SAFETY: both ways move exactly the columns' items.
        unsafe {
            match self.tiles {
                Some((tiles, side)) if count >= side && self.rows >= side => {
                    let ((from, to), (lines, items)) =
                        (directed::<PACK, _>(memory, packed), directed::<PACK, _>(self.rows, count));
                    tiles(from, to, lines, items);
                }
                _ => self.in_bands::<PACK>(memory, packed, count),
            }
        }
    }

    unsafe fn in_bands<const PACK: bool>(&self, memory: Grid, packed: Grid, columns: usize) {
        let (length, strip) = (self.column.length(), self.grain().1);
        for first in (0..columns).step_by(strip) {
            for row in (0..self.rows).step_by(BAND) {
                for column in first..columns.min(first + strip) {
                    let top = memory.at(row, 0).start.wrapping_offset(self.column_stride.wrapping_mul(column as isize));
                    let run = Run::strided(
                        top,
                        self.row_stride,
                        packed.at(column, row * length).start,
                        length,
                        BAND.min(self.rows - row),
                    );
                    // SAFETY: these are some rows of one of the columns.
                    unsafe { self.column.run::<PACK>(&run) };
                }
            }
        }
    }
}

/// A square of items that is turned in registers.
trait Tile {
    const ITEM: usize;
    const SIDE: usize;
    unsafe fn turn(from: Grid, to: Grid);
}

struct Plain<const ITEM: usize>;

impl<const ITEM: usize> Tile for Plain<ITEM> {
    const ITEM: usize = ITEM;
    const SIDE: usize = 4;
    #[inline(always)]
    unsafe fn turn(from: Grid, to: Grid) {
        for item in 0..4 {
            for line in 0..4 {
                // SAFETY: the caller vouches for the tile on both sides.
                unsafe { copy_at::<ITEM>(from.at(line, item * ITEM).start, to.at(item, line * ITEM).start, 0) };
            }
        }
    }
}

/// Both counts are at least a tile's side. The last tile each way overlaps its neighbour, so there are no edges.
#[inline(always)]
unsafe fn turn_all<T: Tile>(from: Grid, to: Grid, lines: usize, items: usize) {
    let strip = (STRIP / T::ITEM).max(T::SIDE);
    let mut first = 0;
    while first < items {
        let end = items.min(first + strip);
        let mut line = 0;
        while line < lines {
            let top = line.min(lines - T::SIDE);
            let mut item = first;
            while item < end {
                let left = item.min(items - T::SIDE);
                // SAFETY: the tile lies within the grids, for which the caller vouches.
                unsafe { T::turn(from.at(top, left * T::ITEM), to.at(left, top * T::ITEM)) };
                item += T::SIDE;
            }
            line += T::SIDE;
        }
        first = end;
    }
}

/// The bytes of each source line that one pass takes.
const STRIP: usize = 64;

fn tiles(item: usize, isa: Isa) -> Option<(Tiles, usize)> {
    #[cfg(target_arch = "x86_64")]
    if let Some(tiles) = avx2::tiles(item).filter(|_| isa.has_avx2()) {
        return Some(tiles);
    }
    let _ = isa;
    let tiles: Tiles = match item {
        4 => turn_all::<Plain<4>>,
        8 => turn_all::<Plain<8>>,
        16 => turn_all::<Plain<16>>,
        _ => return None,
    };
    Some((tiles, 4))
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{Grid, Tile, Tiles, turn_all};
    use std::arch::x86_64::*;

    pub fn tiles(item: usize) -> Option<(Tiles, usize)> {
        #[target_feature(enable = "avx2")]
        unsafe fn all<T: Tile>(from: Grid, to: Grid, lines: usize, items: usize) {
            // SAFETY: the caller's promise is passed on.
            unsafe { turn_all::<T>(from, to, lines, items) }
        }
        match item {
            4 => Some((all::<Singles>, Singles::SIDE)),
            8 => Some((all::<Doubles>, Doubles::SIDE)),
            _ => None,
        }
    }

    /// Sixteen bytes from each of two lines. Loading the halves apart saves the shuffles that cross them.
    #[inline(always)]
    unsafe fn halves(from: Grid, low: usize, high: usize, byte: usize) -> __m256i {
        // SAFETY: the caller vouches for both.
        unsafe { _mm256_loadu2_m128i(from.at(high, byte).start.cast(), from.at(low, byte).start.cast()) }
    }

    struct Doubles;

    impl Tile for Doubles {
        const ITEM: usize = 8;
        const SIDE: usize = 4;
        #[inline(always)]
        unsafe fn turn(from: Grid, to: Grid) {
            for half in 0..2 {
                // SAFETY: the caller vouches for the tile on both sides, and for AVX2.
                unsafe {
                    let (even, odd) = (halves(from, 0, 2, 16 * half), halves(from, 1, 3, 16 * half));
                    _mm256_storeu_si256(to.at(2 * half, 0).start.cast(), _mm256_unpacklo_epi64(even, odd));
                    _mm256_storeu_si256(to.at(2 * half + 1, 0).start.cast(), _mm256_unpackhi_epi64(even, odd));
                }
            }
        }
    }

    struct Singles;

    impl Tile for Singles {
        const ITEM: usize = 4;
        const SIDE: usize = 8;
        #[inline(always)]
        unsafe fn turn(from: Grid, to: Grid) {
            for half in 0..2 {
                // SAFETY: the caller vouches for the tile on both sides, and for AVX2.
                unsafe {
                    let (a, b) = (halves(from, 0, 4, 16 * half), halves(from, 1, 5, 16 * half));
                    let (c, d) = (halves(from, 2, 6, 16 * half), halves(from, 3, 7, 16 * half));
                    let low = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
                    let high = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
                    for (line, (upper, lower)) in [(4 * half, low), (4 * half + 2, high)] {
                        _mm256_storeu_si256(to.at(line, 0).start.cast(), _mm256_unpacklo_epi64(upper, lower));
                        _mm256_storeu_si256(to.at(line + 1, 0).start.cast(), _mm256_unpackhi_epi64(upper, lower));
                    }
                }
            }
        }
    }
}
