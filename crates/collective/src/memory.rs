//! Packed bytes, wherever they lie: in scratch memory, on a board or in the user's buffer.

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use tutti_base::Result;
use tutti_datatype::{Buffer, Reduction, copy_bytes};

/// Enough for any element that a user's operation may be shown.
const ALIGNMENT: usize = 64;

/// Uninitialised memory that lives as long as one call.
pub struct Scratch {
    start: NonNull<u8>,
    len: usize,
    layout: Layout,
}

impl Scratch {
    pub fn new(len: usize) -> Result<Self> {
        let refused = || tutti_base::memory::shortage(len, "scratch space");
        let layout = Layout::from_size_align(len.max(1), ALIGNMENT).map_err(|_| refused())?;
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or_else(refused)?;
        Ok(Self { start, len, layout })
    }

    pub fn span(&self) -> Span<'_> {
        // SAFETY: the allocation outlives the borrow.
        unsafe { Span::new(self.start.as_ptr(), self.len) }
    }

    /// The memory as `N` equal parts.
    pub fn split<const N: usize>(&self) -> [Span<'_>; N] {
        std::array::from_fn(|index| self.span().nth(index, self.len / N))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

/// A stretch of bytes that may be read and written. Every access is checked against its length.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    start: *mut u8,
    len: usize,
    owner: PhantomData<&'a ()>,
}

impl<'a> Span<'a> {
    /// # Safety
    /// The bytes must stay valid for `'a`.
    #[inline]
    pub unsafe fn new(start: *mut u8, len: usize) -> Self {
        Self { start, len, owner: PhantomData }
    }

    /// Bytes `range` of `buffer` where they lie, unless it has gaps.
    #[inline(always)]
    pub fn within(buffer: &'a Buffer, range: Range<usize>) -> Option<Self> {
        // SAFETY: a buffer vouches for its memory.
        buffer.contiguous().map(|start| unsafe { Self::new(start, buffer.len()) }.part(range))
    }

    /// Bytes `range` of `buffer` to read: where they lie, or else packed into `self`.
    #[inline(always)]
    pub fn input(self, buffer: &'a Buffer, range: Range<usize>) -> Self {
        Self::within(buffer, range.clone()).unwrap_or_else(|| self.load(buffer, range))
    }

    /// Room for bytes `range` of `buffer`: where they lie, or else in `self`. [`Span::store`] delivers them.
    #[inline(always)]
    pub fn output(self, buffer: &'a Buffer, range: Range<usize>) -> Self {
        let len = range.len();
        Self::within(buffer, range).unwrap_or_else(|| self.first(len))
    }

    #[inline]
    pub fn start(self) -> *mut u8 {
        self.start
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self { start: self.start.wrapping_add(range.start), len: range.end - range.start, ..self }
    }

    #[inline(always)]
    pub fn first(self, len: usize) -> Self {
        self.part(0..len)
    }

    #[inline(always)]
    pub fn after(self, offset: usize) -> Self {
        self.part(offset..self.len)
    }

    /// Part `index` of a row of parts of `len` bytes.
    #[inline(always)]
    pub fn nth(self, index: usize, len: usize) -> Self {
        self.part(index * len..(index + 1) * len)
    }

    /// Packs bytes `range` of `buffer` into the start of `self`, and returns that part.
    #[inline(always)]
    pub fn load(self, buffer: &Buffer, range: Range<usize>) -> Self {
        let target = self.first(range.len());
        if target.len != 0 {
            assert!(range.end <= buffer.len());
            // SAFETY: both sides were checked.
            unsafe { buffer.pack(range.start, target.start, target.len) };
        }
        target
    }

    /// Unpacks all of `self` into `buffer` from byte `offset` on, unless that is where it lies.
    #[inline(always)]
    pub fn store(self, buffer: &Buffer, offset: usize) {
        if self.len != 0 && buffer.contiguous().map(|start| start.wrapping_add(offset)) != Some(self.start) {
            assert!(offset + self.len <= buffer.len());
            // SAFETY: both sides were checked.
            unsafe { buffer.unpack(offset, self.start, self.len) };
        }
    }

    /// Copies `source`, which is the same bytes or none of them, to the start of `self`, and returns that part.
    #[inline(always)]
    pub fn copy_from(self, source: Span<'_>) -> Self {
        let target = self.first(source.len);
        if target.start != source.start {
            // SAFETY: both spans are valid for that length.
            unsafe { copy_bytes(source.start, target.start, source.len) };
        }
        target
    }

    /// Fills `self` with the reduction of as many bytes of `left` and `right`. It may be either of them.
    #[inline(always)]
    pub fn combine(self, reduction: &Reduction, left: Span<'_>, right: Span<'_>) {
        // SAFETY: `first` checks the lengths.
        unsafe { reduction.combine(left.first(self.len).start, right.first(self.len).start, self.start, self.len) }
    }

    /// The first eight bytes as a number.
    #[inline]
    pub fn number(self) -> usize {
        // SAFETY: `first` checks the length.
        unsafe { self.first(size_of::<u64>()).start.cast::<u64>().read_unaligned() as usize }
    }

    #[inline]
    pub fn set_number(self, number: usize) {
        // SAFETY: `first` checks the length.
        unsafe { self.first(size_of::<u64>()).start.cast::<u64>().write_unaligned(number as u64) }
    }
}

impl From<Span<'_>> for Buffer {
    #[inline]
    fn from(span: Span<'_>) -> Self {
        // SAFETY: an algorithm finishes every transfer before the memory behind it goes.
        unsafe { Buffer::from_raw(span.start, span.len) }
    }
}

/// Cuts `0..total` into pieces of `step` bytes and a shorter last one.
#[inline(always)]
pub fn pieces(total: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let piece = start..total.min(start + step);
        start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}

/// The length of the pieces of `total` bytes: whole units, within `limit` unless one unit is more.
#[inline(always)]
pub fn piece_length(total: usize, limit: usize, unit: usize) -> usize {
    if total <= limit { total } else { (limit / unit).max(1) * unit }
}

/// Like [`piece_length`], but the last piece is about as long as the others. A short one would pass on a traded cell
/// with most of its lines left in the wrong cache.
#[inline(always)]
pub fn even_piece_length(total: usize, limit: usize, unit: usize) -> usize {
    const ROUNDING: usize = 64;
    let even = || total.div_ceil(total.div_ceil(limit.max(1))).next_multiple_of(ROUNDING * unit);
    if total <= limit { total } else { piece_length(total, even().min(limit), unit) }
}

/// What a block of `len` bytes has of `piece`.
#[inline]
pub fn clip(piece: &Range<usize>, len: usize) -> Range<usize> {
    piece.start.min(len)..piece.end.min(len)
}

/// Some bytes shared out evenly, in whole units.
#[derive(Clone, Copy)]
pub struct Slices {
    each: usize,
    total: usize,
}

impl Slices {
    pub fn new(total: usize, count: usize, unit: usize) -> Self {
        Self { each: total.div_ceil(count * unit) * unit, total }
    }

    /// Where slice `index` starts.
    pub fn cut(self, index: usize) -> usize {
        self.total.min(index * self.each)
    }

    pub fn get(self, index: usize) -> Range<usize> {
        self.cut(index)..self.cut(index + 1)
    }
}
