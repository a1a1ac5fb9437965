//! Type maps, their normal form, and the copy and reduction kernels.

mod buffer;
mod kernel;
mod layout;
mod map;
mod predefined;
mod reduce;

pub use buffer::Buffer;
pub use kernel::copy_bytes;
pub use map::Datatype;
pub use predefined::{Family, Predefined, Scalar};
pub use reduce::{Operation, Operator, Reduction, UserFunction};
