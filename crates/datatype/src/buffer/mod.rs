//! Memory as MPI describes it: an address, a count and a datatype.

mod on_device;

use crate::kernel::Stage;
use crate::{Constructor, Datatype, Layout, Lengths, Unit, copy_bytes, device};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use tutti_base::{Error, Result, ensure, error};

/// From this mean length on, a copy between two layouts goes region by region and needs no stage.
const WIDE_REGION: usize = 1024;
/// A copy between two fine layouts is staged about this many bytes at a time, and never more than the limit.
const COPY_STAGE: (usize, usize) = (16 << 10, 256 << 10);

/// Memory to send from or receive into, seen as a stream of packed bytes.
///
/// Whoever makes one vouches for its memory for as long as it or a clone is used, so functions that take one are safe.
#[derive(Debug)]
pub struct Buffer {
    address: *mut u8,
    bytes: usize,
    /// Where this starts in the layout's stream. The top bits mark memory [on a device](on_device).
    skip: usize,
    /// `None` if memory holds the stream as it is.
    layout: Option<HeldLayout>,
}

/// A reference to a layout that is dropped by value. An `Arc`'s own drop takes its address, which would keep every
/// buffer out of registers; and copying one in memory stalls until all earlier stores, to other cores too, are done.
#[derive(Clone, Debug)]
struct HeldLayout(ManuallyDrop<Arc<Layout>>);

impl std::ops::Deref for HeldLayout {
    type Target = Layout;

    #[inline(always)]
    fn deref(&self) -> &Layout {
        &self.0
    }
}

impl Drop for HeldLayout {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn release(_: Arc<Layout>) {}
        // SAFETY: the field is not used again.
        release(unsafe { ManuallyDrop::take(&mut self.0) });
    }
}

impl Clone for Buffer {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { layout: self.layout.clone(), ..*self }
    }
}

// SAFETY: the maker vouches for the memory on every thread, and the layout is immutable.
unsafe impl Send for Buffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer {}

#[cold]
fn too_many(count: usize, size: usize) -> Error {
    error!(Count, "{count} items of {size} bytes are more than 2^63 bytes; use a smaller count")
}

#[inline(always)]
fn total(count: usize, size: usize) -> Result<usize> {
    count.checked_mul(size).filter(|&bytes| bytes <= isize::MAX as usize).ok_or_else(|| too_many(count, size))
}

