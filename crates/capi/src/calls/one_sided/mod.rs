//! One-sided communication.

pub(crate) mod epochs;
pub(crate) mod operations;
pub(crate) mod windows;
