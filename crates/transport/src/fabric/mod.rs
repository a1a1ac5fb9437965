//! The transport over libfabric, which is loaded when a job asks for it.
//!
//! A process has one reliable endpoint for all its lanes. Each frame is one message, from and into a slot of registered
//! memory. Providers may complete messages out of order, so a sender numbers the frames of each link. Long messages
//! and windows go round the slots, as [`remote`] copies.

mod api;
mod endpoint;
mod label;
mod link;
mod network;
mod opening;
mod reader;
mod remote;

pub use endpoint::Endpoint;
pub use link::FabricLink;
pub use network::Fabric;
pub(crate) use network::Outlook;
pub(crate) use reader::FabricReader;
pub use remote::{Ending, Registration, RemoteAddress, RemoteCopy};

/// The longest payload of a frame.
pub(crate) const LONGEST_PAYLOAD: usize = 128 << 10;
