//! Errors and settings that every part of Tutti shares.

mod class;
mod error;
pub mod memcheck;
pub mod memory;
pub mod settings;
mod system;
pub mod text;

pub use class::Class;
pub use error::{Error, Result};
pub use system::{cure_for, system_error};
