//! Arguments that only the body can check: it alone knows their length, or whether this rank reads them.

use super::{Argument, Counts, Integers};
use crate::Word;
use crate::objects::{Managed, Object, ObjectKind, Type};
use std::ffi::{OsStr, OsString};
use tutti_base::{Class, Result, memory};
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

    /// It as a function, or None for NULL. `F` must be a function pointer.
    pub unsafe fn function<F: Copy>(self) -> Option<F> {
        // SAFETY: the caller's.
        unsafe { super::callback(self.0) }.ok()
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

    /// It as a string of any bytes.
    pub unsafe fn text<'a>(self) -> Result<&'a OsStr> {
        // SAFETY: the caller's.
        unsafe { super::text(self.0, Class::Arg) }
    }

    /// It as a list of strings that ends in a null pointer, or as NULL for none.
    pub unsafe fn texts(self) -> Result<Vec<OsString>> {
        let first = self.0.word as *const Word;
        // SAFETY: the caller's, for the list and for each string.
        unsafe {
            let count = (0..).take_while(|&index| !first.is_null() && first.add(index).read() != 0).count();
            Ok(super::arguments(self.0, count)?.into_iter().map(OsString::from).collect())
        }
    }

    /// It as an array of pointers.
    pub unsafe fn pointers(self, length: usize) -> Result<Vec<Self>> {
        memory::ensure_room(length, size_of::<Self>(), self.0.name)?;
        // SAFETY: the caller's.
        Ok(unsafe { self.slice(length) }?.iter().map(|&word| Self(self.0.with(word))).collect())
    }

    /// It as an array of handles, which may be null ones.
    pub unsafe fn handles(self, kind: ObjectKind, length: usize) -> Result<Vec<Self>> {
        memory::ensure_room(length, size_of::<Self>(), self.0.name)?;
        // SAFETY: the caller's, and each index is within the array.
        unsafe {
            let first = super::HandleCell::array(self.0, kind, length)?;
            Ok((0..length).map(|index| Self(self.0.with(first.add(index).get()))).collect())
        }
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
