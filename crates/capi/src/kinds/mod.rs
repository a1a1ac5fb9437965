//! The kinds of parameter. Each function here checks one argument and turns it into a type that a body can use safely.
//!
//! `crates/table/api/kinds.txt` says which function serves which kind. The `unsafe` ones read or write the caller's
//! memory, and share one contract: the argument is what the standard asks for, or a null pointer, or a constant of
//! `mpi.h`; and the result is not kept for longer than the standard lets the library use that memory.
#![allow(clippy::missing_safety_doc, reason = "the contract is the one above")]

mod arrays;
mod attributes;
mod callbacks;
mod collectives;
mod data;
mod handles;
mod lazy;
mod numbers;
mod outputs;
mod ranks;
mod requests;
mod statuses;
mod strings;

pub use {
    arrays::*, attributes::*, callbacks::*, collectives::*, data::*, handles::*, lazy::*, numbers::*, outputs::*,
    ranks::*, requests::*, statuses::*, strings::*,
};

/// The types that bodies are given.
pub mod types {
    pub use super::{
        Address, Attribute, AttributeOut, Block, Blocks, Choice, Choices, CopyCallback, CountOut, Counts,
        DeleteCallback, Form, GrequestCancel, GrequestFree, GrequestQuery, Integers, Lazy, New, NewObjects, Out, Owned,
        Peer, RequestHandle, RequestSlot, Requests, Root, SizedString, Spacing, StatusOut, Statuses, StringOut,
        ToolString, UserStatus, Weights,
    };
}

use crate::{Constant, Flavor, Word};
use std::fmt;
use std::ptr::NonNull;
use tutti_base::{Class, Error, Result};

/// One argument, unchecked.
#[derive(Clone, Copy)]
pub struct Argument {
    pub(crate) name: &'static str,
    pub(crate) word: Word,
    pub(crate) flavor: Flavor,
    /// Whether the call is a `_c` form.
    pub(crate) large: bool,
    /// Whether it comes from Fortran, in a call where that matters.
    pub(crate) fortran: bool,
}

impl Argument {
    /// Whether it is `constant`.
    #[inline]
    fn is(self, constant: Constant) -> bool {
        self.word == constant.word(self.flavor)
    }

    /// The same argument with another value, such as an element of its array.
    #[inline]
    fn with(self, word: Word) -> Self {
        Self { word, ..self }
    }

    /// It as a pointer, which must not be null.
    #[inline]
    fn pointer<T>(self) -> Result<NonNull<T>> {
        NonNull::new(self.word as *mut T).ok_or_else(|| null_pointer(self.name))
    }

    /// An error that names it.
    #[inline]
    fn refuse(self, class: Class, reason: fmt::Arguments<'_>) -> Error {
        refusal(self.name, class, reason)
    }
}

#[cold]
#[inline(never)]
fn refusal(name: &str, class: Class, reason: fmt::Arguments<'_>) -> Error {
    Error::new(class, format_args!("{name}: {reason}"))
}

#[cold]
#[inline(never)]
fn null_pointer(name: &str) -> Error {
    refusal(name, Class::Arg, format_args!("the pointer is NULL; give a valid address"))
}
