//! The two ABIs, and values that differ between them.

use crate::constants;

// A handle is passed to callbacks, by value or by address, as a whole word. C sees an `int` in its low half.
const _: () = assert!(cfg!(all(target_pointer_width = "64", target_endian = "little")));

/// Any argument of a C call: an integer, a handle or an address.
pub type Word = i64;

/// An ABI, as the type with which a library instantiates its entry points.
pub trait Abi {
    /// What C's handle types are, `MPI_File` aside.
    type Handle: Into<Word>;
    /// The same choice as a value. Hot calls fold it away; the others are compiled once and test it.
    const FLAVOR: Flavor;
}

/// MPICH's ABI.
pub struct Mpich;

impl Abi for Mpich {
    type Handle = u32;
    const FLAVOR: Flavor = Flavor::Mpich;
}

/// The ABI of the MPI 5.0 standard.
pub struct Standard;

impl Abi for Standard {
    type Handle = i64;
    const FLAVOR: Flavor = Flavor::Standard;
}

/// An ABI, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    /// See [`Mpich`].
    Mpich,
    /// See [`Standard`].
    Standard,
}

/// A constant of `mpi.h`, with its value in each ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    name: &'static str,
    words: [Word; 2],
}

impl Constant {
    /// The value in an ABI that lacks the constant. No `int` and no handle equals it.
    pub const ABSENT: Word = Word::MIN;

    pub(crate) const fn new(name: &'static str, mpich: Word, standard: Word) -> Self {
        Self { name, words: [mpich, standard] }
    }

    /// The constant with this C name. It searches, so use it in constant expressions.
    pub const fn named(name: &str) -> Self {
        let mut index = 0;
        while !constants::ALL[index].name.eq_ignore_ascii_case(name) {
            index += 1;
        }
        constants::ALL[index]
    }

    /// Its C name.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// Its value, if it is a handle or an address.
    #[inline]
    pub const fn word(self, flavor: Flavor) -> Word {
        self.words[flavor as usize]
    }

    /// Its value, if it is an `int`.
    #[inline]
    pub const fn int(self, flavor: Flavor) -> i32 {
        self.word(flavor) as i32
    }
}
