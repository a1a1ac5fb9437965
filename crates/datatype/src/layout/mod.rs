//! The normal form: where a type's bytes lie, whatever constructors built it.
//!
//! It is a table of [`Node`]s that refer to earlier nodes and to three lists by index, so it can be copied to a
//! device or [to another process](Layout::to_bytes) as it is. Its memory follows the type's description, never its
//! element count.

mod builder;
mod cursor;
mod form;
mod progression;
mod wire;

pub(crate) use builder::{Builder, Piece};
pub(crate) use cursor::Cursor;
pub use form::{Entry, Form, Node, Placed, Shape};
pub use progression::Progression;

use crate::copy_bytes;
use crate::kernel::{Isa, Kernel, directed};
use cursor::Step;

/// A type's normal form, with the kernels that were chosen for it.
#[derive(Debug)]
pub struct Layout {
    form: Form,
    item: Placed,
    array: Placed,
    extent: isize,
    /// For each node, what moves a run of its children.
    kernels: Vec<Option<Kernel>>,
}

impl Layout {
    fn new(form: Form, item: Placed, array: Placed, extent: isize, isa: Isa) -> Self {
        let kernels = Kernel::for_each_node(&form, isa);
        Self { form, item, array, extent, kernels }
    }

    /// The nodes and lists.
    pub fn form(&self) -> &Form {
        &self.form
    }

    /// The root for one item.
    pub fn item(&self) -> Placed {
        self.item
    }

    /// The root for as many items in a row as can be addressed. Any buffer is a prefix of it.
    pub fn array(&self) -> Placed {
        self.array
    }

    /// The packed bytes of one item.
    #[inline]
    pub fn size(&self) -> usize {
        self.form.node(self.item.node).size
    }

    /// The bytes from one item to the next.
    #[inline]
    pub fn extent(&self) -> isize {
        self.extent
    }

    /// The number of regions in one item.
    pub fn region_count(&self) -> usize {
        self.form.node(self.item.node).regions
    }

    /// Where the first `bytes` of the stream start, if they lie in one region because all of an item does.
    #[inline]
    pub fn contiguous_start(&self, bytes: usize) -> Option<isize> {
        let root = if bytes <= self.size() { self.item } else { self.array };
        (self.form.node(root.node).shape == Shape::Block).then_some(root.offset)
    }

    /// The offsets and lengths of the regions that hold `bytes` of the stream from `offset` on.
    pub fn regions(&self, offset: usize, bytes: usize) -> impl Iterator<Item = (isize, usize)> {
        Cursor::new(&self.form, self.array, offset, bytes)
    }

    /// How many whole regions of one item fit in `bytes`, and their total length.
    pub fn regions_within(&self, bytes: usize) -> (usize, usize) {
        if bytes >= self.size() {
            return (self.region_count(), self.size());
        }
        let (mut node, mut regions, mut start) = (self.form.node(self.item.node), 0, 0);
        while node.shape != Shape::Block {
            let index = self.form.child_at(node, bytes - start);
            regions += self.form.regions_before(node, index);
            start += self.form.bytes_before(node, index);
            let Some(child) = self.form.child(node, index).node else { break };
            node = self.form.node(child);
        }
        (regions, start)
    }

    /// Where region number `region` of one item starts in the stream; the size, if there is no such region.
    pub fn region_start(&self, region: usize) -> usize {
        if region >= self.region_count() {
            return self.size();
        }
        let (mut node, mut regions, mut start) = (self.form.node(self.item.node), 0, 0);
        while regions < region {
            let index = self.form.child_with_region(node, region - regions);
            regions += self.form.regions_before(node, index);
            start += self.form.bytes_before(node, index);
            let Some(child) = self.form.child(node, index).node else { break };
            node = self.form.node(child);
        }
        start
    }

    /// See [`Kernel::grain`].
    pub(crate) fn grain(&self) -> Option<(usize, usize)> {
        self.kernels.iter().flatten().find_map(Kernel::grain)
    }

    /// See [`Buffer::preferred_fragment`](crate::Buffer::preferred_fragment).
    pub(crate) fn preferred_fragment(&self, wanted: usize, limit: usize) -> usize {
        match self.grain() {
            Some((column, together)) if column <= limit => {
                let columns = (wanted / column).max(1).next_multiple_of(together).min(limit / column);
                column * if columns > together { columns - columns % together } else { columns }
            }
            _ => wanted.min(limit),
        }
    }

    /// # Safety
    /// As for [`Layout::transfer`].
    pub(crate) unsafe fn pack(&self, memory: *mut u8, offset: usize, to: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.transfer::<true>(memory, offset, to, bytes) }
    }

    /// # Safety
    /// As for [`Layout::transfer`].
    pub(crate) unsafe fn unpack(&self, memory: *mut u8, offset: usize, from: *const u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on, and unpacking only reads the packed side.
        unsafe { self.transfer::<false>(memory, offset, from.cast_mut(), bytes) }
    }

    /// Moves `bytes` of the stream, from `offset` on, between the array at `memory` and `packed`.
    ///
    /// # Safety
    /// Those bytes of the array, and `bytes` at `packed`, must be valid, apart, and writable on the target's side.
    unsafe fn transfer<const PACK: bool>(&self, memory: *mut u8, offset: usize, packed: *mut u8, bytes: usize) {
        let (item, kernel) = (self.form.node(self.item.node), &self.kernels[self.item.node as usize]);
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match kernel {
                // The commonest transfer needs no cursor.
                Some(kernel) if (offset, bytes) == (0, item.size) && item.count >= kernel.fewest_children() => {
                    kernel.run::<PACK>(&self.form, memory.wrapping_offset(self.item.offset), 0..item.count, packed)
                }
                _ => self.walk::<PACK>(memory, offset, packed, bytes),
            }
        }
    }

    #[inline(never)]
    unsafe fn walk<const PACK: bool>(&self, memory: *mut u8, offset: usize, mut packed: *mut u8, bytes: usize) {
        let mut cursor = Cursor::new(&self.form, self.array, offset, bytes);
        let least = |node: u32| self.kernels[node as usize].as_ref().map(Kernel::fewest_children);
        while let Some(step) = cursor.step(least) {
            // SAFETY: the cursor names only the bytes that the caller vouches for.
            unsafe {
                match step {
                    Step::Region { offset, bytes } => {
                        let (from, to) = directed::<PACK, _>(memory.wrapping_offset(offset), packed);
                        copy_bytes(from, to, bytes);
                        packed = packed.add(bytes);
                    }
                    Step::Children { of, children, bytes } => {
                        if let Some(kernel) = &self.kernels[of.node as usize] {
                            kernel.run::<PACK>(&self.form, memory.wrapping_offset(of.offset), children, packed);
                        }
                        packed = packed.add(bytes);
                    }
                }
            }
        }
    }
}
