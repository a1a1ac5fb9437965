//! The algorithms that only send and receive, and so work between any processes.

pub mod allgather;
pub mod alltoall;
pub mod barrier;
pub mod between;
pub mod broadcast;
pub mod gather;
pub mod halving;
pub mod neighbors;
mod partial;
pub mod reduce;
pub mod ring;
pub mod scan;
pub mod tree;

/// How many peers a linear algorithm talks to at once.
pub const WINDOW: usize = 32;