impl Buffer {
    /// `count` of `datatype` at `address`. Unless the count is 0, the type must be committed.
    ///
    /// # Safety
    /// Every byte that they name must stay valid, and writable if it is written, while the buffer is used.
    #[inline(always)]
    pub unsafe fn new(address: *mut u8, count: usize, datatype: &Datatype) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match datatype.as_predefined() {
                Some(basic) if basic.size() == basic.extent() && !device::may_hold_memory() => {
                    Ok(Self::from_raw(address, total(count, basic.size())?))
                }
                // Taken apart and rebuilt, so that a caller can keep the common case above in registers.
                _ => Self::with_gaps(address, count, datatype).map(|gapped| Self { ..gapped }),
            }
        }
    }

    unsafe fn with_gaps(address: *mut u8, count: usize, datatype: &Datatype) -> Result<Self> {
        if count == 0 {
            return Ok(Self::empty());
        }
        ensure!(datatype.is_committed(), Type, "the datatype is not committed; call MPI_Type_commit first");
        if count > 1 {
            datatype.span(count)?;
        }
        // SAFETY: the caller's promise is passed on.
        unsafe { Self::with_layout(address, count, datatype.layout()) }
    }

    /// `count` items of `layout` at `address`.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    #[inline]
    pub unsafe fn with_layout(address: *mut u8, count: usize, layout: &Arc<Layout>) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        let buffer = unsafe { Self::on_host(address, count, layout) }?;
        if device::may_hold_memory() { buffer.located() } else { Ok(buffer) }
    }

    /// [`Buffer::with_layout`] for memory that is known to be the host's.
    ///
    /// # Safety
    /// As for [`Buffer::new`], but only for the bytes that are used: the others need not exist.
    pub unsafe fn on_host(address: *mut u8, count: usize, layout: &Arc<Layout>) -> Result<Self> {
        let bytes = total(count, layout.size())?;
        Ok(match layout.contiguous_start(bytes) {
            Some(start) => Self { address: address.wrapping_offset(start), bytes, skip: 0, layout: None },
            None => Self { address, bytes, skip: 0, layout: Some(HeldLayout(ManuallyDrop::new(layout.clone()))) },
        })
    }

    /// `bytes` contiguous bytes of host memory at `address`.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    #[inline]
    pub const unsafe fn from_raw(address: *mut u8, bytes: usize) -> Self {
        Self { address, bytes, skip: 0, layout: None }
    }

    /// These regions, each an address and a length, one after another.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    pub unsafe fn from_regions(regions: &[(*mut u8, usize)]) -> Result<Self> {
        let first = regions.first().map_or(std::ptr::dangling_mut(), |region| region.0);
        let (count, datatype) = match *regions {
            [] => (0, Datatype::BYTE),
            [(_, bytes)] => (bytes, Datatype::BYTE),
            _ => {
                let lengths = Lengths::Each(regions.iter().map(|region| region.1 as i64).collect());
                let distance = |start: *mut u8| start.expose_provenance().wrapping_sub(first.addr()) as i64;
                let displacements = regions.iter().map(|region| distance(region.0)).collect();
                let list = Constructor::Indexed { lengths, displacements, unit: Unit::Bytes, inner: Datatype::BYTE };
                (1, Datatype::new(list)?)
            }
        };
        let first = std::ptr::with_exposed_provenance_mut(first.expose_provenance());
        // SAFETY: the datatype names the regions and nothing else.
        unsafe { Self::new(first, count, datatype.try_commit()?) }
    }

    /// No bytes.
    #[inline]
    pub const fn empty() -> Self {
        Self { address: std::ptr::dangling_mut(), bytes: 0, skip: 0, layout: None }
    }

    /// `bytes` of the stream from `offset` on, which may be any byte.
    ///
    /// # Panics
    /// If that passes the end.
    #[inline]
    #[must_use]
    pub fn slice(&self, offset: usize, bytes: usize) -> Self {
        assert!(offset <= self.bytes && bytes <= self.bytes - offset, "a slice passes the end of its buffer");
        match &self.layout {
            None => Self { address: self.address.wrapping_add(offset), bytes, skip: 0, layout: None },
            Some(layout) => {
                Self { address: self.address, bytes, skip: self.skip + offset, layout: Some(layout.clone()) }
            }
        }
    }

    /// The same layout, `bytes` further on in memory.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    #[inline]
    pub unsafe fn shifted(&self, bytes: isize) -> Self {
        Self { address: self.address.wrapping_offset(bytes), ..self.clone() }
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

    /// The first byte, if host memory holds the packed stream as it is.
    #[inline]
    pub fn contiguous(&self) -> Option<*mut u8> {
        self.layout.is_none().then_some(self.address)
    }

    /// Copies `bytes` of the packed stream, from `offset` on, to `to`.
    ///
    /// # Safety
    /// `offset + bytes` must be at most the length, and `to` writable for `bytes` and apart from the buffer.
    #[inline(always)]
    pub unsafe fn pack(&self, offset: usize, to: *mut u8, bytes: usize) {
        debug_assert!(offset + bytes <= self.bytes);
        // SAFETY: the maker vouches for the buffer, and the caller for the rest.
        unsafe {
            match &self.layout {
                None => copy_bytes(self.address.wrapping_add(offset), to, bytes),
                Some(_) if self.is_on_device() => self.clone().pack_from_device(offset, to, bytes),
                Some(layout) => layout.pack(self.address, self.skip + offset, to, bytes),
            }
        }
    }

    /// Overwrites `bytes` of the packed stream, from `offset` on, with those at `from`.
    ///
    /// # Safety
    /// `offset + bytes` must be at most the length, and `from` readable for `bytes` and apart from the buffer.
    #[inline(always)]
    pub unsafe fn unpack(&self, offset: usize, from: *const u8, bytes: usize) {
        debug_assert!(offset + bytes <= self.bytes);
        // SAFETY: the maker vouches for the buffer, and the caller for the rest.
        unsafe {
            match &self.layout {
                None => copy_bytes(from, self.address.wrapping_add(offset), bytes),
                Some(_) if self.is_on_device() => self.clone().unpack_to_device(offset, from, bytes),
                Some(layout) => layout.unpack(self.address, self.skip + offset, from, bytes),
            }
        }
    }

    /// The contiguous stretches of memory, in packed order, from `offset` on.
    ///
    /// # Panics
    /// On a device, for which [`Buffer::mean_region`] is 0.
    pub fn regions(&self, offset: usize) -> impl Iterator<Item = (*mut u8, usize)> {
        assert!(!self.is_on_device(), "the host cannot reach a buffer on a GPU");
        let left = self.bytes.saturating_sub(offset);
        let whole = (self.layout.is_none() && left > 0).then_some((offset as isize, left));
        let scattered = self.layout.iter().flat_map(move |layout| layout.regions(self.skip + offset, left));
        whole.into_iter().chain(scattered).map(|(at, length)| (self.address.wrapping_offset(at), length))
    }

    /// The average length of a region; 0 on a device.
    #[inline]
    pub fn mean_region(&self) -> usize {
        let mean = |layout: &HeldLayout| if self.is_on_device() { 0 } else { layout.size() / layout.region_count() };
        self.layout.as_ref().map_or(self.bytes, mean)
    }

    /// A length near `wanted`, and at most `limit`, at whose multiples the stream is cut best.
    ///
    /// It matters for a transpose, which reads each cache line once only if a fragment holds enough whole columns.
    #[inline]
    pub fn preferred_fragment(&self, wanted: usize, limit: usize) -> usize {
        self.layout.as_ref().map_or(wanted.min(limit), |layout| layout.preferred_fragment(wanted, limit))
    }

    /// Whether packing and unpacking go through the packed bytes from first to last, as all but a transpose do.
    #[inline]
    pub fn moves_in_order(&self) -> bool {
        self.layout.as_ref().is_none_or(|layout| self.is_on_device() || layout.grain().is_none())
    }

    /// Overwrites the first `bytes` of this stream with those of `source`, or as many as both have.
    #[inline]
    pub fn copy_from(&self, source: &Buffer, bytes: usize) {
        let bytes = bytes.min(self.bytes).min(source.bytes);
        // SAFETY: both makers vouch for their memory, and both streams have `bytes`.
        unsafe {
            match (source.contiguous(), self.contiguous()) {
                (Some(from), _) => self.unpack(0, from, bytes),
                (None, Some(to)) => source.pack(0, to, bytes),
                (None, None) => self.copy_between_layouts(source, bytes),
            }
        }
    }

    unsafe fn copy_between_layouts(&self, source: &Buffer, bytes: usize) {
        if self.is_on_device() || source.is_on_device() {
            return self.copy_with_device(source, bytes);
        }
        let into_regions = self.mean_region() >= source.mean_region();
        let (wider, (wanted, limit)) = (if into_regions { self } else { source }, COPY_STAGE);
        // SAFETY: the caller vouches for `bytes` of both streams, and the stage holds a step.
        unsafe {
            if wider.mean_region() >= WIDE_REGION {
                let mut done = 0;
                for (region, length) in wider.slice(0, bytes).regions(0) {
                    if into_regions {
                        source.pack(done, region, length)
                    } else {
                        self.unpack(done, region, length)
                    }
                    done += length;
                }
                return;
            }
            let step = self.preferred_fragment(wanted, limit).max(source.preferred_fragment(wanted, limit));
            let mut stage = Stage::new(step.min(bytes));
            for at in (0..bytes).step_by(step) {
                source.pack(at, stage.address(), step.min(bytes - at));
                self.unpack(at, stage.address(), step.min(bytes - at));
            }
        }
    }
}
