//! What every part of Tutti shares: errors, settings, and the care of memory and locks.

mod class;
mod error;
pub mod memcheck;
pub mod memory;
pub mod settings;
mod sync;
mod system;
pub mod text;

pub use class::Class;
pub use error::{Error, Result};
pub use sync::lock;
pub use system::{cure_for, system_error};
