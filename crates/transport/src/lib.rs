//! Bytes between processes.
//!
//! Peers are named by their index in the caller's process table. A [`Link`] carries [`Frame`]s to one peer, in
//! order; an [`Inbound`] yields those of all peers. A [`Node`] also offers memory that peers can map, and sleep.

mod fabric;
mod frame;
mod inbound;
mod link;
mod prefetch;
mod shared_memory;
mod sockets;
mod sync;

pub use fabric::{Endpoint, Fabric, FabricLink};
pub use frame::{Frame, Header, SHORT_PAYLOAD};
pub use inbound::{Flow, Inbound, Recipient};
pub use link::Link;
pub use prefetch::Line;
pub use shared_memory::{
    Host, MemoryLink, Neighbour, Node, Pallet, Pallets, SharedAddress, SharedBlock, Sleeper, fence,
};
pub use sockets::{Directory, Name, Network, Port, SocketLink};

use tutti_base::{Result, system_error};

/// Starts a thread of the library's own, which leaves all signals to the program's threads.
pub fn spawn_quietly(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    // SAFETY: the sets are initialised before they are read, and the caller's mask is put back.
    let spawned = unsafe {
        let (mut all, mut before) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let spawned = std::thread::Builder::new().name(name.into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        spawned
    };
    spawned.map(drop).map_err(|cause| system_error("start a thread", cause))
}
