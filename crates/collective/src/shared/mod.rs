//! The algorithms for ranks that share memory. They bypass matching: a rank posts its data once, and peers read it.

mod board;
mod crowd;
mod early;
pub mod exchange;
mod geometry;
pub mod neighbors;
pub mod reduce;
pub mod rooted;
mod trade;
pub mod tree;

pub use board::Board;
pub use early::Forecast;
pub use geometry::{Geometry, MOST_RANKS, SMALLEST_CELL};
