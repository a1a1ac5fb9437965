//! Long messages across a network, with no copy but the network's own.
//!
//! A socket's frame is matched as soon as its header is in, so that the payload is read straight into the receive
//! buffer. The sender lends its pages to the kernel, and so waits to hear that they have been read. Over the fabric,
//! the sender registers its buffer, and the receiver reads it remotely.

use super::headed::Payload;
use super::wire::{self, Offer, Reach};
use super::{Phase, Protocol, Transfer, or_fail};
use crate::lane::Slot;
use crate::matching::Key;
use crate::{Measure, Process};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use tutti_datatype::Buffer;
use tutti_transport::{Begun, Ending, Fabric, Flow, Header, Link, Registration, RemoteCopy};

/// A shorter frame is not worth the search for its receive, as most of it has come with its header.
const PLACED: usize = 32 << 10;
/// A shorter buffer costs less to copy than to register.
const REGISTERED: usize = 128 << 10;

/// The buffers that sends have opened to their receivers, by slot.
#[derive(Default)]
pub(super) struct Registrations(FxHashMap<u32, Registration>);

impl Registrations {
    /// Opens the buffer of `send` to remote reads, if that is possible and pays.
    #[inline]
    pub(super) fn offer(&mut self, link: &Link, send: u32, buffer: &Buffer) -> Option<Reach> {
        let start = buffer.contiguous().filter(|_| matches!(link, Link::Fabric(_)) && buffer.len() > REGISTERED)?;
        // An offer that found no room is made again.
        let registration = match self.0.entry(send) {
            Entry::Occupied(known) => known.into_mut(),
            // SAFETY: the send keeps its buffer, and withdraws the registration before it completes.
            Entry::Vacant(place) => place.insert(unsafe { Fabric::get()?.register(start, buffer.len(), false) }?),
        };
        Some(Reach::Far(registration.address()))
    }

    #[inline(always)]
    pub(super) fn withdraw(&mut self, send: u32) {
        if !self.0.is_empty() {
            self.0.remove(&send);
        }
    }
}

impl Protocol {
    /// See [`Recipient::place`](tutti_transport::Recipient::place).
    pub(super) fn place_arriving(&mut self, frame: Begun) -> Option<(Header, *mut u8)> {
        let header = match frame.header.kind {
            wire::DATA | wire::LENT => frame.header,
            wire::WHOLE | wire::OFFER if frame.length > PLACED => self.match_early(frame)?,
            _ => return None,
        };
        let (buffer, offset) = (&self.slots[header.words[0] as u32].buffer, header.words[1] as usize);
        let fits = offset.checked_add(frame.length)? <= buffer.len();
        buffer.contiguous().filter(|_| fits).map(|start| (header, start.wrapping_add(offset)))
    }

    /// Matches a message if its receive is posted, and is plain memory with room for it all. Gives the header under
    /// which the frame is then only a piece for that receive.
    fn match_early(&mut self, frame: Begun) -> Option<Header> {
        let (key, from) = (Key(frame.header.words[0], frame.header.words[1]), Process::from_index(frame.from));
        let offer = (frame.header.kind == wire::OFFER).then(|| Offer::from_details(frame.details));
        let length = offer.map_or(frame.length, |_| frame.length.max(frame.details[0] as usize));
        let Slot { buffer, sequel, .. } = &self.slots[self.posted.peek(key)?];
        let is_plain = sequel.is_none() && offer.is_none_or(|offer| offer.payload == Payload::FirstPiece);
        buffer.contiguous().filter(|_| is_plain && length <= buffer.len())?;
        let receive = self.posted.take(key)?;
        if let Some(offer) = offer.filter(|_| length > frame.length) {
            self.accept(receive, key, from, length, offer, &[]);
            return Some(wire::about(wire::DATA, receive, 0));
        }
        // An offer that holds the whole message needs just one answer, when it has been read.
        let (slot, remote) = (&mut self.slots[receive], offer.map_or(0, |offer| offer.send));
        let expected = slot.adopt(key, length);
        slot.transfer =
            Transfer { peer: frame.from as u32, remote, expected, phase: Phase::Matched, ..Transfer::default() };
        Some(wire::about(if offer.is_some() { wire::LENT } else { wire::PLACED }, receive, 0))
    }

    /// Starts to read all but the `first` bytes of an offer remotely, if that is possible. The sender then needs no
    /// answer before the last.
    #[inline]
    pub(super) fn start_fetch(&mut self, receive: u32, offer: Offer, first: usize) -> bool {
        let Slot { key, buffer, transfer, .. } = &self.slots[receive];
        let (Some(Reach::Far(remote)), Some(start), Some(fabric)) = (offer.pull, buffer.contiguous(), Fabric::get())
        else {
            return false;
        };
        let bytes = transfer.expected - first;
        let copy = RemoteCopy { local: start.wrapping_add(first), remote: remote.plus(first), bytes, is_write: false };
        let ending = Ending::Frame(key.context().lane(), wire::about(wire::FETCHED, receive, bytes));
        // SAFETY: the receive keeps its buffer until the ending, and the sender its own until it hears of that.
        or_fail(unsafe { fabric.start_copy(transfer.peer().index(), copy, ending) });
        true
    }

    pub(super) fn on_fetched(&mut self, receive: u32, bytes: usize) -> Flow {
        self.slots[receive].transfer.own_share += bytes;
        self.totals.add(Measure::PulledBytes, bytes);
        self.count_received(receive, bytes)
    }
}
