//! Datatypes as the standard describes them: constructors, bounds and signatures.

mod array;
mod bounds;
mod constructor;
mod datatype;
mod fortran;
mod normalise;
mod rescale;
mod signature;

pub use array::{Axis, Distribution, Order, Share};
pub use constructor::{Constructor, Integers, Lengths, Unit};
pub use datatype::Datatype;
pub use fortran::{Kind, TypeClass};
