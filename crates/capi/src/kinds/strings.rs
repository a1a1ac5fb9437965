//! C strings, in and out.

use super::{Argument, Lazy, Out};
use crate::Constant;
use crate::constants::MPI_MAX_INFO_KEY;
use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use tutti_base::{Class, Result};
use tutti_world::Info;

/// A string of any bytes. NULL is an error of `class`.
pub unsafe fn text<'a>(argument: Argument, class: Class) -> Result<&'a OsStr> {
    if argument.word == 0 {
        return Err(argument.refuse(class, format_args!("the pointer is NULL; give a string")));
    }
    // SAFETY: the kind's contract.
    Ok(OsStr::from_bytes(unsafe { CStr::from_ptr(argument.word as *const c_char) }.to_bytes()))
}

/// A string in UTF-8.
pub unsafe fn string<'a>(argument: Argument) -> Result<&'a str> {
    // SAFETY: the same contract.
    let text = unsafe { text(argument, Class::Arg) }?;
    text.to_str().ok_or_else(|| argument.refuse(Class::Arg, format_args!("{text:?} is not text; give ASCII or UTF-8")))
}

/// The key of an info object.
pub unsafe fn info_key<'a>(argument: Argument) -> Result<&'a OsStr> {
    // SAFETY: the same contract.
    let key = unsafe { text(argument, Class::InfoKey) }?;
    Info::check_key(key).map(|()| key)
}

/// A program's `count` arguments. They may be NULL, which gives none.
pub unsafe fn arguments<'a>(argument: Argument, count: usize) -> Result<Vec<&'a OsStr>> {
    // SAFETY: the same contract, for the array and for each string.
    unsafe {
        let strings = super::slice::<i64>(argument, if argument.word == 0 { 0 } else { count })?;
        strings.iter().map(|&string| text(argument.with(string), Class::Arg)).collect()
    }
}

/// Room for a string and its terminator.
pub struct StringOut<'a>(&'a mut [u8]);

/// Room whose size is a constant of `mpi.h`.
pub unsafe fn string_out<'a>(argument: Argument, size: Constant) -> Result<StringOut<'a>> {
    // MPICH's MPI_MAX_INFO_KEY is the one size that leaves out the terminator.
    let bytes = if size == MPI_MAX_INFO_KEY { Info::MAX_KEY + 1 } else { size.word(argument.flavor) as usize };
    // SAFETY: the same contract.
    unsafe { super::slice_mut(argument, bytes) }.map(StringOut)
}

/// Room for `length` bytes and a terminator.
pub unsafe fn bounded_string<'a>(argument: Argument, length: usize) -> Result<StringOut<'a>> {
    // SAFETY: the same contract.
    unsafe { super::slice_mut(argument, length + 1) }.map(StringOut)
}

impl StringOut<'_> {
    /// Stores as much of `text` as fits, and returns the length stored.
    pub fn set(self, text: impl AsRef<OsStr>) -> usize {
        let Some(room) = self.0.len().checked_sub(1) else { return 0 };
        let text = text.as_ref().as_bytes();
        let length = text.len().min(room);
        self.0[..length].copy_from_slice(&text[..length]);
        self.0[length] = 0;
        length
    }
}

/// Room whose size the caller gives by address, where the size that is needed goes back.
pub struct SizedString<'a> {
    room: StringOut<'a>,
    size: Out<i32>,
}

/// See [`SizedString`].
pub unsafe fn sized_string<'a>(argument: Argument, Lazy(size_argument): Lazy) -> Result<SizedString<'a>> {
    // SAFETY: the same contract.
    let size = unsafe { super::out::<i32>(size_argument) }?;
    let bytes = super::natural(size_argument.with(size.get().into()), Class::Arg)?;
    // SAFETY: the same contract.
    Ok(SizedString { room: StringOut(unsafe { super::slice_mut(argument, bytes) }?), size })
}

impl SizedString<'_> {
    /// Stores as much of `text` as fits, and the size of all of it with its terminator.
    pub fn set(self, text: impl AsRef<OsStr>) {
        self.size.set(text.as_ref().len() as i32 + 1);
        self.room.set(text);
    }
}

/// A [`SizedString`] of the tool interface, where a null string asks for the size, and a null size for nothing.
pub struct ToolString<'a>(Option<SizedString<'a>>);

/// See [`ToolString`].
pub unsafe fn tool_string<'a>(argument: Argument, length: Lazy) -> Result<ToolString<'a>> {
    // SAFETY: the same contract.
    Ok(ToolString(match unsafe { super::unless_null(length.0, super::out::<i32>) }? {
        Some(size) if argument.word == 0 => Some(SizedString { room: StringOut(&mut []), size }),
        // SAFETY: the same contract.
        Some(_) => Some(unsafe { sized_string(argument, length) }?),
        None => None,
    }))
}

impl ToolString<'_> {
    /// As [`SizedString::set`].
    pub fn set(self, text: &str) {
        if let Some(string) = self.0 {
            string.set(text);
        }
    }
}
