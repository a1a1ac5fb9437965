//! Arguments that only the body can check: it alone knows their length, or whether this rank reads them.

use super::{Argument, Counts, Integers};
use crate::Word;
use crate::objects::{Managed, Object, Type};
use tutti_base::{Class, Result};
use tutti_world::Info;

/// An argument that is checked when it is read. Each method is the kind of the same name.
///
/// The `unsafe` ones need the argument to have that C type, and `length` to be what the standard says it holds.
#[derive(Clone, Copy)]
pub struct Lazy(pub(super) Argument);

/// See [`Lazy`].
#[inline]
pub fn lazy(argument: Argument) -> Result<Lazy> {
    Ok(Lazy(argument))
}

impl Lazy {
    /// Its bits.
    pub fn word(self) -> Word {
        self.0.word
    }

    /// It as a count.
    #[inline]
    pub fn count(self) -> Result<usize> {
        super::natural(self.0, Class::Count)
    }

    /// It as a handle.
    #[inline]
    pub fn object<T: Managed>(self) -> Result<&'static Object<T>> {
        super::object(self.0)
    }

    /// It as the address of a handle.
    pub unsafe fn object_at<T: Managed>(self) -> Result<&'static Object<T>> {
        // SAFETY: the caller's.
        unsafe { super::objects(self.0, 1) }.map(|found| found[0])
    }

    /// It as room for handles.
    pub unsafe fn new_objects<T: Managed>(self, length: usize) -> Result<super::NewObjects<T>> {
        // SAFETY: the caller's.
        unsafe { super::new_objects(self.0, length) }
    }

    /// It as a committed datatype.
    #[inline(always)]
    pub fn committed(self) -> Result<&'static Type> {
        super::committed(self.0)
    }

    /// It as an info handle.
    pub fn hints(self) -> Result<Option<Info>> {
        super::hints(self.0)
    }

    /// It as a string.
    pub unsafe fn string<'a>(self) -> Result<&'a str> {
        // SAFETY: the caller's.
        unsafe { super::string(self.0) }
    }

    /// It as an array to read.
    pub unsafe fn slice<'a, T>(self, length: usize) -> Result<&'a [T]> {
        // SAFETY: the caller's.
        unsafe { super::slice(self.0, length) }
    }

    /// It as an array to write.
    pub unsafe fn slice_mut<'a, T>(self, length: usize) -> Result<&'a mut [T]> {
        // SAFETY: the caller's.
        unsafe { super::slice_mut(self.0, length) }
    }

    /// It as counts, which have 64 bits in the `_c` form.
    #[inline]
    pub unsafe fn counts<'a>(self, length: usize) -> Result<Counts<'a>> {
        // SAFETY: the caller's.
        unsafe { super::counts(self.0, length) }
    }

    /// It as integers, which have 64 bits in the `_c` form.
    #[inline]
    pub unsafe fn integers<'a>(self, length: usize) -> Result<Integers<'a>> {
        // SAFETY: the caller's.
        unsafe { super::integers(self.0, length) }
    }
}
