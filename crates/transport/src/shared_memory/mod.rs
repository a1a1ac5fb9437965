//! The transport between processes of one machine.

pub(crate) mod channel;
mod desk;
mod doorbell;
pub mod fence;
mod handover;
mod heap;
pub(crate) mod link;
mod neighbour;
mod node;
pub(crate) mod pallets;
mod segment;
mod sleeper;

#[cfg(test)]
mod model_tests;

pub use handover::Host;
pub use heap::{SharedAddress, SharedBlock};
pub use link::MemoryLink;
pub use neighbour::Neighbour;
pub use node::Node;
pub use pallets::{Pallet, Pallets};
pub use sleeper::Sleeper;
