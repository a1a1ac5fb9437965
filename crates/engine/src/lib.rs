//! Matching, protocols, requests and progress.

mod identity;

pub use identity::{Context, Identity, Members, Process};
