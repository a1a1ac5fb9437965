//! The arguments of collectives: their blocks of memory, which not every rank reads, and their three forms.

use super::handles::HandleCell;
use super::{Address, Argument, Counts, Integers, ItemType, Lazy, Out};
use crate::objects::{ObjectKind, Type};
use std::mem::MaybeUninit;
use tutti_base::{Class, Error, Result};
use tutti_datatype::{Buffer, Predefined};
use tutti_engine::Request;
use tutti_world::Info;

/// A collective's address, count and datatype. Each is checked when it is read, since not every rank reads them.
#[derive(Clone, Copy)]
pub struct Block {
    /// The address.
    pub address: Address,
    count: Lazy,
    datatype: Lazy,
}

/// See [`Block`].
#[inline]
pub unsafe fn block(argument: Argument, count: Lazy, datatype: Lazy) -> Result<Block> {
    Ok(Block { address: Address(argument), count, datatype })
}

impl Block {
    /// Whether the address is `MPI_IN_PLACE`.
    #[inline]
    pub fn is_in_place(&self) -> bool {
        self.address.is_in_place()
    }

    /// The count.
    #[inline(always)]
    pub fn count(&self) -> Result<usize> {
        self.count.count()
    }

    /// The datatype.
    #[inline(always)]
    pub fn datatype(&self) -> Result<&'static Type> {
        self.datatype.for_count(self.count()?)
    }

    /// The length of a block, and its datatype, if that is predefined and has no gap, and nothing is wrong.
    #[inline(always)]
    pub fn plain_length(&self) -> Option<(usize, Predefined)> {
        let element = plain_element(self.datatype)?;
        Some((u32::try_from(self.count.0.word).ok()? as usize * element.size(), element))
    }

    /// The one block, on a rank where the standard makes it significant.
    #[inline(always)]
    pub fn buffer(&self) -> Result<Buffer> {
        // SAFETY: the kind's contract.
        unsafe { self.times(1) }
    }

    /// `peers` blocks, one after another. The standard must make the caller vouch for that many.
    #[inline(always)]
    pub unsafe fn times(&self, peers: usize) -> Result<Buffer> {
        let count = self.count()?.checked_mul(peers).ok_or_else(|| too_far(self.count))?;
        // SAFETY: the caller's.
        unsafe { self.address.buffer(count, self.datatype()?) }
    }
}

/// The datatype, if it is predefined and has no gap, and no memory can be on a GPU; so that its items are plain bytes.
#[inline(always)]
fn plain_element(datatype: Lazy) -> Option<Predefined> {
    let element = Type::find(datatype.0.word, datatype.0.flavor)?.as_predefined()?;
    (element.size() == element.extent() && !tutti_datatype::device::may_hold_memory()).then_some(element)
}

#[cold]
fn too_far(argument: Lazy) -> Error {
    argument.0.refuse(Class::Count, format_args!("the data would end beyond any address; give a smaller value"))
}

/// What the displacements of [`Blocks`] are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    /// A v form: extents of the one datatype.
    Elements,
    /// A w form: bytes, with a datatype for each peer.
    Bytes,
    /// As `Bytes`, but `MPI_Aint` even in the `int` form.
    FarBytes,
}

/// A collective's address with a count and a displacement for each peer, checked when they are read.
///
/// The `unsafe` methods need `peers` to be the length that the standard gives the arrays on this rank.
#[derive(Clone, Copy)]
pub struct Blocks {
    /// The address.
    pub address: Address,
    counts: Lazy,
    displacements: Lazy,
    datatypes: Lazy,
    spacing: Spacing,
}

/// See [`Blocks`].
pub fn blocks(
    argument: Argument,
    counts: Lazy,
    displacements: Lazy,
    datatypes: Lazy,
    spacing: Spacing,
) -> Result<Blocks> {
    let large = displacements.0.large || spacing == Spacing::FarBytes;
    let displacements = Lazy(Argument { large, ..displacements.0 });
    Ok(Blocks { address: Address(argument), counts, displacements, datatypes, spacing })
}

impl Blocks {
    /// Whether the address is `MPI_IN_PLACE`.
    pub fn is_in_place(&self) -> bool {
        self.address.is_in_place()
    }

    /// Each peer's block, written to `room`, in the case that [`Block::plain_length`] describes, and with `int` arrays.
    #[inline(always)]
    pub unsafe fn plain_buffers<'a>(&self, room: &'a mut [MaybeUninit<Buffer>]) -> Option<&'a [Buffer]> {
        if self.spacing != Spacing::Elements || self.counts.0.large || self.address.may_be_constant() {
            return None;
        }
        let size = plain_element(self.datatypes)?.size();
        // SAFETY: the caller's, with as many peers as there is room for; the loop fills all of it.
        unsafe {
            let (counts, at) =
                (self.counts.slice::<i32>(room.len()).ok()?, self.displacements.slice::<i32>(room.len()).ok()?);
            for (place, (&count, &at)) in room.iter_mut().zip(counts.iter().zip(at)) {
                let start = self.address.pointer().wrapping_offset(at as isize * size as isize);
                place.write(Buffer::from_raw(start, usize::try_from(count).ok()? * size));
            }
            Some(room.assume_init_ref())
        }
    }

    /// Each peer's block.
    pub unsafe fn buffers(&self, peers: usize) -> Result<Vec<Buffer>> {
        // SAFETY: the caller's.
        let (counts, displacements): (Counts, Integers) =
            unsafe { (self.counts.counts(peers)?, self.displacements.integers(peers)?) };
        let mut buffers = Vec::with_capacity(peers);
        if self.spacing == Spacing::Elements {
            let datatype =
                self.datatypes.committed().or_else(|_| self.datatypes.for_count(counts.iter().max().unwrap_or(0)))?;
            let extent = datatype.extent();
            for (peer, count) in counts.iter().enumerate() {
                // SAFETY: the caller's.
                buffers.push(unsafe { self.buffer(displacements.get(peer), extent, count, datatype) }?);
            }
        } else {
            // SAFETY: the caller's; the array has an element for each peer.
            unsafe {
                let first = HandleCell::array(self.datatypes.0, ObjectKind::Datatype, peers)?;
                for (peer, count) in counts.iter().enumerate() {
                    let datatype = Lazy(self.datatypes.0.with(first.add(peer).get())).for_count(count)?;
                    buffers.push(self.buffer(displacements.get(peer), 1, count, datatype)?);
                }
            }
        }
        Ok(buffers)
    }

    #[inline(always)]
    unsafe fn buffer(&self, displacement: i64, unit: isize, count: usize, datatype: &Type) -> Result<Buffer> {
        // The displacement of an empty block may be anything.
        let offset = if count == 0 { Some(0) } else { (displacement as isize).checked_mul(unit) };
        // SAFETY: the caller's.
        unsafe { self.address.buffer_at(offset.ok_or_else(|| too_far(self.displacements))?, count, datatype) }
    }
}

/// Which form of a collective was called, with that form's own arguments.
pub enum Form {
    /// Such as `MPI_Bcast`.
    Blocking,
    /// Such as `MPI_Ibcast`.
    Nonblocking(Out<Request>),
    /// Such as `MPI_Bcast_init`.
    Persistent(Option<Info>, Out<Request>),
}
