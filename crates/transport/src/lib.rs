//! Bytes between processes.
//!
//! Peers are named by their index in the caller's process table. A [`Link`] carries [`Frame`]s to one peer, in
//! order; an [`Inbound`] yields those of all peers. A [`Node`] also offers memory that peers can map, and sleep.

mod frame;
mod inbound;
mod link;
mod shared_memory;
mod sync;

pub use frame::{Frame, Header, SHORT_PAYLOAD};
pub use inbound::{Flow, Inbound};
pub use link::Link;
pub use shared_memory::{Host, Neighbour, Node, SharedAddress, SharedBlock, Sleeper, fence};

use tutti_base::{Error, error};

/// A failed system call, as the user should read it.
fn system_error(action: &str, cause: impl Into<std::io::Error>) -> Error {
    let cause = cause.into();
    match cause.raw_os_error() {
        Some(libc::ENOMEM | libc::ENOSPC) => error!(NoMem, "cannot {action}: {cause}; free memory or raise ulimit -v"),
        Some(libc::EMFILE) => error!(Other, "cannot {action}: {cause}; raise ulimit -n"),
        _ => error!(Other, "cannot {action}: {cause}"),
    }
}
