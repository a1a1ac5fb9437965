//! The receiver's side.

use super::headed::Payload;
use super::wire::{self, Offer};
use super::{Phase, Protocol, Transfer};
use crate::lane::{Kind, Slot};
use crate::matching::Key;
use crate::{Context, Event, Measure, Process, Request, Status};
use smallvec::SmallVec;
use tutti_base::{Error, Result, error, memory};
use tutti_datatype::{Buffer, copy_bytes};
use tutti_transport::{Begun, Flow, Frame, Header, Recipient, SHORT_PAYLOAD};

/// When a lane holds this many unreceived bytes, senders keep all but the shortest messages until they are matched.
const CONGESTION: usize = 64 << 20;

/// How often a growing queue of short messages is checked against the memory that is left.
const CHECKED_MESSAGES: usize = 1024;

/// A message that has arrived and has not been received.
pub struct Message {
    pub(super) key: Key,
    pub(super) from: Process,
    pub(super) length: usize,
    /// All of it, or what came with its offer.
    pub(super) payload: SmallVec<[u8; SHORT_PAYLOAD]>,
    pub(super) offer: Option<Offer>,
}

impl Message {
    /// A copy of a frame that is a whole message.
    #[inline]
    pub(crate) fn of_whole(frame: &Frame<'_>) -> Self {
        let (key, payload) = (Key(frame.header.words[0], frame.header.words[1]), frame.payload());
        let from = Process::from_index(frame.from);
        Self { key, from, length: payload.len(), payload: SmallVec::from_slice(payload), offer: None }
    }

    /// Receives it with no request, if all of it is here and `buffer` holds it.
    #[inline]
    pub fn receive_at_once(&self, buffer: &Buffer) -> Option<Status> {
        (self.offer.is_none() && self.length <= buffer.len()).then(|| self.key.status(store(buffer, 0, &self.payload)))
    }

    /// Its source, tag and length.
    pub fn status(&self) -> Status {
        self.key.status(self.length)
    }

    /// Its space of messages.
    pub fn context(&self) -> Context {
        self.key.context()
    }

    fn report(&self, event: Event) {
        event.raise(self.context(), || [self.status().source.into(), self.status().tag.into(), self.length as i64]);
    }
}

/// Where the pieces of a medium message go.
pub(super) enum Arriving {
    Matched {
        receive: u32,
        length: usize,
        offset: usize,
    },
    /// It joins the unexpected ones only when it is whole. Nothing from its sender can overtake it meanwhile.
    Unmatched(Message),
}

/// Writes as much of `payload`, which starts at `offset` of its message, as the buffer takes. Gives how much that is.
#[inline(always)]
fn store(buffer: &Buffer, offset: usize, payload: &[u8]) -> usize {
    let length = payload.len().min(buffer.len().saturating_sub(offset));
    if length > 0 {
        // SAFETY: `length` is within both the payload and the rest of the buffer.
        unsafe { buffer.unpack(offset, payload.as_ptr(), length) };
    }
    length
}

/// [`store`] for a piece of a long message. Lines come quickly from another core only if they are read in order.
fn store_piece(buffer: &Buffer, offset: usize, payload: &[u8]) -> usize {
    if buffer.moves_in_order() {
        return store(buffer, offset, payload);
    }
    let mut near = Vec::with_capacity(payload.len());
    // SAFETY: the vector has room for the payload, which then fills it.
    unsafe {
        copy_bytes(payload.as_ptr(), near.as_mut_ptr(), payload.len());
        near.set_len(payload.len());
    }
    store(buffer, offset, &near)
}

/// The frame's status, if it is a whole message that `pattern` takes.
#[inline(always)]
pub(crate) fn whole_status(frame: Frame<'_>, pattern: Key) -> Option<Status> {
    let key = Key(frame.header.words[0], frame.header.words[1]);
    (frame.header.kind == wire::WHOLE && pattern.takes(key)).then_some(key.status(frame.payload().len()))
}

/// Receives the frame if it is such a message, and `buffer` holds it.
#[inline(always)]
pub(crate) fn take_whole(frame: Frame<'_>, pattern: Key, buffer: &Buffer) -> Option<Status> {
    let status = whole_status(frame, pattern)?;
    if status.bytes > buffer.len() {
        return None;
    }
    store(buffer, 0, frame.payload());
    Some(status)
}

