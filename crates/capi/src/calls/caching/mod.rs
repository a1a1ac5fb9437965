//! What users keep on objects: attributes and names.

pub(crate) mod attributes;
mod keyval;
pub(crate) mod names;
pub(crate) mod predefined;
