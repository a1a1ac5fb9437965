//! Users' functions.

use super::{Argument, StatusOut, UserStatus};
use crate::objects::{ErrhandlerCallback, ObjectKind, UserCallback};
use crate::{Flavor, Word};
use std::mem::transmute_copy;
use tutti_base::{Error, Result};

/// An `MPI_Grequest_query_function`.
pub type GrequestQuery = unsafe extern "C" fn(extra_state: usize, status: *mut i32) -> i32;
/// An `MPI_Grequest_free_function`.
pub type GrequestFree = unsafe extern "C" fn(extra_state: usize) -> i32;
/// An `MPI_Grequest_cancel_function`.
pub type GrequestCancel = unsafe extern "C" fn(extra_state: usize, complete: i32) -> i32;

/// The user's side of a generalised request.
#[derive(Clone, Copy)]
pub struct GrequestCallbacks {
    pub(crate) query: GrequestQuery,
    pub(crate) free: GrequestFree,
    pub(crate) cancel: GrequestCancel,
    pub(crate) extra_state: usize,
}

impl GrequestCallbacks {
    /// Lets the user fill `status`.
    pub fn query(self, status: StatusOut, flavor: Flavor) -> Result<()> {
        // SAFETY: the user vouched for the function.
        let ask = |status: UserStatus| unsafe { (self.query)(self.extra_state, status.as_ptr()) };
        status.fill(&tutti_engine::Status::EMPTY);
        succeeded("query", status.0.map_or_else(|| UserStatus::with_scratch(flavor, ask), ask))
    }

    /// Tells the user that the request has ended.
    pub fn free(self) -> Result<()> {
        // SAFETY: the user vouched for the function.
        succeeded("free", unsafe { (self.free)(self.extra_state) })
    }

    /// Asks the user to cancel it.
    pub fn cancel(self, is_complete: bool) -> Result<()> {
        // SAFETY: the user vouched for the function.
        succeeded("cancel", unsafe { (self.cancel)(self.extra_state, is_complete.into()) })
    }
}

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
