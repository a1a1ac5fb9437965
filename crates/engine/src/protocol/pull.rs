//! The receiver's own share of a long message: single copy, out of the sender's buffer.
//!
//! From mapped memory it pulls at once. Through the kernel, which is slower than two cores and a ring, it pulls only
//! while the sender sends nothing, as when that one computes or has no core.

use super::Protocol;
use super::ticket::Ticket;
use super::wire::{Offer, Reach, Source};
use crate::Engine;
use crate::lane::Slot;
use std::collections::VecDeque;
use std::time::{Duration, Instant};
use tutti_datatype::Buffer;

/// About the time that a sender which is inside MPI takes to answer with its first piece.
const PATIENCE: Duration = Duration::from_micros(6);
/// Long enough to pay for the system call.
const KERNEL_PIECE: usize = 256 << 10;
/// The kernel is slow at regions shorter than this.
const WIDE_REGION: usize = 1 << 10;

/// Pieces that split a message evenly between two cores at little cost in claims.
pub(super) fn mapped_piece(length: usize) -> usize {
    (length / 8).next_multiple_of(4096).clamp(16 << 10, 256 << 10)
}

struct Pull {
    receive: u32,
    ticket: Ticket,
    from: From,
    /// The bytes that came with the offer.
    first: usize,
}

enum From {
    Mapped(Buffer),
    Private(usize),
}

#[derive(Default)]
pub(super) struct Pulls {
    pending: VecDeque<Pull>,
    silent_since: Option<Instant>,
}

impl Pulls {
    pub(super) fn forget(&mut self, receive: u32) {
        super::remove_first(&mut self.pending, |pull| pull.receive == receive);
    }
}

impl Protocol {
    /// Prepares to pull, if that is possible. True if the sender's help would only be in the way.
    pub(super) fn plan_pull(&mut self, receive: u32, offer: Offer, first: usize, is_mapped_here: bool) -> bool {
        let Slot { buffer, transfer, .. } = &self.slots[receive];
        let sender = self.peers.get(transfer.peer()).outlet.link.neighbour();
        let (Some(sender), Some(Reach::Near(source, ticket))) = (sender, offer.pull) else { return false };
        let start = match source {
            Source::Mapped(address) => sender.resolve(address, transfer.expected).ok(),
            Source::Device(_) => None,
            Source::Private(address) => {
                std::ptr::eq(&**sender, self.node.own()).then(|| std::ptr::with_exposed_provenance_mut(address))
            }
        };
        let from = match (start, source) {
            // SAFETY: the sender has offered these bytes until it hears that they are pulled.
            (Some(start), _) => From::Mapped(unsafe { Buffer::from_raw(start, transfer.expected) }),
            (None, Source::Private(address)) if buffer.mean_region() >= WIDE_REGION && sender.allows_single_copy() => {
                From::Private(address)
            }
            _ => return false,
        };
        let Some(ticket) = Ticket::open(sender, ticket, first) else { return false };
        let is_crowded = Engine::get().is_some_and(Engine::is_crowded);
        let alone = is_crowded || matches!(from, From::Mapped(_)) && !is_mapped_here;
        self.pulls.pending.push_back(Pull { receive, ticket, from, first });
        // With no first piece to copy meanwhile, the wait for the sender's answer is all silence.
        self.pulls.silent_since = (first == 0).then(|| Instant::now() + 2 * PATIENCE);
        alone
    }

    #[inline(always)]
    pub(crate) fn can_pull(&self) -> bool {
        !(self.pulls.pending.is_empty() & self.device_copies.is_empty())
    }

    /// Pulls one piece if it is time to. `is_busy` says whether frames have just come or gone.
    pub(super) fn pull(&mut self, is_busy: bool, is_crowded: bool) -> bool {
        let Some(pull) = self.pulls.pending.front() else { return false };
        let (receive, Slot { buffer, transfer, error, .. }) = (pull.receive, &mut self.slots[pull.receive]);
        // A sender that has answered is still at it, though a piece may take it as long as that between far cores.
        let patience = if transfer.moved > transfer.own_share + pull.first { 4 * PATIENCE } else { PATIENCE };
        let most = match pull.from {
            From::Mapped(_) => mapped_piece(transfer.expected),
            From::Private(_) if is_crowded => 16 * KERNEL_PIECE,
            From::Private(_) if is_busy => {
                self.pulls.silent_since = None;
                return false;
            }
            From::Private(_) if self.pulls.silent_since.get_or_insert_with(Instant::now).elapsed() < patience => {
                return false;
            }
            From::Private(_) => KERNEL_PIECE,
        };
        let Some(piece) = pull.ticket.claim(most, transfer.expected) else {
            return self.pulls.pending.pop_front().is_some();
        };
        match &pull.from {
            From::Mapped(source) => {
                let start = source.contiguous().expect("it was made from bytes");
                // SAFETY: the piece lies in both buffers, and the claim makes it ours.
                unsafe { buffer.unpack(piece.start, start.add(piece.start), piece.len()) };
            }
            From::Private(address) => {
                let regions = buffer.regions(piece.start).scan(piece.len(), |left, (start, length)| {
                    let length = length.min(*left);
                    *left -= length;
                    (length > 0).then_some((start, length))
                });
                let sender =
                    self.peers.get(transfer.peer()).outlet.link.neighbour().expect("pulls are from neighbours");
                // SAFETY: the regions are the receive buffer's.
                let copied = unsafe { sender.read(address + piece.start, regions) };
                *error = error.take().or(copied.err());
            }
        }
        transfer.own_share += piece.len();
        self.totals.add(crate::Measure::PulledBytes, piece.len());
        self.count_received(receive, piece.len());
        true
    }
}
