//! Files.

pub(crate) mod access;
pub(crate) mod manipulation;
pub(crate) mod representations;
pub(crate) mod views;
