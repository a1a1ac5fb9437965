//! Integers, flags and choices among constants.

use super::{Argument, refusal};
use crate::constants::MPI_UNDEFINED;
use crate::{Constant, Word};
use tutti_base::{Class, Error, Result};

/// Any `int`.
#[inline]
pub fn int(argument: Argument) -> Result<i32> {
    Ok(argument.word as i32)
}

/// Any integer of up to 64 bits.
#[inline]
pub fn integer(argument: Argument) -> Result<i64> {
    Ok(argument.word)
}

/// A truth value.
#[inline]
pub fn flag(argument: Argument) -> Result<bool> {
    Ok(argument.word != 0)
}

/// An integer that is an error of `class` if negative.
#[inline]
pub fn natural(argument: Argument, class: Class) -> Result<usize> {
    usize::try_from(argument.word).map_err(|_| negative(argument.name, class, argument.word))
}

#[cold]
#[inline(never)]
fn negative(name: &str, class: Class, value: Word) -> Error {
    refusal(name, class, format_args!("{value} is negative; give 0 or more"))
}

/// A number that is not negative, or None for `MPI_UNDEFINED`.
pub fn optional(argument: Argument) -> Result<Option<usize>> {
    (!argument.is(MPI_UNDEFINED)).then(|| natural(argument, Class::Arg)).transpose()
}

/// A pointer that the library only keeps and gives back.
pub fn cookie(argument: Argument) -> Result<usize> {
    Ok(argument.word as usize)
}

/// One of several constants, or a sum of them.
#[derive(Clone, Copy)]
pub struct Choice(pub(super) Argument);

/// See [`Choice`].
pub fn choice(argument: Argument) -> Result<Choice> {
    Ok(Choice(argument))
}

impl Choice {
    /// Whether it is `constant`.
    pub fn is(self, constant: Constant) -> bool {
        self.0.is(constant)
    }

    /// Whether it has the bit `mode`.
    pub fn has(self, mode: Constant) -> bool {
        self.0.word & mode.word(self.0.flavor) != 0
    }

    /// The number that the caller gave.
    pub fn raw(self) -> i32 {
        self.0.word as i32
    }

    /// What goes with its constant among `options`. Any other value is `MPI_ERR_ARG`.
    pub fn select<T: Clone>(self, options: &[(Constant, T)]) -> Result<T> {
        let found = options.iter().find(|(constant, _)| self.is(*constant));
        found.map(|(_, meaning)| meaning.clone()).ok_or_else(|| {
            let names: Vec<_> = options.iter().map(|(constant, _)| constant.name()).collect();
            self.0.refuse(Class::Arg, format_args!("{} is not allowed; give one of {}", self.raw(), names.join(", ")))
        })
    }
}
