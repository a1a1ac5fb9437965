//! Memory: plain addresses, and (address, count, datatype) in the forms that messages and collectives use.

use super::handles::HandleCell;
use super::{Argument, Counts, Integers, Lazy, Out};
use crate::constants::{MPI_BUFFER_AUTOMATIC, MPI_DATATYPE_NULL, MPI_IN_PLACE};
use crate::objects::{ObjectKind, Type, predefined_type};
use std::mem::MaybeUninit;
use tutti_base::{Class, Error, Result};
use tutti_datatype::{Buffer, Datatype, Predefined};
use tutti_engine::Request;
use tutti_world::Info;

/// An address, or a constant that may stand for one.
#[derive(Clone, Copy)]
pub struct Address(Argument);

/// See [`Address`].
#[inline]
pub fn address(argument: Argument) -> Result<Address> {
    Ok(Address(argument))
}

impl Address {
    /// The address.
    #[inline]
    pub fn pointer(self) -> *mut u8 {
        self.0.word as *mut u8
    }

    /// Whether it is `MPI_IN_PLACE`.
    #[inline]
    pub fn is_in_place(self) -> bool {
        self.0.is(MPI_IN_PLACE)
    }

    /// Whether it may be a constant: one comparison finds NULL, and `MPI_IN_PLACE` of either ABI.
    #[inline(always)]
    pub fn may_be_constant(self) -> bool {
        (self.0.word as u64).wrapping_add(1) <= 2
    }

    /// Whether it is `MPI_BUFFER_AUTOMATIC`.
    pub fn is_automatic(self) -> bool {
        self.0.is(MPI_BUFFER_AUTOMATIC)
    }

    /// `count` of `datatype` here. The standard must make the caller vouch for that memory.
    #[inline(always)]
    pub unsafe fn buffer(self, count: usize, datatype: &Datatype) -> Result<Buffer> {
        // SAFETY: the caller's.
        unsafe { self.buffer_at(0, count, datatype) }
    }

    /// As [`Address::buffer`], `offset` bytes on.
    #[inline(always)]
    pub unsafe fn buffer_at(self, offset: isize, count: usize, datatype: &Datatype) -> Result<Buffer> {
        if self.may_be_constant() && count > 0 {
            check_constant(self.0.name, self.is_in_place(), offset, datatype)?;
        }
        // SAFETY: the caller's.
        unsafe { Buffer::new(self.pointer().wrapping_offset(offset), count, datatype) }
    }
}

/// NULL is `MPI_BOTTOM`, which suits only data whose displacements are addresses.
#[cold]
#[inline(never)]
fn check_constant(name: &str, is_in_place: bool, offset: isize, datatype: &Datatype) -> Result<()> {
    const FIRST_PAGE: std::ops::Range<isize> = 0..4096;
    let refuse = |reason| Err::<(), Error>(super::refusal(name, Class::Buffer, format_args!("{reason}")));
    if datatype.size() == 0 {
        Ok(())
    } else if is_in_place {
        refuse("MPI_IN_PLACE is not allowed here; give the data's address")
    } else if FIRST_PAGE.contains(&offset.wrapping_add(datatype.true_lower_bound())) {
        refuse("the buffer is NULL but not empty; give the data's address")
    } else {
        Ok(())
    }
}

/// A datatype argument, checked already or not.
pub trait ItemType {
    /// The datatype for `count` items. As in MPICH, no items need none.
    fn for_count(self, count: usize) -> Result<&'static Type>;
}

impl ItemType for &'static Type {
    #[inline(always)]
    fn for_count(self, _: usize) -> Result<&'static Type> {
        Ok(self)
    }
}

impl ItemType for Lazy {
    #[inline(always)]
    fn for_count(self, count: usize) -> Result<&'static Type> {
        if self.0.is(MPI_DATATYPE_NULL) && count == 0 {
            Ok(predefined_type(Predefined::Byte))
        } else {
            self.committed()
        }
    }
}

/// `count` of `datatype` at an address.
#[inline(always)]
pub unsafe fn data(argument: Argument, count: usize, datatype: impl ItemType) -> Result<Buffer> {
    // SAFETY: the kind's contract.
    unsafe { Address(argument).buffer(count, datatype.for_count(count)?) }
}

/// `bytes` contiguous bytes at an address.
#[inline(always)]
pub unsafe fn memory(argument: Argument, bytes: usize) -> Result<Buffer> {
    // SAFETY: the kind's contract.
    unsafe { Address(argument).buffer(bytes, &Datatype::BYTE) }
}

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
