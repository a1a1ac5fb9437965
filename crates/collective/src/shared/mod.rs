//! The algorithms for ranks that share memory. They bypass matching: a rank posts its data once, and peers read it.

mod board;
pub mod exchange;
pub mod reduce;
pub mod rooted;
pub mod tree;

pub use board::{Board, Geometry, MOST_RANKS, SMALLEST_CELL};
