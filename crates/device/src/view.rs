//! A buffer as a device sees it.

use crate::driver::{Address, Rows};
use crate::gpu::Gpu;
use crate::memory::Allocation;
use crate::presence;
use bytemuck::{Pod, Zeroable};
use tutti_base::{Result, error};
use tutti_datatype::device::Place;
use tutti_datatype::layout::Shape;
use tutti_datatype::{Buffer, Layout};

/// A stream of packed bytes that [`Work`](crate::Work) can read and write.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct View {
    /// Of the first byte; or, with a table, of its root.
    pub(crate) address: Address,
    /// 0 if the stream is contiguous.
    pub(crate) table: Address,
    /// Where the view starts in the table's stream.
    pub(crate) skip: u64,
    pub(crate) bytes: u64,
    /// As in [`Encoding`](crate::table::Encoding).
    pub(crate) grain: u64,
    /// The length and the pitch of its blocks, if they are alike and evenly spaced; else zeros.
    pub(crate) rows: [u64; 2],
    /// Not 0 if it runs from one allocation into another. Only a kernel can follow it then.
    pub(crate) is_split: u64,
}

impl View {
    pub(crate) fn contiguous(address: Address, bytes: usize) -> Self {
        Self { address, bytes: bytes as u64, ..Self::zeroed() }
    }

    /// `bytes` of the stream from `offset` on.
    ///
    /// # Panics
    /// If that passes the end.
    #[must_use]
    pub fn slice(&self, offset: usize, bytes: usize) -> Self {
        let (offset, bytes) = (offset as u64, bytes as u64);
        assert!(offset + bytes <= self.bytes, "a slice passes the end of its view");
        match self.table {
            0 => Self { address: self.address + offset, bytes, ..*self },
            _ => Self { skip: self.skip + offset, bytes, ..*self },
        }
    }

    /// The widest power of two, up to 16, in whose aligned words the stream can be moved.
    pub(crate) fn word(&self) -> u64 {
        1 << (self.address | self.skip | self.bytes | self.grain | 16).trailing_zeros()
    }

    /// Its rows and their length, if it is whole rows.
    pub(crate) fn as_rows(&self) -> Option<(Rows, u64)> {
        let [width, pitch] = self.rows;
        let is_whole = width != 0 && self.skip.is_multiple_of(width) && self.bytes.is_multiple_of(width);
        is_whole.then(|| (Rows::new(self.address + self.skip / width * pitch, pitch), width))
    }
}

/// A device buffer of this process.
pub(crate) struct Located {
    pub gpu: &'static Gpu,
    /// The one that holds the first byte.
    pub allocation: Allocation,
    pub view: View,
    pub is_in_one_allocation: bool,
}

impl Located {
    pub fn new(buffer: &Buffer) -> Result<Self> {
        let gone = || error!(Buffer, "a device buffer is gone; free it only after its requests are complete");
        let (driver, first) = presence::driver().zip(buffer.first_byte()).ok_or_else(gone)?;
        let allocation = Allocation::at(driver, first as Address).ok_or_else(gone)?;
        let gpu = Gpu::of(driver, &allocation)?;
        let (mut view, mut span) = (View::contiguous(first as Address, buffer.len()), first as Address..0);
        span.end = span.start + view.bytes;
        if let Some(Place::Scattered { base, layout, skip }) = buffer.device_place() {
            let (table, end) = (gpu.tables.get(gpu, layout)?, skip + buffer.len());
            let at = |offset: isize| base.wrapping_offset(offset) as Address;
            let [near, far] = [skip, end - 1].map(|byte| layout.extent() * (byte / layout.size()) as isize);
            span = at(table.item_span.start + near.min(far))..at(table.item_span.end + near.max(far));
            let rows = rows_of(layout, end).filter(|_| allocation.covers(&span)).unwrap_or_default();
            let (address, skip) = (at(layout.array().offset), skip as u64);
            view =
                View { address, table: table.address, skip, bytes: view.bytes, grain: table.grain, rows, is_split: 0 };
        } else if !allocation.covers(&span) {
            view.is_split = Allocation::at(driver, span.end - 1).is_some().into();
        }
        Ok(Self { gpu, is_in_one_allocation: allocation.covers(&span), allocation, view })
    }
}

/// The length and the pitch of the blocks in the first `bytes` of a stream, if a copy engine can follow them.
fn rows_of(layout: &Layout, bytes: usize) -> Option<[u64; 2]> {
    let (root, nodes) = (if bytes <= layout.size() { layout.item() } else { layout.array() }, &layout.form().nodes);
    let Shape::Strided { child, stride } = nodes[root.node as usize].shape else { return None };
    let block = nodes[child as usize];
    let fits = block.shape == Shape::Block && (block.size as isize..=i32::MAX as isize).contains(&stride);
    (fits && root.offset == layout.array().offset).then_some([block.size as u64, stride as u64])
}
