//! Places for single results.

use super::Argument;
use crate::constants::{MPI_PROC_NULL, MPI_UNDEFINED};
use crate::{Constant, Flavor};
use std::marker::PhantomData;
use std::ptr::NonNull;
use tutti_base::{Class, Result};

/// A result as C stores it.
pub trait Output {
    /// Stores it at `place`, which must be writable for the C type.
    unsafe fn store(self, place: NonNull<u8>, flavor: Flavor);
}

/// A rank, or None for `MPI_PROC_NULL`.
pub struct Peer(pub Option<usize>);

macro_rules! outputs {
    ($($type:ty => $c_type:ty, |$value:ident, $flavor:pat_param| $conversion:expr;)*) => {$(
        impl Output for $type {
            #[inline]
            unsafe fn store(self, place: NonNull<u8>, $flavor: Flavor) {
                let $value = self;
                // SAFETY: the caller's.
                unsafe { place.cast::<$c_type>().write_unaligned($conversion) }
            }
        }
    )*};
}

outputs! {
    i32 => i32, |value, _| value;
    i64 => i64, |value, _| value;
    *mut u8 => *mut u8, |value, _| value;
    bool => i32, |value, _| value.into();
    usize => i32, |value, flavor| or_constant(Some(value), MPI_UNDEFINED, flavor);
    Option<usize> => i32, |value, flavor| or_constant(value, MPI_UNDEFINED, flavor);
    Peer => i32, |value, flavor| or_constant(value.0, MPI_PROC_NULL, flavor);
    Constant => i32, |value, flavor| value.int(flavor);
}

#[inline]
fn or_constant(value: Option<usize>, otherwise: Constant, flavor: Flavor) -> i32 {
    value.and_then(|value| value.try_into().ok()).unwrap_or(otherwise.int(flavor))
}

/// Where a result goes. `Out<Option<usize>>` stores None as `MPI_UNDEFINED`.
pub struct Out<T> {
    place: NonNull<u8>,
    flavor: Flavor,
    result: PhantomData<T>,
}

/// See [`Out`].
#[inline]
pub unsafe fn out<T: Output>(argument: Argument) -> Result<Out<T>> {
    Ok(Out { place: argument.pointer()?, flavor: argument.flavor, result: PhantomData })
}

impl<T: Output> Out<T> {
    /// Stores the result.
    #[inline]
    pub fn set(&self, value: T) {
        // SAFETY: the kind's contract.
        unsafe { value.store(self.place, self.flavor) }
    }
}

impl<T> Out<T> {
    /// Stores a result of another type, which must have the same C type.
    pub(super) unsafe fn set_as(&self, value: impl Output) {
        // SAFETY: the kind's contract, and the caller's.
        unsafe { value.store(self.place, self.flavor) }
    }
}

impl Out<i32> {
    /// What the caller stored, for a parameter that is also an input.
    pub fn get(&self) -> i32 {
        // SAFETY: the kind's contract.
        unsafe { self.place.cast().read_unaligned() }
    }
}

/// Where a count goes that is an `int` in some forms and has 64 bits in others.
pub struct CountOut(Argument);

/// A count that has 64 bits in the `_c` form.
#[inline]
pub unsafe fn count_out(argument: Argument) -> Result<CountOut> {
    argument.pointer::<u8>().map(|_| CountOut(argument))
}

/// A count that has 64 bits in every form.
#[inline]
pub unsafe fn wide_count_out(argument: Argument) -> Result<CountOut> {
    // SAFETY: the same contract.
    unsafe { count_out(Argument { large: true, ..argument }) }
}

/// A count that only the `_c` form has.
pub unsafe fn optional_count_out(argument: Argument) -> Result<Option<CountOut>> {
    // SAFETY: the same contract.
    argument.large.then(|| unsafe { count_out(argument) }).transpose()
}

impl CountOut {
    /// Stores `count`, or `MPI_UNDEFINED` if it is None or does not fit.
    #[inline]
    pub fn set(&self, count: impl Into<Option<usize>>) {
        let count = count.into().filter(|&count| count <= self.most());
        let count = count.map_or(MPI_UNDEFINED.word(self.0.flavor), |count| count as i64);
        // SAFETY: the kind's contract.
        unsafe {
            match self.0.large {
                true => (self.0.word as *mut i64).write_unaligned(count),
                false => (self.0.word as *mut i32).write_unaligned(count as i32),
            }
        }
    }

    /// Stores `count`, which is `MPI_ERR_VALUE_TOO_LARGE` if it does not fit.
    #[inline]
    pub fn try_set(&self, count: usize) -> Result<()> {
        if count > self.most() {
            return Err(self.0.refuse(Class::ValueTooLarge, format_args!("{count} does not fit; call the _c form")));
        }
        self.set(count);
        Ok(())
    }

    /// What the caller stored, for a parameter that is also an input. It must not be negative.
    #[inline]
    pub fn get(&self) -> Result<usize> {
        // SAFETY: the kind's contract.
        let word = unsafe {
            match self.0.large {
                true => (self.0.word as *const i64).read_unaligned(),
                false => (self.0.word as *const i32).read_unaligned().into(),
            }
        };
        super::natural(self.0.with(word), Class::Arg)
    }

    #[inline]
    fn most(&self) -> usize {
        if self.0.large { i64::MAX as usize } else { i32::MAX as usize }
    }
}

/// What `convert` gives, or None for a null pointer, by which a tool declines a result.
pub unsafe fn unless_null<T>(argument: Argument, convert: unsafe fn(Argument) -> Result<T>) -> Result<Option<T>> {
    // SAFETY: the same contract.
    (argument.word != 0).then(|| unsafe { convert(argument) }).transpose()
}
