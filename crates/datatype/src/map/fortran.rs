//! The types that Fortran selects by precision, range or size, with gfortran's kinds.

use crate::Predefined;
use tutti_base::{Result, ensure, error};

/// A family of Fortran's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeClass {
    /// `INTEGER`.
    Integer,
    /// `REAL`.
    Real,
    /// `COMPLEX`.
    Complex,
    /// `LOGICAL`.
    Logical,
}

impl TypeClass {
    /// The type of this class that has `size` bytes, as `MPI_Type_match_size` gives it.
    pub fn of_size(self, size: i64) -> Result<Predefined> {
        use Predefined::*;
        let candidates: &[Predefined] = match self {
            Self::Integer => &[Integer1, Integer2, Integer4, Integer8, Integer16],
            Self::Real => &[Real2, Real4, Real8, Real16],
            Self::Complex => &[Complex4, Complex8, Complex16, Complex32],
            Self::Logical => &[Logical1, Logical2, Logical4, Logical8, Logical16],
        };
        candidates.iter().copied().find(|candidate| candidate.size() as i64 == size).ok_or_else(|| {
            let sizes: Vec<_> = candidates.iter().map(|candidate| candidate.size()).collect();
            error!(Arg, "size is {size}; the sizes in this class are {sizes:?}")
        })
    }
}

/// The arguments of `selected_real_kind` or `selected_int_kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    /// Real, complex or integer.
    pub class: TypeClass,
    /// The least number of decimal digits.
    pub precision: Option<i32>,
    /// The least decimal exponent range.
    pub range: Option<i32>,
}

impl Kind {
    pub(super) fn select(self) -> Result<Predefined> {
        use Predefined::*;
        let candidates: &[(i32, i32, Predefined)] = match self.class {
            TypeClass::Integer => {
                &[(0, 2, Integer1), (0, 4, Integer2), (0, 9, Integer4), (0, 18, Integer8), (0, 38, Integer16)]
            }
            TypeClass::Real => &[(6, 37, Real4), (15, 307, Real8), (18, 4931, LongDouble), (33, 4931, Real16)],
            TypeClass::Complex => {
                &[(6, 37, Complex8), (15, 307, Complex16), (18, 4931, CLongDoubleComplex), (33, 4931, Complex32)]
            }
            TypeClass::Logical => &[],
        };
        ensure!(self.precision.or(self.range).is_some(), Arg, "give a precision or a range other than MPI_UNDEFINED");
        let (precision, range) = (self.precision.unwrap_or(0), self.range.unwrap_or(0));
        let found = candidates.iter().find(|candidate| precision <= candidate.0 && range <= candidate.1);
        found
            .map(|candidate| candidate.2)
            .ok_or_else(|| error!(Arg, "no Fortran kind has precision {precision} and range {range}; ask for less"))
    }
}
