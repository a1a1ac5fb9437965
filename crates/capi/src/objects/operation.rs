//! Reduction operations as C knows them.

use super::{Object, Type};
use crate::{Flavor, Word};
use tutti_datatype::{Datatype, Operation, Operator};

/// What an `MPI_Op` names.
pub enum Op {
    /// One of the standard's.
    Predefined(Operator),
    /// One from `MPI_Op_create`.
    User {
        /// What it computes.
        callback: UserCallback,
        /// Whether the operands may be swapped.
        commutative: bool,
    },
}

/// An `MPI_User_function`, or its `_c` form.
#[derive(Clone, Copy)]
pub struct UserCallback {
    pub(crate) function: unsafe extern "C" fn(*const u8, *mut u8, *mut i64, *mut Word),
    pub(crate) large: bool,
    pub(crate) flavor: Flavor,
}

impl Op {
    /// The operation for a reduction of `datatype`, whose handle a user's function is shown.
    #[inline]
    pub fn on(&self, datatype: &Type) -> Operation {
        match *self {
            Self::Predefined(operator) => Operation::Predefined(operator),
            Self::User { callback, commutative } => callback.bind(datatype, commutative),
        }
    }
}

impl UserCallback {
    fn bind(self, datatype: &Type, commutative: bool) -> Operation {
        let handle = datatype.handle(self.flavor);
        Operation::user(commutative, move |input, inout, count, datatype| {
            // The user may free the datatype while a nonblocking reduction runs. The function still needs a handle.
            let is_freed = Type::find(handle, self.flavor).is_none();
            let lent = is_freed.then(|| Object::create(datatype.clone()).ok()).flatten();
            let lent = lent.map(|object| object.handle(self.flavor));
            self.apply(input, inout, count, datatype, lent.unwrap_or(handle));
            if let Some(handle) = lent {
                // SAFETY: only the function saw this handle, and it has returned.
                unsafe { Type::destroy(handle) };
            }
        })
    }

    /// Calls the function, on as many pieces as its type of count needs.
    fn apply(self, input: *const u8, inout: *mut u8, count: usize, datatype: &Datatype, handle: Word) {
        let most = if self.large { usize::MAX } else { i32::MAX as usize };
        for first in (0..count).step_by(most) {
            let offset = first as isize * datatype.extent();
            let (mut count, mut handle) = ((count - first).min(most) as i64, handle);
            let (input, inout) = (input.wrapping_offset(offset), inout.wrapping_offset(offset));
            // SAFETY: the user vouched for the function, and the reduction for the two arrays.
            unsafe { (self.function)(input, inout, &mut count, &mut handle) };
        }
    }
}
