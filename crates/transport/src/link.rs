//! The way to one peer on one lane, by whichever transport reaches it.

use crate::fabric::{Fabric, FabricLink};
use crate::shared_memory::MemoryLink;
use crate::sockets::SocketLink;
use crate::{Header, Neighbour, Node};
use std::sync::Arc;
use tutti_base::Result;

/// Carries frames to one peer, in order. Every `post` gives false, and does nothing, if there is no room now.
pub enum Link {
    /// Through shared memory, where a frame that is posted has left.
    Memory(MemoryLink),
    /// Through a socket, where the last frame may need a [flush](Link::flush).
    Socket(SocketLink),
    /// Through libfabric, where the last few frames may need a flush.
    Fabric(FabricLink),
}

impl Link {
    /// The link to `peer` on `lane`. There must be just one.
    pub fn new(node: &'static Node, peer: usize, lane: usize) -> Result<Self> {
        Ok(match (node.neighbour(peer), Fabric::get().filter(|fabric| fabric.reaches(peer))) {
            (Some(neighbour), _) => Self::Memory(MemoryLink::new(node, neighbour.clone(), peer, lane)),
            (None, Some(fabric)) => Self::Fabric(FabricLink::new(fabric, peer, lane)?),
            (None, None) => Self::Socket(SocketLink::new(node.network.dial(peer, lane)?)),
        })
    }

    /// The peer, if it shares memory with this process.
    #[inline]
    pub fn neighbour(&self) -> Option<&Arc<Neighbour>> {
        match self {
            Self::Memory(link) => Some(link.neighbour()),
            Self::Socket(_) | Self::Fabric(_) => None,
        }
    }

    /// Whether the peer will match no more messages.
    pub fn is_closed(&self) -> bool {
        match self {
            Self::Memory(link) => link.neighbour().is_closed(),
            Self::Socket(link) => link.is_closed(),
            // The processes of a job that uses a network leave together.
            Self::Fabric(_) => false,
        }
    }

    /// The longest payload that a frame may have. It is at least 16 KiB.
    #[inline]
    pub fn longest_payload(&self) -> usize {
        match self {
            Self::Memory(link) => link.longest_payload(),
            Self::Socket(_) => crate::sockets::LONGEST_PAYLOAD,
            Self::Fabric(_) => crate::fabric::LONGEST_PAYLOAD,
        }
    }

    /// Whether a frame with `length` bytes would be taken now.
    #[inline]
    pub fn has_room(&mut self, length: usize) -> bool {
        match self {
            Self::Memory(link) => link.has_room(length),
            Self::Socket(link) => link.flush(),
            Self::Fabric(link) => link.has_room(),
        }
    }

    /// Sends what is left of the last frame. True if nothing is left now.
    #[inline]
    pub fn flush(&mut self) -> bool {
        match self {
            Self::Memory(_) => true,
            Self::Socket(link) => link.flush(),
            Self::Fabric(link) => link.flush(),
        }
    }

    /// Whether all that was posted has left.
    #[inline]
    pub fn is_flushed(&self) -> bool {
        match self {
            Self::Memory(_) => true,
            Self::Socket(link) => link.is_flushed(),
            Self::Fabric(link) => link.is_flushed(),
        }
    }

    /// Sends a frame with `length` bytes, which `fill` writes.
    #[inline]
    pub fn post(&mut self, header: Header, details: [u64; 4], length: usize, fill: impl FnOnce(*mut u8)) -> bool {
        match self {
            Self::Memory(link) => link.post(header, details, length, |room, _| fill(room)),
            Self::Socket(link) => link.post(header, details, length, fill),
            Self::Fabric(link) => link.post(header, details, length, fill),
        }
    }

    /// Asks for this process to be woken when there is room.
    pub fn await_room(&self) {
        match self {
            Self::Memory(link) => link.await_room(),
            Self::Socket(link) => link.await_room(),
            // Every completion ends a sleep.
            Self::Fabric(_) => {}
        }
    }
}
