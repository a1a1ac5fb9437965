//! The algorithms for ranks that share memory. They bypass matching: a rank posts its data once, and peers read it.

mod board;
pub mod exchange;
mod geometry;
pub mod reduce;
pub mod rooted;
pub mod tree;

pub use board::Board;
pub use geometry::{Geometry, MOST_RANKS, SMALLEST_CELL};
