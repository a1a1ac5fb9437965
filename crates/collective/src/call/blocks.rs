//! "The block of peer i", which is all that tells the plain, v and w forms of a collective apart.

use std::borrow::Cow;
use tutti_base::{Error, Result, error};
use tutti_datatype::{Buffer, Datatype};

/// One buffer for each peer.
#[derive(Clone, Debug)]
pub struct Blocks {
    /// Block 0 if the blocks are evenly spaced, or else no memory but the length of the longest.
    sample: Buffer,
    stride: isize,
    list: Option<Cow<'static, [Buffer]>>,
}

impl Blocks {
    /// No bytes for anyone.
    #[inline]
    pub const fn empty() -> Self {
        Self::same(Buffer::empty())
    }

    /// The same buffer for everyone.
    #[inline]
    pub const fn same(buffer: Buffer) -> Self {
        Self { sample: buffer, stride: 0, list: None }
    }

    /// `peers` blocks in a row, each like `first`, which is `count` of `datatype`.
    ///
    /// # Safety
    /// As for [`Buffer::new`], for every block; and the call must have no more than `peers` peers.
    #[inline(always)]
    pub unsafe fn even(first: Buffer, count: usize, datatype: &Datatype, peers: usize) -> Result<Self> {
        let stride = isize::try_from(count).ok().and_then(|count| count.checked_mul(datatype.extent()));
        match stride.filter(|stride| stride.checked_mul(peers as isize).is_some()) {
            Some(stride) => Ok(Self { sample: first, stride, list: None }),
            None => Err(too_far(count, peers)),
        }
    }

    /// Blocks of `bytes` contiguous bytes, back to back from `start` on.
    ///
    /// # Safety
    /// As for [`Buffer::from_raw`], for a block for each peer of the call.
    #[inline(always)]
    pub const unsafe fn packed(start: *mut u8, bytes: usize) -> Self {
        // SAFETY: the caller's promise is passed on.
        Self { sample: unsafe { Buffer::from_raw(start, bytes) }, stride: bytes as isize, list: None }
    }

    /// A buffer of its own for each peer.
    #[inline(always)]
    pub fn listed(list: Vec<Buffer>) -> Self {
        Self::from_list(Cow::Owned(list))
    }

    /// The same, with no allocation.
    ///
    /// # Safety
    /// The result, and its clones, must not be used after the borrow of `list` ends.
    #[inline(always)]
    pub unsafe fn borrowed(list: &[Buffer]) -> Self {
        // SAFETY: the caller's promise is passed on.
        Self::from_list(Cow::Borrowed(unsafe { &*std::ptr::from_ref(list) }))
    }

    #[inline(always)]
    fn from_list(list: Cow<'static, [Buffer]>) -> Self {
        let longest = list.iter().map(Buffer::len).max().unwrap_or(0);
        // SAFETY: only its length is ever used.
        Self { sample: unsafe { Buffer::from_raw(std::ptr::null_mut(), longest) }, stride: 0, list: Some(list) }
    }

    /// The block of `peer`.
    #[inline(always)]
    pub fn get(&self, peer: usize) -> Buffer {
        match &self.list {
            // SAFETY: the maker vouched for a block for each peer.
            None => unsafe { self.sample.shifted(self.stride * peer as isize) },
            Some(list) => list[peer].clone(),
        }
    }

    /// The packed bytes in the block of `peer`.
    #[inline(always)]
    pub fn length(&self, peer: usize) -> usize {
        self.list.as_ref().map_or(&self.sample, |list| &list[peer]).len()
    }

    /// The packed bytes in the longest block.
    #[inline]
    pub fn longest(&self) -> usize {
        self.sample.len()
    }

    /// The address of the first packed byte of the block of `peer`.
    #[inline(always)]
    pub(crate) fn first_byte(&self, peer: usize) -> Option<*mut u8> {
        let block = self.list.as_ref().map_or(&self.sample, |list| &list[peer]);
        let first = block.contiguous().or_else(|| first_scattered_byte(block));
        first.map(|byte| byte.wrapping_offset(self.stride * peer as isize))
    }

    /// The buffer, where there is only one.
    #[inline]
    pub(crate) fn only(&self) -> &Buffer {
        &self.sample
    }

    /// Whether dropping it would free nothing.
    #[inline(always)]
    pub(crate) fn owns_nothing(&self) -> bool {
        !matches!(self.list, Some(Cow::Owned(_))) && self.sample.contiguous().is_some()
    }

    pub(crate) fn is_on_device(&self) -> bool {
        self.sample.is_on_device() || self.list.iter().flat_map(|list| list.iter()).any(Buffer::is_on_device)
    }

    #[inline]
    pub(crate) fn is_listed(&self) -> bool {
        self.list.is_some()
    }
}

#[cold]
fn too_far(count: usize, peers: usize) -> Error {
    error!(Count, "{peers} blocks of count {count} do not fit in the address space; give a smaller count")
}

#[inline(never)]
fn first_scattered_byte(block: &Buffer) -> Option<*mut u8> {
    block.first_byte()
}
