//! Users' functions.

use super::Argument;
use crate::Word;
use crate::constants::MPI_DUP_FN;
use crate::objects::{ErrhandlerCallback, ObjectKind, UserCallback};
use std::mem::transmute_copy;
use tutti_base::{Error, Result};

/// An `MPI_Grequest_query_function`.
pub type GrequestQuery = unsafe extern "C" fn(extra_state: usize, status: *mut i32) -> i32;
/// An `MPI_Grequest_free_function`.
pub type GrequestFree = unsafe extern "C" fn(extra_state: usize) -> i32;
/// An `MPI_Grequest_cancel_function`.
pub type GrequestCancel = unsafe extern "C" fn(extra_state: usize, complete: i32) -> i32;

/// A function that must be given. `F` must be a function pointer.
pub unsafe fn callback<F: Copy>(argument: Argument) -> Result<F> {
    const { assert!(size_of::<F>() == size_of::<Word>()) };
    // SAFETY: the kind's contract, and the pointer is not null.
    argument.pointer::<u8>().map(|pointer| unsafe { transmute_copy(&pointer) })
}

/// The function of an error handler for objects of `kind`.
pub unsafe fn errhandler_callback(argument: Argument, kind: ObjectKind) -> Result<ErrhandlerCallback> {
    // SAFETY: the same contract.
    Ok(ErrhandlerCallback { function: unsafe { callback(argument) }?, kind })
}

/// The function of a reduction.
pub unsafe fn user_function(argument: Argument) -> Result<UserCallback> {
    // SAFETY: the same contract.
    Ok(UserCallback { function: unsafe { callback(argument) }?, large: argument.large, flavor: argument.flavor })
}

type CopyFunction = unsafe extern "C" fn(Word, i32, usize, usize, *mut usize, *mut i32) -> i32;
type DeleteFunction = unsafe extern "C" fn(Word, i32, usize, usize) -> i32;

/// What happens to an attribute when its object is duplicated.
#[derive(Clone, Copy)]
pub struct CopyCallback(Copying);

#[derive(Clone, Copy)]
enum Copying {
    Never,
    Always,
    Ask(CopyFunction),
}

/// See [`CopyCallback`].
pub unsafe fn copy_callback(argument: Argument) -> Result<CopyCallback> {
    Ok(CopyCallback(match argument.word {
        0 => Copying::Never,
        _ if argument.is(MPI_DUP_FN) => Copying::Always,
        // SAFETY: the same contract.
        _ => Copying::Ask(unsafe { callback(argument) }?),
    }))
}

impl CopyCallback {
    /// The value for the duplicate of `object`, if it is to have one.
    pub fn run(self, object: Word, keyval: i32, extra_state: usize, value: usize) -> Result<Option<usize>> {
        let function = match self.0 {
            Copying::Never => return Ok(None),
            Copying::Always => return Ok(Some(value)),
            Copying::Ask(function) => function,
        };
        let (mut copy, mut is_copied) = (0, 0);
        // SAFETY: the user vouched for the function.
        succeeded("attribute copy", unsafe {
            function(object, keyval, extra_state, value, &mut copy, &mut is_copied)
        })?;
        Ok((is_copied != 0).then_some(copy))
    }
}

/// What happens when an attribute is deleted.
#[derive(Clone, Copy)]
pub struct DeleteCallback(Option<DeleteFunction>);

/// See [`DeleteCallback`].
pub unsafe fn delete_callback(argument: Argument) -> Result<DeleteCallback> {
    // SAFETY: the same contract.
    (argument.word != 0).then(|| unsafe { callback(argument) }).transpose().map(DeleteCallback)
}

impl DeleteCallback {
    /// Tells the user that `value` leaves `object`.
    pub fn run(self, object: Word, keyval: i32, extra_state: usize, value: usize) -> Result<()> {
        // SAFETY: the user vouched for the function.
        succeeded(
            "attribute delete",
            self.0.map_or(0, |function| unsafe { function(object, keyval, value, extra_state) }),
        )
    }
}

/// The outcome of the callback `name`, which returned `code`.
pub fn succeeded(name: &str, code: i32) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(Error::from_callback(name, code)) }
}
