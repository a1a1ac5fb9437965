//! What tools can see of the library: measures to read, and events to listen for. Neither adds anything to the path
//! of a short message that is expected.

mod events;
mod measures;

pub use events::{Event, Occurrence};
pub use measures::Measure;
pub(crate) use measures::Totals;