#[cold]
fn truncation(key: Key, length: usize, room: usize) -> Error {
    let Status { source, tag, .. } = key.status(0);
    error!(
        Truncate,
        "the message from rank {source} with tag {tag} has {length} bytes, but the receive buffer holds {room}; \
         raise the count, or probe for the size first"
    )
}

impl Slot {
    /// Ties a receive to its message, and gives the bytes that it takes of it.
    #[inline(always)]
    pub(super) fn adopt(&mut self, key: Key, length: usize) -> usize {
        self.key = key;
        if length > self.buffer.len() && !self.make_room(length) {
            self.error = Some(truncation(key, length, self.buffer.len()));
        }
        length.min(self.buffer.len())
    }
}

impl Recipient for Protocol {
    /// What no receive wants yet is better left in the transport, whence it takes one copy less.
    #[inline(always)]
    fn deliver(&mut self, frame: Frame<'_>) -> Flow {
        let key = Key(frame.header.words[0], frame.header.words[1]);
        if frame.header.kind == wire::WHOLE
            && let Some(receive) = self.posted.take(key)
        {
            self.fill(receive, key, frame.payload());
            return self.flow_after_completion();
        }
        self.deliver_other(&frame, key)
    }

    fn place(&mut self, frame: Begun) -> Option<(Header, *mut u8)> {
        self.place_arriving(frame)
    }

    fn departed(&mut self, peer: usize) {
        self.peers.forget(Process::from_index(peer));
    }
}

impl Protocol {
    #[inline(always)]
    pub(crate) fn start_receive(&mut self, buffer: Buffer, pattern: Key) -> Result<Request> {
        let request = self.slots.open(Kind::Receive, pattern, buffer)?;
        if self.unexpected.is_empty() || !self.match_unexpected(request.slot(), pattern) {
            self.posted.push(pattern, request.slot());
        }
        Ok(request)
    }

    #[inline(never)]
    fn match_unexpected(&mut self, receive: u32, pattern: Key) -> bool {
        self.claim_message(pattern).map(|message| self.fill_from(receive, &message)).is_some()
    }

    pub(crate) fn receive_claimed(&mut self, buffer: Buffer, message: Message) -> Result<Request> {
        let request = self.slots.open(Kind::Receive, message.key, buffer)?;
        self.fill_from(request.slot(), &message);
        Ok(request)
    }

    pub(super) fn fill_from(&mut self, receive: u32, message: &Message) {
        match message.offer {
            None => self.fill(receive, message.key, &message.payload),
            Some(offer) => {
                self.accept(receive, message.key, message.from, message.length, offer, &message.payload);
                self.node.wake(self.node.own());
            }
        }
    }

    pub(crate) fn find_message(&mut self, pattern: Key) -> Option<Status> {
        self.unexpected.peek(pattern).map(Message::status)
    }

    #[inline(always)]
    pub(crate) fn claim_message(&mut self, pattern: Key) -> Option<Message> {
        let message = self.unexpected.take(pattern)?;
        self.release(&message);
        message.report(Event::UnexpectedMatched);
        Some(message)
    }

    #[inline(always)]
    fn hold(&mut self, message: Message) {
        self.totals.add(Measure::UnexpectedArrivals, 1);
        message.report(Event::UnexpectedArrived);
        self.set_unexpected_bytes(self.unexpected_bytes + message.payload.len());
        if self.unexpected_bytes > CONGESTION {
            self.peers.warn(message.from, true);
        }
        if self.unexpected.len() % CHECKED_MESSAGES == CHECKED_MESSAGES - 1 || message.payload.spilled() {
            self.check_room();
        }
        self.unexpected.push(message.key, message);
    }

