//! The loops that move bytes.

mod copy;
mod isa;

pub use copy::copy_bytes;
pub(crate) use isa::{Isa, versions};
