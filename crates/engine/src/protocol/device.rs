//! Long messages from or to a GPU.
//!
//! Between devices on one machine, one side copies all of the message, from layout to layout. The offer shows the
//! sender's [`Card`], and the receiver pulls. Or its answer shows its own card, and the sender pushes and says `COPIED`:
//!
//! - if the receiver cannot map the sender's buffer. A [`StandIn`] serves for its own, if that cannot be mapped either;
//! - if both use one device and the sender is the lower process. Processes take turns on a device, at a high price, so
//!   one of them does the copies of both directions. The receiver takes over if the sender is not there to start.
//!
//! Any other message goes as pieces, through a [`Relay`].

use super::ticket::Ticket;
use super::wire::{self, Offer, Source};
use super::{Protocol, or_fail, remove_first};
use crate::lane::Slot;
use crate::{Engine, Process, SharedAddress, SharedBlock};
use std::collections::VecDeque;
use std::time::{Duration, Instant};
use tutti_datatype::Buffer;
use tutti_device::{Card, Relay, StandIn, Work};
use tutti_transport::Flow;

/// A message up to this long goes through the host, which needs no match first and takes no turn on the device.
const SHORT_MESSAGE: usize = 8 << 10;
/// A stand-in makes both sides take a turn on a device that they share. Up to here, the host is faster than that.
const WORTH_A_TURN: usize = 512 << 10;
/// About what a change of turn on a device costs.
const PATIENCE: Duration = Duration::from_micros(150);

/// What a transfer holds for its device buffer.
#[derive(Default)]
pub(super) struct Holdings {
    relay: Option<Box<Relay>>,
    /// This side's card, where the other can read it.
    shown: Option<SharedBlock>,
    stand_in: Option<StandIn>,
}

/// A copy under way.
struct Copy {
    slot: u32,
    is_push: bool,
    work: Work,
}

/// A receive that has left the copy to its sender.
struct Reserve {
    receive: u32,
    until: Instant,
    source: Card,
    ticket: Ticket,
}

/// A lane's copies and reserves, each in the order in which they end.
#[derive(Default)]
pub(super) struct DeviceCopies {
    running: VecDeque<Copy>,
    reserves: VecDeque<Reserve>,
}

impl DeviceCopies {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.running.is_empty() & self.reserves.is_empty()
    }
}

impl Slot {
    fn holdings(&mut self) -> &mut Holdings {
        self.transfer.device.get_or_insert_default()
    }

    fn device_buffer(&self) -> &Buffer {
        self.transfer.device.as_ref().and_then(|it| it.relay.as_deref()).map_or(&self.buffer, Relay::original)
    }

    /// Makes the `expected` bytes of its device buffer go through a relay.
    #[cold]
    pub(super) fn relay_pieces(&mut self, expected: usize) {
        let relay = Relay::new(self.buffer.slice(0, expected));
        // SAFETY: the slot holds the relay until its transfer is over.
        self.buffer = unsafe { relay.buffer() };
        self.holdings().relay = Some(relay);
    }
}

impl Protocol {
    fn show(&mut self, slot: u32, card: &Card) -> Option<SharedAddress> {
        let block = self.node.allocate(size_of::<Card>()).ok()?;
        // SAFETY: the block is new, and long enough.
        unsafe { block.pointer().cast::<Card>().write_unaligned(*card) };
        Some(self.slots[slot].holdings().shown.insert(block).address())
    }

    fn read_card(&mut self, owner: Process, address: SharedAddress) -> Option<Card> {
        let start = self.peers.get(owner).outlet.link.neighbour()?.resolve(address, size_of::<Card>()).ok()?;
        // SAFETY: the owner leaves it there until its transfer is over, and any bytes are a card.
        Some(unsafe { start.cast::<Card>().read_unaligned() })
    }

    /// What the offer of a send says about its buffer, if that goes directly.
    #[inline]
    pub(super) fn device_source(&mut self, to: Process, send: u32) -> Option<Source> {
        let buffer = &self.slots[send].buffer;
        if !buffer.is_on_device()
            || buffer.len() <= SHORT_MESSAGE
            || self.peers.get(to).outlet.link.neighbour().is_none()
        {
            return None;
        }
        self.show(send, &or_fail(Card::of(buffer))).map(Source::Device)
    }

