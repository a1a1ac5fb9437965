//! Sessions, groups, communicators, topologies and attributes.

mod attribute;
mod info;

pub use attribute::{AttributeKey, Attributes};
pub use info::Info;
