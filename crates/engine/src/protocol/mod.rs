//! How a message gets from one buffer into another.
//!
//! | message | frames |
//! |---|---|
//! | short | `WHOLE` |
//! | medium | `FIRST`, then `MORE` until it is all sent, while the receiver copies out |
//! | long or synchronous | `OFFER` with the first piece, and `ACCEPT` once it is matched; then both sides claim pieces from a shared [`ticket`]. The sender's go as `DATA`, or straight into mapped memory with `WROTE` after them. The receiver pulls its own and ends with `PULLED` |
//! | long, across a [`network`] | `OFFER` with a long first piece; then `LENT` pieces or a remote read, and `PULLED` |
//! | on a [`device`] | `OFFER` and `ACCEPT` with cards; then one side copies it all, and says `PULLED` or `COPIED` |
//! | [`headed`] | `OFFER` with the head, and then as a long one, unless the head is all |
//!
//! All of it runs under the lane's lock, and none of it waits.

mod cancel;
mod device;
mod headed;
mod network;
mod outlet;
mod peer;
mod pull;
mod receive;
mod send;
mod ticket;
mod wire;

pub(crate) use headed::{Head, Sequel};
pub use receive::Message;
pub(crate) use receive::{take_whole, whole_status};

use crate::lane::{Kind, Slots};
use crate::matching::{Key, Posted, Unexpected};
use crate::observation::{Measure, Totals};
use crate::{Engine, Process, Status};
use peer::Peers;
use pull::Pulls;
use std::collections::VecDeque;
use ticket::{Ticket, Tickets};
use tutti_base::Result;
use tutti_bootstrap::wire::Direction;
use tutti_datatype::Buffer;
use tutti_transport::Node;

/// How far a message of several frames has come.
#[derive(Default)]
pub(crate) struct Transfer {
    peer: u32,
    /// The slot on the other side.
    remote: u32,
    /// The bytes that the receiver takes, and those that have been dealt with.
    expected: usize,
    moved: usize,
    /// What the receiver has pulled; or what the sender has written in place.
    own_share: usize,
    phase: Phase,
    /// The sender's: where its next piece starts and ends.
    claimed: std::ops::Range<usize>,
    ticket: Option<Ticket>,
    /// The sender's view of the receiver's buffer, if that is mapped.
    destination: Option<Buffer>,
    /// What the sender offers in place of a first piece.
    head: Option<Box<Head>>,
    device: Option<Box<device::Holdings>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    /// A send of which nothing has left.
    #[default]
    Queued,
    QueuedSynchronous,
    /// A send that is leaving without waiting for a match.
    Eager,
    Offered,
    Matched,
}

impl Transfer {
    fn peer(&self) -> Process {
        Process::from_index(self.peer as usize)
    }
}

pub(crate) struct Protocol {
    pub slots: Slots,
    peers: Peers,
    posted: Posted,
    unexpected: Unexpected<Message>,
    /// The payload that `unexpected` holds.
    unexpected_bytes: usize,
    totals: Totals,
    pulls: Pulls,
    device_copies: device::DeviceCopies,
    tickets: Tickets,
    registrations: network::Registrations,
    node: &'static Node,
}

impl Protocol {
    pub(crate) fn new(node: &'static Node, lane: usize) -> Self {
        Self {
            slots: Slots::new(lane),
            peers: Peers::new(node, lane),
            posted: Posted::default(),
            unexpected: Unexpected::default(),
            unexpected_bytes: 0,
            totals: Totals::default(),
            pulls: Pulls::default(),
            device_copies: device::DeviceCopies::default(),
            tickets: Tickets::default(),
            registrations: network::Registrations::default(),
            node,
        }
    }

    #[inline(always)]
    pub(crate) fn has_nothing_to_match(&self) -> bool {
        self.posted.is_empty() && self.unexpected.is_empty()
    }

    /// How long a receive may watch one channel and neglect the rest.
    #[inline(always)]
    pub(crate) fn spare_polls(&self) -> u32 {
        if self.peers.are_idle() { 64 } else { 1 }
    }

    /// Sends what there is room for, and pulls what is due. True if that, or the arrival of frames, happened.
    #[inline(always)]
    pub(crate) fn advance(&mut self, arrived: bool, is_crowded: bool) -> bool {
        let happened = arrived | (!self.peers.are_idle() && self.flush_all());
        happened | (self.can_pull() && self.advance_device_copies() | self.pull(happened, is_crowded))
    }

    pub(crate) fn measure(&self, measure: Measure) -> u64 {
        match measure {
            Measure::PostedReceives => self.posted.len() as u64,
            Measure::UnexpectedMessages => self.unexpected.len() as u64,
            Measure::UnexpectedBytes => self.unexpected_bytes as u64,
            Measure::OpenRequests => self.slots.iter().filter(|slot| slot.kind != Kind::Free).count() as u64,
            total => self.totals.get(total),
        }
    }

    /// The sends, receives and unmatched messages, each with the process at its other end if that is known.
    pub(crate) fn unfinished(&self) -> impl Iterator<Item = (Direction, Key, Option<Process>)> {
        let pending = self.slots.iter().filter_map(|slot| match slot.kind {
            Kind::Send => Some((Direction::Send, slot.key, Some(slot.transfer.peer()))),
            Kind::Receive => Some((Direction::Receive, slot.key, None)),
            _ => None,
        });
        pending.chain(self.unexpected.iter().map(|message| (Direction::Unmatched, message.key, Some(message.from))))
    }

    /// Completes a slot that holds no message.
    pub(crate) fn conclude(&mut self, slot: u32, result: Result<Status>) {
        let status = result.unwrap_or_else(|error| {
            self.slots[slot].error = Some(error);
            Status::EMPTY
        });
        self.slots.complete(slot, status);
    }

    /// The processes that are still receiving and wait for something from here.
    pub(crate) fn creditors(&self) -> impl Iterator<Item = Process> {
        let sends = self.slots.iter().filter(|slot| slot.kind == Kind::Send).map(|slot| slot.transfer.peer());
        sends.chain(self.peers.busy()).filter(|&peer| !self.peers.is_closed(peer))
    }
}

/// Ends the job over an error that no call can be told of, such as a lost link or a failed device.
#[inline]
fn or_fail<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| Engine::get().expect("frames need an engine").fail(&error))
}

/// Takes the first entry for which `is_it` holds out of `queue`.
fn remove_first<T>(queue: &mut VecDeque<T>, is_it: impl FnMut(&T) -> bool) {
    if let Some(position) = queue.iter().position(is_it) {
        queue.remove(position);
    }
}
