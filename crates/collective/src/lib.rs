//! Collective algorithms, their registry and their selection.
//!
//! A [`Call`] holds the arguments of any collective, and a [`Team`] runs it in any of the three forms. Each algorithm
//! is one `async fn` over a small link, which the engine provides in a job and a simulator in tests.

mod call;
mod device;
mod hierarchy;
mod link;
mod memory;
mod messages;
mod order;
mod registry;
pub mod sample;
mod shared;
#[cfg(test)]
mod simulator;
mod team;
mod user;

pub use call::{Blocks, Call, Collective, Neighbors, Root};
pub use registry::{Algorithm, Choices, Need, Rule, Rules, Shape, algorithms, algorithms_of, configure};
pub use team::{Persistent, Team};
pub use user::{Block, PluginAlgorithm, Round, UserAlgorithm, Verdict, register, register_plugin};

/// The info key by which a communicator or a persistent request forces algorithms. See [`Choices`].
pub const INFO_KEY: &str = "tutti_coll_algorithms";
