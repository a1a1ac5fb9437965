//! The transport over stream sockets: TCP, or Unix sockets to other jobs on the same machine.
//!
//! A pair of processes gets one connection for each lane, when either first sends on it. A thread of its own, the
//! [`reception`], makes connections, so that they need no MPI call on the other side. It starts only in a process
//! that needs sockets.

mod addresses;
mod burst;
mod connection;
mod framing;
mod guests;
mod handshake;
mod lending;
mod link;
mod network;
mod reader;
mod reception;

pub use framing::LONGEST_PAYLOAD;
pub(crate) use framing::{PREFIX, Prefix};
pub use guests::Introduction;
pub use link::SocketLink;
pub use network::{Directory, Name, Network, Port};
pub(crate) use reader::Sockets;
