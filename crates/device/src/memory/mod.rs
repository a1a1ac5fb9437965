//! Memory: the program's, Tutti's own, and other processes'.

mod allocation;
mod card;
mod exports;
mod imports;
mod pool;

pub(crate) use allocation::Allocation;
pub use card::{Card, StandIn};
pub(crate) use imports::{Imports, Mapping};
pub(crate) use pool::{Block, Pool};
