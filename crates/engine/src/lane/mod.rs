//! A lane: everything that the traffic of some contexts needs, apart from all other lanes.

mod lock;
mod slots;

pub(crate) use lock::{BiasedLock, Guard};
pub(crate) use slots::{ASSURED_SLOTS, Kind, Slot, Slots};

use crate::protocol::Protocol;
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use tutti_base::Result;
use tutti_transport::{Inbound, Node};

pub(crate) type TaskFuture = Pin<Box<dyn Future<Output = Result<crate::Status>> + Send>>;

/// A future that completes the request in a slot.
pub(crate) struct Task {
    pub slot: u32,
    pub future: TaskFuture,
}

pub(crate) struct State {
    pub inbound: Inbound,
    pub protocol: Protocol,
    /// The threads that have taken tasks away, to poll them outside the lock.
    pub borrowers: u32,
    /// Polls since the last one that found work.
    pub idle_polls: u32,
    pub polls: u32,
}

#[repr(align(128))]
pub(crate) struct Lane {
    pub state: BiasedLock<State>,
    /// Set by whoever polls it, and cleared by other lanes' waiters, who take over if it stays clear.
    pub attended: AtomicBool,
}

impl Lane {
    pub(crate) fn new(node: &'static Node, index: usize) -> Self {
        let (inbound, protocol) = (Inbound::new(node, index), Protocol::new(node, index));
        let state = State { inbound, protocol, borrowers: 0, idle_polls: 0, polls: 0 };
        Self { state: BiasedLock::new(state), attended: AtomicBool::new(false) }
    }
}
