//! Type maps, their normal form, and the copy and reduction kernels.
//!
//! A [`Datatype`] remembers how it was built, its bounds and its signature. Committing it gives a [`Layout`], which
//! knows only where bytes lie. A [`Buffer`] puts a layout at an address and moves any stretch of its packed stream.

mod buffer;
pub mod device;
pub mod external32;
mod kernel;
pub mod layout;
mod map;
mod predefined;
mod reduce;
#[cfg(test)]
mod tests;

pub use buffer::Buffer;
pub use kernel::{Publisher, copy_bytes, stream_bytes};
pub use layout::Layout;
pub use map::{Axis, Constructor, Datatype, Distribution, Integers, Kind, Lengths, Order, Share, TypeClass, Unit};
pub use predefined::{Family, Predefined, Scalar};
pub use reduce::{Operation, Operator, Reduction, UserFunction};
