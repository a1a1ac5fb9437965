//! Where in its target's memory an operation works.

use std::sync::Arc;
use tutti_base::Result;
use tutti_datatype::{Buffer, Datatype, Layout};

/// Memory that may be another process's, seen as a stream of packed bytes.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub address: usize,
    pub bytes: usize,
    /// `None` if memory holds the stream as it is.
    pub layout: Option<&'a Arc<Layout>>,
}

impl Place<'_> {
    /// The addresses and lengths of the stretches that hold `bytes` of the stream from `offset` on.
    pub(crate) fn regions(self, offset: usize, bytes: usize) -> impl Iterator<Item = (usize, usize)> {
        let whole = self.layout.is_none().then_some((offset as isize, bytes));
        let scattered = self.layout.into_iter().flat_map(move |layout| layout.regions(offset, bytes));
        whole.into_iter().chain(scattered).map(move |(at, length)| (self.address.wrapping_add_signed(at), length))
    }

    /// The average length of a region.
    pub(crate) fn mean_region(self) -> usize {
        self.layout.map_or(self.bytes, |layout| layout.size() / layout.region_count())
    }

    /// The layout as [`read_layout`] wants it.
    pub(crate) fn describe_layout(self) -> Result<Vec<u8>> {
        self.layout.map_or(Ok(Vec::new()), |layout| layout.to_bytes())
    }

    /// It as memory of this process, where it lies `shift` bytes on.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    pub(crate) unsafe fn buffer(self, shift: usize) -> Result<Buffer> {
        let address = std::ptr::with_exposed_provenance_mut(self.address.wrapping_add(shift));
        // SAFETY: the caller vouches for the stream's first `bytes`, and no others stay in the buffer.
        unsafe {
            let Some(layout) = self.layout else { return Buffer::new(address, self.bytes, &Datatype::BYTE) };
            Ok(Buffer::with_layout(address, self.bytes.div_ceil(layout.size()), layout)?.slice(0, self.bytes))
        }
    }
}

/// The inverse of [`Place::describe_layout`].
pub(crate) fn read_layout(description: &[u8]) -> Result<Option<Arc<Layout>>> {
    (!description.is_empty()).then(|| Layout::from_bytes(description).map(Arc::new)).transpose()
}
