//! The C interface, for either ABI. `docs/c-layer.md` shows how to add to it.
//!
//! A call passes through four steps: the library's exported function, [`enter`], the generated wrapper, which has
//! each argument checked and converted by its [kind](kinds), and the body under `calls`, which is plain Rust.

mod abi;
mod call;
mod calls;
mod check;
pub mod errors;
pub mod kinds;
pub mod lifecycle;
pub mod objects;
pub mod observation;
pub mod prelude;

pub use abi::{Abi, Constant, Flavor, Mpich, Standard, Word};
pub use call::{Call, Caller, enter, enter_inline, refuse};

#[global_allocator]
static ALLOCATOR: tutti_base::memory::Allocator = tutti_base::memory::Allocator;

/// The constants of `mpi.h`, generated from the API table.
pub mod constants {
    use crate::Constant;
    include!(concat!(env!("OUT_DIR"), "/constants.rs"));
}

/// One wrapper for each function, generated from the API table.
#[doc(hidden)]
#[allow(unsafe_op_in_unsafe_fn, unused_variables, clippy::all)]
pub mod wrappers {
    use crate::call::exactly;
    use crate::prelude::*;
    use crate::{kinds, lifecycle};
    include!(concat!(env!("OUT_DIR"), "/wrappers.rs"));
}
