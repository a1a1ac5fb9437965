//! Where some elements lie, and the engine's buffers over them.

use super::Element;
use tutti_base::{Result, ensure};
use tutti_collective::Blocks;
use tutti_datatype::{Buffer, Datatype};

/// Elements in memory. Only this crate can name it, and it keeps their owner for as long as it uses their buffers.
pub struct View<'a, T> {
    start: *mut T,
    count: usize,
    /// Where they lie from `start`, unless they are in a row.
    shape: Option<Datatype>,
    /// Where each part ends, if they are a [`Ragged`](crate::Ragged).
    ends: Option<&'a [usize]>,
}

impl<'a, T: Element> View<'a, T> {
    /// # Safety
    /// `count` elements must lie at `start`, and be writable if the view is for receiving.
    #[inline(always)]
    pub(crate) unsafe fn row(start: *const T, count: usize) -> Self {
        Self { start: start.cast_mut(), count, shape: None, ends: None }
    }

    /// # Safety
    /// Likewise for the `count` elements that one `shape`, which is committed, names from `start`.
    pub(crate) unsafe fn shaped(start: *const T, count: usize, shape: Datatype) -> Self {
        Self { start: start.cast_mut(), count, shape: Some(shape), ends: None }
    }

    /// The same elements in parts.
    pub(crate) fn cut(self, ends: &'a [usize]) -> Self {
        Self { ends: Some(ends), ..self }
    }

    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub(crate) fn is_ragged(&self) -> bool {
        self.ends.is_some()
    }

    /// The first element, if they are in a row.
    #[inline(always)]
    pub(crate) fn start(&self) -> Result<*mut T> {
        ensure!(self.shape.is_none(), Buffer, "the elements must lie in a row here; give a slice or a Vec");
        Ok(self.start)
    }

    #[inline(always)]
    pub(crate) fn buffer(&self) -> Result<Buffer> {
        // SAFETY: the view's maker vouches for the elements.
        unsafe {
            match &self.shape {
                Some(shape) => Buffer::new(self.start.cast(), 1, shape),
                None if T::IS_PACKED => Ok(Buffer::from_raw(self.start.cast(), self.count * size_of::<T>())),
                None => Buffer::new(self.start.cast(), self.count, &T::datatype()),
            }
        }
    }

    /// The elements for each of `peers`, if they are shared equally.
    #[inline(always)]
    pub(crate) fn equal_share(&self, peers: usize) -> Result<usize> {
        let count = self.count;
        ensure!(
            count.is_multiple_of(peers),
            Count,
            "{count} elements cannot be shared equally among {peers} peers; give a multiple, or a Ragged"
        );
        Ok(count.checked_div(peers).unwrap_or(0))
    }

    /// The elements for each of `peers`: the parts of a `Ragged`, or else shares that are as equal as can be.
    pub(crate) fn shares(&self, peers: usize) -> Result<Vec<usize>> {
        let Some(ends) = self.ends else { return Ok(super::ragged::even_lengths(self.count, peers).collect()) };
        let parts = ends.len();
        ensure!(parts == peers, Count, "the Ragged has {parts} parts, but there are {peers} peers; give each one part");
        Ok(ends.iter().scan(0, |start, &end| Some(end - std::mem::replace(start, end))).collect())
    }

    /// A block for each of `peers`, as in the v form of a collective.
    pub(crate) fn listed_blocks(&self, peers: usize) -> Result<Blocks> {
        let (whole, shares) = (self.buffer()?, self.shares(peers)?);
        let lengths = shares.into_iter().map(|count| count * T::PACKED_SIZE);
        let blocks = lengths.scan(0, |start, bytes| Some(whole.slice(std::mem::replace(start, *start + bytes), bytes)));
        Ok(Blocks::listed(blocks.collect()))
    }

    /// A block for each of `peers`, which are equal unless it is a `Ragged`.
    #[inline(always)]
    pub(crate) fn blocks(&self, peers: usize) -> Result<Blocks> {
        if self.is_ragged() {
            return self.listed_blocks(peers);
        }
        let (start, each) = (self.start()?, self.equal_share(peers)?);
        // SAFETY: the row holds a block for each peer.
        unsafe {
            match T::IS_PACKED {
                true => Ok(Blocks::packed(start.cast(), each * size_of::<T>())),
                false => Blocks::even(Self::row(start, each).buffer()?, each, &T::datatype(), peers),
            }
        }
    }
}
