//! Reductions: operations, and their kernels for a datatype.

mod kernels;
mod number;
mod operation;
mod reduction;

pub use operation::{Operation, Operator, UserFunction};
pub use reduction::Reduction;
