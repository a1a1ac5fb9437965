//! The values of attributes and their callbacks, which C and Fortran see differently.

use super::{Argument, Out, callback, succeeded};
use crate::Word;
use crate::constants::MPI_DUP_FN;
use std::sync::Arc;
use tutti_base::Result;

/// An attribute's value. C sees an integer from Fortran through a pointer, and Fortran sees a pointer as an integer.
#[derive(Clone)]
pub struct Attribute {
    in_c: usize,
    in_fortran: Word,
    /// What `in_c` points to, if Fortran set the value.
    _integer: Option<Arc<Word>>,
}

impl Attribute {
    /// A value as C sets it.
    pub fn pointer(address: usize) -> Self {
        Self { in_c: address, in_fortran: address as Word, _integer: None }
    }

    /// A value as Fortran sets it.
    pub fn integer(value: Word) -> Self {
        let integer = Arc::new(value);
        Self { in_c: Arc::as_ptr(&integer) as usize, in_fortran: value, _integer: Some(integer) }
    }

    /// A predefined attribute's `value`, which C finds at `place`.
    pub fn place_of<T: Into<Word>>(place: *const T, value: T) -> Self {
        Self { in_c: place as usize, in_fortran: value.into(), _integer: None }
    }
}

/// See [`Attribute`].
pub fn attribute(argument: Argument) -> Result<Attribute> {
    Ok(if argument.fortran { Attribute::integer(argument.word) } else { Attribute::pointer(argument.word as usize) })
}

/// Where an attribute's value goes.
pub struct AttributeOut {
    place: Out<i64>,
    fortran: bool,
}

/// See [`AttributeOut`].
pub unsafe fn attribute_out(argument: Argument) -> Result<AttributeOut> {
    // SAFETY: the same contract.
    Ok(AttributeOut { place: unsafe { super::out(argument) }?, fortran: argument.fortran })
}

impl AttributeOut {
    /// Stores `value` as the caller's language sees it.
    pub fn set(&self, value: &Attribute) {
        self.place.set(if self.fortran { value.in_fortran } else { value.in_c as Word });
    }
}

/// What happens to an attribute when its object is duplicated.
#[derive(Clone, Copy)]
pub struct CopyCallback(Copying);

#[derive(Clone, Copy)]
enum Copying {
    Never,
    Always,
    AskC(unsafe extern "C" fn(Word, i32, usize, usize, &mut usize, &mut i32) -> i32),
    /// With whether the values are default integers, as in MPI-1.
    AskFortran(unsafe extern "C" fn(*mut Word, *mut i32, *mut usize, *mut Word, &mut Word, &mut i32, &mut i32), bool),
}

/// See [`CopyCallback`].
pub unsafe fn copy_callback(argument: Argument) -> Result<CopyCallback> {
    // SAFETY: the same contract.
    Ok(CopyCallback(unsafe {
        match argument.word {
            0 => Copying::Never,
            _ if argument.is(MPI_DUP_FN) => Copying::Always,
            _ if argument.fortran => Copying::AskFortran(callback(argument)?, false),
            _ => Copying::AskC(callback(argument)?),
        }
    }))
}

/// The [`CopyCallback`] of `MPI_Keyval_create`.
pub unsafe fn old_copy_callback(argument: Argument) -> Result<CopyCallback> {
    // SAFETY: the same contract.
    Ok(match unsafe { copy_callback(argument) }? {
        CopyCallback(Copying::AskFortran(function, _)) => CopyCallback(Copying::AskFortran(function, true)),
        other => other,
    })
}

impl CopyCallback {
    /// The value for the duplicate of `object`, if it is to have one.
    pub fn run(self, mut object: Word, mut key: i32, mut state: usize, value: &Attribute) -> Result<Option<Attribute>> {
        let (mut is_copied, mut code) = (0, 0);
        let copy = match self.0 {
            Copying::Never => return Ok(None),
            Copying::Always => return Ok(Some(value.clone())),
            Copying::AskC(function) => {
                let mut copy = 0;
                // SAFETY: the user vouched for the function.
                code = unsafe { function(object, key, state, value.in_c, &mut copy, &mut is_copied) };
                // A pointer to an integer from Fortran must keep that integer alive.
                if copy == value.in_c { value.clone() } else { Attribute::pointer(copy) }
            }
            Copying::AskFortran(function, is_narrow) => {
                let (mut value, mut copy) = (value.in_fortran, 0);
                // SAFETY: the user vouched for the function.
                unsafe {
                    function(&mut object, &mut key, &mut state, &mut value, &mut copy, &mut is_copied, &mut code)
                };
                Attribute::integer(if is_narrow { (copy as i32).into() } else { copy })
            }
        };
        succeeded("attribute copy", code).map(|()| (is_copied != 0).then_some(copy))
    }
}

/// What happens when an attribute is deleted.
#[derive(Clone, Copy)]
pub struct DeleteCallback(Deleting);

#[derive(Clone, Copy)]
enum Deleting {
    Quietly,
    TellC(unsafe extern "C" fn(Word, i32, usize, usize) -> i32),
    TellFortran(unsafe extern "C" fn(*mut Word, *mut i32, *mut Word, *mut usize, &mut i32)),
}

/// See [`DeleteCallback`].
pub unsafe fn delete_callback(argument: Argument) -> Result<DeleteCallback> {
    // SAFETY: the same contract.
    Ok(DeleteCallback(unsafe {
        match argument.word {
            0 => Deleting::Quietly,
            _ if argument.fortran => Deleting::TellFortran(callback(argument)?),
            _ => Deleting::TellC(callback(argument)?),
        }
    }))
}

impl DeleteCallback {
    /// Tells the user that `value` leaves `object`.
    pub fn run(self, mut object: Word, mut key: i32, mut state: usize, value: &Attribute) -> Result<()> {
        let (mut integer, mut code) = (value.in_fortran, 0);
        // SAFETY: the user vouched for the function.
        unsafe {
            match self.0 {
                Deleting::Quietly => {}
                Deleting::TellC(function) => code = function(object, key, value.in_c, state),
                Deleting::TellFortran(function) => function(&mut object, &mut key, &mut integer, &mut state, &mut code),
            }
        }
        succeeded("attribute delete", code)
    }
}