    /// No call can be told that there is no memory for a message that nobody has asked for.
    #[inline(never)]
    fn check_room(&self) {
        let (count, bytes) = (self.unexpected.len() + 1, self.unexpected_bytes);
        // Each time that their number doubles, so do their queue and its index.
        let doubled = if count.is_power_of_two() { count } else { 0 };
        let is_many = count >= CHECKED_MESSAGES || bytes > 2 << 20;
        if is_many && let Err(error) = memory::ensure_room(doubled, 4 * size_of::<Message>(), "more") {
            let held = format_args!("it holds {count} messages of {bytes} bytes that it has not received");
            let error = error.within(format_args!("{held} (receive them sooner, or send by MPI_Ssend)"));
            crate::Engine::get().expect("frames need an engine").fail(&error)
        }
    }

    #[inline(always)]
    pub(super) fn release(&mut self, message: &Message) {
        self.set_unexpected_bytes(self.unexpected_bytes - message.payload.len());
    }

    #[inline(always)]
    fn set_unexpected_bytes(&mut self, bytes: usize) {
        if (std::mem::replace(&mut self.unexpected_bytes, bytes) > CONGESTION) != (bytes > CONGESTION) {
            self.set_congested(bytes > CONGESTION);
        }
    }

    #[cold]
    fn set_congested(&mut self, is_congested: bool) {
        self.node.set_congested(is_congested);
        self.peers.warned().into_iter().for_each(|peer| self.peers.warn(peer, false));
    }

    /// Completes a receive with a whole message.
    #[inline(always)]
    fn fill(&mut self, receive: u32, key: Key, payload: &[u8]) {
        let slot = &mut self.slots[receive];
        slot.adopt(key, payload.len());
        let bytes = store(&slot.buffer, 0, payload);
        self.slots.complete(receive, key.status(bytes));
    }

    #[inline(always)]
    fn flow_after_completion(&self) -> Flow {
        if self.posted.is_empty() { Flow::Pause } else { Flow::Continue }
    }

    #[inline(never)]
    fn deliver_other(&mut self, frame: &Frame<'_>, key: Key) -> Flow {
        let (from, payload) = (Process::from_index(frame.from), frame.payload());
        let (slot, bytes) = wire::subject(frame);
        match frame.header.kind {
            wire::FIRST | wire::MORE => self.totals.add(Measure::PipelinedBytes, payload.len()),
            wire::OFFER | wire::DATA | wire::LENT => self.totals.add(Measure::RendezvousBytes, payload.len()),
            wire::WROTE => self.totals.add(Measure::WrittenBytes, bytes),
            _ => {}
        }
        match frame.header.kind {
            wire::WHOLE => {
                self.hold(Message::of_whole(frame));
                return if payload.len() > SHORT_PAYLOAD { self.flow_after_completion() } else { Flow::Continue };
            }
            wire::FIRST => {
                let message =
                    Message { key, from, length: frame.details()[0] as usize, payload: SmallVec::new(), offer: None };
                return self.on_piece(from, Arriving::Unmatched(message), payload);
            }
            wire::MORE => {
                let arriving = self.peers.get(from).arriving.take().expect("MORE follows FIRST");
                return self.on_piece(from, arriving, payload);
            }
            wire::OFFER => {
                let (length, offer) = (frame.details()[0] as usize, Offer::from_details(frame.details()));
                match self.posted.take(key) {
                    Some(receive) => self.accept(receive, key, from, length, offer, payload),
                    None => self.hold(Message {
                        key,
                        from,
                        length,
                        payload: SmallVec::from_slice(payload),
                        offer: Some(offer),
                    }),
                }
            }
            wire::DATA | wire::LENT | wire::PLACED => {
                let Slot { buffer, transfer, .. } = &mut self.slots[slot];
                let is_in_place =
                    buffer.contiguous().is_some_and(|start| std::ptr::eq(start.wrapping_add(bytes), payload.as_ptr()));
                let stored = if is_in_place { payload.len() } else { store_piece(buffer, bytes, payload) };
                transfer.own_share += if frame.header.kind == wire::LENT { payload.len() } else { 0 };
                return self.count_received(slot, stored);
            }
            wire::FETCHED => return self.on_fetched(slot, bytes),
            wire::WROTE => return self.count_received(slot, bytes),
            wire::COPIED => return self.on_copied(slot, bytes),
            wire::ACCEPT => self.on_accept(frame),
            wire::PULLED => self.count_sent(slot, bytes),
            wire::CONGESTED => self.peers.get(from).outlet.says_congested = slot != 0,
            wire::CANCEL => self.on_cancel(from, slot),
            wire::CANCELLED => self.finish_send(slot, Status { cancelled: true, ..Status::EMPTY }),
            kind => unreachable!("no frame is of kind {kind}"),
        }
        self.flow_after_completion()
    }

