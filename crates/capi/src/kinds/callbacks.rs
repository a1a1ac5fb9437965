//! Users' functions.

use super::Argument;
use crate::Word;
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

/// The outcome of the callback `name`, which returned `code`.
pub fn succeeded(name: &str, code: i32) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(Error::from_callback(name, code)) }
}
