//! One-sided communication.
//!
//! An operation on a [`Window`] takes the first of these routes that reaches its target's memory:
//!
//! | route | for | done |
//! |---|---|---|
//! | loads, stores and atomics | mapped memory | on return |
//! | an errand that the target runs, if it is inside MPI, or else the kernel's copy | private memory on this machine | on return |
//! | the fabric's remote memory access | contiguous puts and gets, over libfabric | at the next synchronisation |
//! | messages to the target's service | any memory | at the next synchronisation |

mod access;
mod epoch;
mod messages;
mod shared;
mod window;

pub use access::Target;
pub use epoch::Assertions;
pub use shared::LockKind;
pub use window::{Flavor, Memory, Window};

// In this crate, `lock` is a window's.
use tutti_base::lock as locked;
