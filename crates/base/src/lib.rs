//! Errors and settings that every part of Tutti shares.

mod class;
mod error;
pub mod settings;
pub mod text;

pub use class::Class;
pub use error::{Error, Result};
