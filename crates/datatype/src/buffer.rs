//! Memory as MPI describes it: an address, a count and a datatype.

use crate::layout::Layout;
use crate::{Datatype, copy_bytes};
use std::sync::Arc;
use tutti_base::{Result, error};

/// Memory to send from or receive into, seen as a stream of packed bytes.
///
/// Whoever makes one vouches for its memory for as long as it or a clone is used, so functions that take one are safe.
#[derive(Clone, Debug)]
pub struct Buffer {
    address: *mut u8,
    bytes: usize,
    layout: Option<Arc<Layout>>,
}

// SAFETY: the maker vouches for the memory on every thread, and the layout is immutable.
unsafe impl Send for Buffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// `count` of `datatype` at `address`.
    ///
    /// # Safety
    /// Every byte that they name must stay valid, and writable if it is written, while the buffer is used.
    #[inline]
    pub unsafe fn new(address: *mut u8, count: usize, datatype: &Datatype) -> Result<Self> {
        let bytes = count.checked_mul(datatype.size()).ok_or_else(|| error!(Count, "count {count} is too large"))?;
        let layout = datatype.element().filter(|_| !datatype.is_contiguous()).map(|pair| Arc::new(Layout(pair)));
        Ok(Self { address, bytes, layout })
    }

    /// `bytes` contiguous bytes at `address`.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    #[inline]
    pub const unsafe fn from_raw(address: *mut u8, bytes: usize) -> Self {
        Self { address, bytes, layout: None }
    }

    /// No bytes.
    #[inline]
    pub const fn empty() -> Self {
        Self { address: std::ptr::dangling_mut(), bytes: 0, layout: None }
    }

    /// The length of the packed stream.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes
    }

    /// Whether there are no bytes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// The first byte, if memory holds the packed stream as it is.
    #[inline]
    pub fn contiguous(&self) -> Option<*mut u8> {
        self.layout.is_none().then_some(self.address)
    }

    /// Copies `bytes` of the packed stream, from `offset` on, to `to`.
    ///
    /// # Safety
    /// `offset + bytes` must be at most the length, and `to` writable for `bytes`.
    pub unsafe fn pack(&self, offset: usize, to: *mut u8, bytes: usize) {
        let mut done = 0;
        for (region, length) in self.regions(offset) {
            let length = length.min(bytes - done);
            // SAFETY: the maker vouches for the region, and the caller for the rest.
            unsafe { copy_bytes(region, to.add(done), length) };
            done += length;
        }
    }

    /// Overwrites `bytes` of the packed stream, from `offset` on, with those at `from`.
    ///
    /// # Safety
    /// `offset + bytes` must be at most the length, and `from` readable for `bytes`.
    pub unsafe fn unpack(&self, offset: usize, from: *const u8, bytes: usize) {
        let mut done = 0;
        for (region, length) in self.regions(offset) {
            let length = length.min(bytes - done);
            // SAFETY: the maker vouches for the region, and the caller for the rest.
            unsafe { copy_bytes(from.add(done), region, length) };
            done += length;
        }
    }

    /// The contiguous stretches of memory, in packed order, from `offset` on.
    pub fn regions(&self, offset: usize) -> impl Iterator<Item = (*mut u8, usize)> {
        let mut left = self.bytes.saturating_sub(offset);
        let mut scattered = self.layout.as_ref().map(|layout| layout.regions(offset));
        std::iter::from_fn(move || {
            let (at, length) = scattered.as_mut().map_or(Some((offset as isize, left)), Iterator::next)?;
            let length = length.min(left);
            left -= length;
            (length > 0).then(|| (self.address.wrapping_offset(at), length))
        })
    }

    /// The average length of a region.
    pub fn mean_region(&self) -> usize {
        self.layout.as_ref().map_or(self.bytes, |layout| layout.0.size() / 2)
    }

    /// A length near `wanted`, and at most `limit`, at whose multiples the stream is cut best.
    pub fn preferred_fragment(&self, wanted: usize, limit: usize) -> usize {
        wanted.min(limit)
    }

    /// Overwrites the first `bytes` of this stream with those of `source`.
    pub fn copy_from(&self, source: &Buffer, bytes: usize) {
        let mut done = 0;
        for (region, length) in self.regions(0) {
            let length = length.min(bytes.min(source.bytes) - done);
            // SAFETY: both makers vouch for their memory.
            unsafe { source.pack(done, region, length) };
            done += length;
        }
    }
}
