//! The checker's part in each rank: its journal of records, and its watch over buffers in flight.

mod journal;
mod memory;
mod stack;

pub use journal::{Journal, Outlet};
pub use memory::{Access, Conflict, Lease, Memory};