    /// Takes the next piece of a medium message. Its receive may be posted at any time before the last one.
    fn on_piece(&mut self, from: Process, arriving: Arriving, payload: &[u8]) -> Flow {
        let (receive, length, offset) = match arriving {
            Arriving::Matched { receive, length, offset } => (receive, length, offset),
            Arriving::Unmatched(mut message) => {
                let Some(receive) = self.posted.take(message.key) else {
                    message.payload.reserve_exact(message.length - message.payload.len());
                    message.payload.extend_from_slice(payload);
                    match message.payload.len() < message.length {
                        true => self.peers.get(from).arriving = Some(Arriving::Unmatched(message)),
                        false => self.hold(message),
                    }
                    return self.flow_after_completion();
                };
                let expected = self.slots[receive].adopt(message.key, message.length);
                if self.slots[receive].buffer.is_on_device() {
                    self.slots[receive].relay_pieces(expected);
                }
                store(&self.slots[receive].buffer, 0, &message.payload);
                (receive, message.length, message.payload.len())
            }
        };
        let Slot { key, buffer, .. } = &self.slots[receive];
        store_piece(buffer, offset, payload);
        let offset = offset + payload.len();
        if offset < length {
            self.peers.get(from).arriving = Some(Arriving::Matched { receive, length, offset });
            return Flow::Continue;
        }
        let status = key.status(length.min(buffer.len()));
        self.release_device(receive);
        self.slots.complete(receive, status);
        self.flow_after_completion()
    }

    /// Answers an offer before copying its first piece, so that the sender need not wait for that.
    pub(super) fn accept(&mut self, receive: u32, key: Key, from: Process, length: usize, offer: Offer, first: &[u8]) {
        let slot = &mut self.slots[receive];
        if slot.sequel.is_some() || offer.payload != Payload::FirstPiece {
            return self.divert(receive, Message { key, from, length, payload: first.into(), offer: Some(offer) });
        }
        let expected = slot.adopt(key, length);
        slot.transfer = Transfer {
            peer: from.index() as u32,
            remote: offer.send,
            expected,
            phase: Phase::Matched,
            ..Transfer::default()
        };
        let mapped = slot.buffer.contiguous().and_then(|start| self.node.own().shared_address_of(start, expected));
        let (has_more, is_on_device) = (first.len() < expected, slot.buffer.is_on_device());
        let (copies, card) =
            if has_more && is_on_device { self.plan_device_receive(receive, offer) } else { (false, None) };
        let pulls_alone = copies || has_more && self.plan_pull(receive, offer, first.len(), mapped.is_some());
        let [mapped, card] = [mapped, card].map(|address| address.map_or(0, |address| address.to_bits()));
        let details = [receive.into(), mapped, pulls_alone.into(), card];
        if !(has_more && self.start_fetch(receive, offer, first.len())) {
            self.peers.notify(from, wire::about(wire::ACCEPT, offer.send, expected), details);
        }
        let stored = store_piece(&self.slots[receive].buffer, 0, first);
        self.count_received(receive, stored);
    }

    /// Completes the receive once the two sides have dealt with all of it.
    pub(super) fn count_received(&mut self, receive: u32, bytes: usize) -> Flow {
        let Slot { key, transfer, .. } = &mut self.slots[receive];
        transfer.moved += bytes;
        if transfer.moved < transfer.expected {
            return Flow::Continue;
        }
        if transfer.own_share > 0 {
            self.peers.notify(transfer.peer(), wire::about(wire::PULLED, transfer.remote, transfer.own_share), [0; 4]);
        }
        let status = key.status(transfer.expected);
        self.pulls.forget(receive);
        self.release_device(receive);
        self.slots.complete(receive, status);
        self.flow_after_completion()
    }
}
