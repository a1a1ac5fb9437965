//! Bytes between processes.
//!
//! Peers are named by their index in the caller's process table. A [`Link`] carries [`Frame`]s to one peer, in
//! order; an [`Inbound`] yields those of all peers. A [`Node`] also offers memory that peers can map, and sleep.

mod fabric;
mod frame;
mod inbound;
mod link;
mod prefetch;
mod secret;
mod shared_memory;
mod sockets;
mod sync;
mod system;

pub use fabric::{Ending, Endpoint, Fabric, FabricLink, Registration, RemoteAddress, RemoteCopy};
pub use frame::{Begun, Frame, Header, SHORT_PAYLOAD};
pub use inbound::{Flow, Inbound, Recipient};
pub use link::Link;
pub use prefetch::Line;
pub use secret::Secret;
pub use shared_memory::{
    Host, MemoryLink, Neighbour, Node, Pallet, Pallets, SharedAddress, SharedBlock, Sleeper, fence,
};
pub use sockets::{Directory, Introduction, Name, Network, Port, SocketLink};
pub use system::{random_bytes, spawn_quietly};

use tutti_base::system_error;
