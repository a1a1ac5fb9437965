//! Memory: plain addresses, and an address with a count and a datatype.

use super::{Argument, Lazy};
use crate::constants::{MPI_BUFFER_AUTOMATIC, MPI_DATATYPE_NULL, MPI_IN_PLACE};
use crate::objects::{Type, predefined_type};
use tutti_base::{Class, Error, Result};
use tutti_datatype::{Buffer, Datatype, Predefined};

/// An address, or a constant that may stand for one.
#[derive(Clone, Copy)]
pub struct Address(pub(super) Argument);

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