    /// Prepares a matched receive into device memory. Gives whether it pulls, or else the card for the sender to push to.
    #[cold]
    pub(super) fn plan_device_receive(&mut self, receive: u32, offer: Offer) -> (bool, Option<SharedAddress>) {
        let expected = self.slots[receive].transfer.expected;
        self.slots[receive].relay_pieces(expected);
        let (sender, buffer) = (self.slots[receive].transfer.peer(), self.slots[receive].device_buffer().clone());
        let Some(wire::Reach::Near(Source::Device(address), ticket)) = offer.pull else { return (false, None) };
        let Some(source) = self.read_card(sender, address) else { return (false, None) };
        let own = or_fail(Card::of(&buffer));
        let is_lower = Engine::get().is_some_and(|engine| sender.index() < engine.me().index());
        if is_lower && own.is_exported() && own.device() == source.device() {
            let ticket = self.peers.get(sender).outlet.link.neighbour().and_then(|it| Ticket::open(it, ticket, 0));
            let until = Instant::now() + PATIENCE;
            self.device_copies.reserves.extend(ticket.map(|ticket| Reserve { receive, until, source, ticket }));
        } else if self.start_copy(receive, &source, false, || true) {
            return (true, None);
        }
        let is_worthwhile = !source.is_own() && (own.device() != source.device() || expected > WORTH_A_TURN);
        let stand_in = (!own.is_exported() && is_worthwhile).then(|| StandIn::like(&buffer)).flatten();
        let card = stand_in.as_ref().map_or(own, |stand_in| stand_in.card);
        self.slots[receive].holdings().stand_in = stand_in;
        (false, card.is_exported().then(|| self.show(receive, &card)).flatten())
    }

    /// Acts on the match of a send from device memory. False if the message must go as pieces.
    #[cold]
    pub(super) fn push_from_device(&mut self, send: u32, target: Option<SharedAddress>) -> bool {
        let transfer = &mut self.slots[send].transfer;
        let (receiver, expected, ticket) = (transfer.peer(), transfer.expected, transfer.ticket.take());
        let is_taken = ticket.is_some_and(|ticket| ticket.claim(expected, expected).is_none());
        self.tickets.give_back(ticket);
        if is_taken {
            return true;
        }
        let target = target.and_then(|address| self.read_card(receiver, address));
        let is_started = target.is_some_and(|target| self.start_copy(send, &target, true, || true));
        if !is_started {
            self.slots[send].relay_pieces(expected);
        }
        is_started
    }

    /// Starts to copy to or from the buffer of the `other` side, if that can be reached and `claim` then agrees.
    fn start_copy(&mut self, slot: u32, other: &Card, is_push: bool, claim: impl FnOnce() -> bool) -> bool {
        let (mut work, own) = or_fail(Work::on(self.slots[slot].device_buffer()));
        // SAFETY: the other side keeps its buffer until it hears of the copy. If it has done that itself, the claim fails.
        let Some(other) = unsafe { work.open(other) }.filter(|_| claim()) else { return false };
        let [own, other] = [own, other].map(|view| view.slice(0, self.slots[slot].transfer.expected));
        or_fail(if is_push { work.copy(&own, &other) } else { work.copy(&other, &own) }.and_then(|()| work.seal()));
        self.device_copies.running.push_back(Copy { slot, is_push, work });
        true
    }

    /// Takes over from absent senders, and ends the transfers whose copies are over. True if there were any.
    #[inline(never)]
    pub(super) fn advance_device_copies(&mut self) -> bool {
        while let Some(reserve) = self.device_copies.reserves.pop_front_if(|it| it.until <= Instant::now()) {
            let Reserve { receive, source, ticket, .. } = reserve;
            let expected = self.slots[receive].transfer.expected;
            if ticket.is_unclaimed() {
                self.start_copy(receive, &source, false, || ticket.claim(expected, expected).is_some());
            }
        }
        let before = self.device_copies.running.len();
        while let Some(copy) = self.device_copies.running.pop_front_if(|copy| or_fail(copy.work.is_done())) {
            let Copy { slot, is_push, work } = copy;
            drop(work);
            let transfer = &mut self.slots[slot].transfer;
            let (peer, remote, expected) = (transfer.peer(), transfer.remote, transfer.expected);
            if is_push {
                self.peers.notify(peer, wire::about(wire::COPIED, remote, expected), [0; 4]);
                self.count_sent(slot, expected);
            } else {
                transfer.own_share = expected;
                self.count_received(slot, expected);
            }
        }
        self.device_copies.running.len() < before
    }

    #[cold]
    pub(super) fn on_copied(&mut self, receive: u32, bytes: usize) -> Flow {
        if let Some(stand_in) = self.slots[receive].holdings().stand_in.take() {
            self.slots[receive].device_buffer().copy_from(&stand_in.buffer, bytes);
        }
        self.count_received(receive, bytes)
    }

    /// Lets go of what a transfer that is over held for its device buffer.
    #[inline]
    pub(super) fn release_device(&mut self, slot: u32) {
        if self.slots[slot].transfer.device.take().is_some() {
            remove_first(&mut self.device_copies.reserves, |reserve| reserve.receive == slot);
        }
    }
}
