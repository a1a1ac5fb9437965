//! What tools can see of the library: measures to read, and events to listen for. Neither adds anything to the path
//! of a short message that is expected. The profile of `mpiexec --profile` is fed from here too.

mod events;
mod measures;
mod profiling;

pub use events::{Event, Occurrence};
pub use measures::Measure;
pub(crate) use measures::Totals;
pub(crate) use profiling::note_receive;
