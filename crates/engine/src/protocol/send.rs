//! The sender's side.

use super::headed::Payload;
use super::peer::{Peer, Queued};
use super::wire::{self, Offer, Source};
use super::{Phase, Protocol, Transfer};
use crate::lane::{Kind, Slot};
use crate::matching::Key;
use crate::{Mode, Process, Request, SharedAddress, Status};
use tutti_base::Result;
use tutti_datatype::Buffer;
use tutti_transport::{Frame, Header, Link, SHORT_PAYLOAD};

/// Up to here a message is one frame.
const WHOLE_LIMIT: usize = 8 << 10;
/// Up to here a message leaves without waiting for its match.
const EAGER_LIMIT: usize = 128 << 10;
/// What goes with an offer: enough for the receiver to copy while its answer travels.
const OFFERED_PIECE: usize = 16 << 10;

/// Pieces short enough that the receiver soon works too, and long enough to pay for their headers.
fn piece_length(buffer: &Buffer, link: &Link) -> usize {
    let wanted = (buffer.len() / 8).next_power_of_two().clamp(4 << 10, 32 << 10);
    buffer.preferred_fragment(wanted, link.longest_payload())
}

#[inline(always)]
fn post_piece(
    link: &mut Link,
    header: Header,
    details: [u64; 4],
    buffer: &Buffer,
    start: usize,
    length: usize,
) -> bool {
    debug_assert!(start + length <= buffer.len());
    // SAFETY: the piece lies in the buffer, and the link gives room for `length` bytes.
    link.post(header, details, length, |room| unsafe { buffer.pack(start, room, length) })
}

#[inline(always)]
fn post_whole(link: &mut Link, buffer: &Buffer, key: Key) -> bool {
    let (header, length) = (Header { kind: wire::WHOLE, words: key.words() }, buffer.len());
    if length <= SHORT_PAYLOAD {
        // SAFETY: the link gives room for `length` bytes.
        return link.post_short(header, length, |room| unsafe { buffer.pack(0, room, length) });
    }
    length <= WHOLE_LIMIT && !link.neighbour().is_congested() && post_piece(link, header, [0; 4], buffer, 0, length)
}

impl Protocol {
    /// Sends a short message, if it can leave at once.
    #[inline(always)]
    pub(crate) fn try_send_whole(&mut self, buffer: &Buffer, to: Process, key: Key) -> bool {
        self.peers.known(to).is_some_and(|peer| peer.backlog.is_empty() && post_whole(&mut peer.link, buffer, key))
    }

    pub(crate) fn start_send(&mut self, mode: Mode, buffer: Buffer, to: Process, key: Key) -> Result<Request> {
        let phase = if mode == Mode::Standard { Phase::Queued } else { Phase::QueuedSynchronous };
        self.queue_send(Transfer { phase, ..Transfer::default() }, buffer, to, key)
    }

    #[inline(always)]
    pub(super) fn queue_send(&mut self, transfer: Transfer, buffer: Buffer, to: Process, key: Key) -> Result<Request> {
        let peer = self.peers.connect(to)?;
        let request = self.slots.open(Kind::Send, key, buffer)?;
        self.slots[request.slot()].transfer = Transfer { peer: to.index() as u32, ..transfer };
        peer.backlog.push_back(Queued::Send(request.slot()));
        self.flush_backlog(to);
        self.peers.update_list(to);
        Ok(request)
    }

    /// Sends whatever there is room for. True if there was any.
    pub(super) fn flush_all(&mut self) -> bool {
        let busy = self.peers.busy().len();
        (0..busy).rev().fold(false, |sent, position| {
            let process = self.peers.take_busy(position);
            let sent = self.flush_backlog(process) | self.flush_streams(process) | sent;
            self.peers.update_list(process);
            sent
        })
    }

    pub(crate) fn await_room(&self) {
        self.peers.await_room();
    }

    fn flush_backlog(&mut self, process: Process) -> bool {
        let mut sent = false;
        loop {
            let Peer { link, backlog, .. } = self.peers.get(process);
            let posted = match backlog.front() {
                Some(&Queued::Notice(header, details)) => {
                    link.post(header, details, 0, |_| {}) && backlog.pop_front().is_some()
                }
                Some(&Queued::Send(index)) => self.post_next(process, index),
                None => false,
            };
            if !posted {
                return sent;
            }
            sent = true;
        }
    }

    /// Posts the next frame of the send at the head of a backlog, and takes it off if that was its last there.
    fn post_next(&mut self, process: Process, index: u32) -> bool {
        let Peer { link, backlog, .. } = self.peers.get(process);
        let Slot { key, buffer, transfer, .. } = &mut self.slots[index];
        let length = buffer.len();
        let is_congested = length > SHORT_PAYLOAD && link.neighbour().is_congested();
        if length > WHOLE_LIMIT {
            link.expect_bulk();
        }
        let header = match transfer.phase {
            Phase::Eager => wire::about(wire::MORE, 0, 0),
            Phase::Queued if length <= EAGER_LIMIT && !is_congested => Header { kind: wire::FIRST, words: key.words() },
            _ => return self.post_offer(process, index, is_congested),
        };
        if length <= WHOLE_LIMIT {
            if !post_whole(link, buffer, *key) {
                return false;
            }
        } else {
            let piece = piece_length(buffer, link).min(length - transfer.moved);
            if !post_piece(link, header, [length as u64, 0, 0, 0], buffer, transfer.moved, piece) {
                return false;
            }
            (transfer.phase, transfer.moved) = (Phase::Eager, transfer.moved + piece);
            if transfer.moved < length {
                return true;
            }
        }
        backlog.pop_front();
        self.slots.complete(index, Status::EMPTY);
        true
    }

    fn post_offer(&mut self, process: Process, index: u32, is_congested: bool) -> bool {
        let Peer { link, backlog, .. } = self.peers.get(process);
        let Slot { key, buffer, transfer, .. } = &mut self.slots[index];
        let length = buffer.len();
        let start = buffer.contiguous().filter(|_| length > OFFERED_PIECE);
        let mapped = start.and_then(|start| self.node.own().shared_address_of(start, length));
        let first = match is_congested || mapped.is_some() || transfer.head.is_some() {
            true => 0,
            false => length.min(buffer.preferred_fragment(OFFERED_PIECE, link.longest_payload())),
        };
        let source = start.map(|start| mapped.map_or(Source::Private(start.expose_provenance()), Source::Mapped));
        let ticket = source.and_then(|_| self.tickets.issue(self.node, first));
        let (payload, length, piece, bytes) = match &transfer.head {
            Some(head) => (head.payload(is_congested), head.length, &head.bytes, head.bytes.len()),
            None => (Payload::FirstPiece, length, &*buffer, first),
        };
        // A send that is complete at once must not be taken for a later one in its slot.
        let send = if payload == Payload::LoneHead { u32::MAX } else { index };
        let offer = Offer { send, pull: source.zip(ticket.map(|ticket| ticket.address)), payload };
        if !post_piece(link, Header { kind: wire::OFFER, words: key.words() }, offer.details(length), piece, 0, bytes) {
            self.tickets.give_back(ticket);
            return false;
        }
        (transfer.phase, transfer.moved, transfer.ticket) = (Phase::Offered, first, ticket);
        backlog.pop_front();
        if payload == Payload::LoneHead {
            self.finish_send(index, Status::EMPTY);
        }
        true
    }

    pub(super) fn on_accept(&mut self, frame: &Frame<'_>) {
        let ((index, expected), [receive, destination, leave_it, _]) = (wire::subject(frame), frame.details());
        let transfer = &mut self.slots[index].transfer;
        let process = transfer.peer();
        (transfer.phase, transfer.remote, transfer.expected) = (Phase::Matched, receive as u32, expected);
        if transfer.moved < expected && leave_it == 0 {
            let peer = self.peers.get(process);
            let start =
                SharedAddress::from_bits(destination).and_then(|at| peer.link.neighbour().resolve(at, expected).ok());
            // SAFETY: the receiver has offered these bytes until it hears that they are written.
            transfer.destination = start.map(|start| unsafe { Buffer::from_raw(start, expected) });
            transfer.claimed = transfer.moved..if transfer.ticket.is_some() { transfer.moved } else { expected };
            peer.streams.push_back(index);
            self.peers.update_list(process);
        }
        self.count_sent(index, 0);
    }

    /// Completes the send once the two sides have dealt with all of it.
    pub(super) fn count_sent(&mut self, index: u32, bytes: usize) {
        let transfer = &mut self.slots[index].transfer;
        transfer.moved += bytes;
        if transfer.moved >= transfer.expected {
            let streams = &mut self.peers.get(transfer.peer()).streams;
            streams.iter().position(|&stream| stream == index).and_then(|position| streams.remove(position));
            self.finish_send(index, Status::EMPTY);
        }
    }

    pub(super) fn finish_send(&mut self, index: u32, status: Status) {
        self.tickets.give_back(self.slots[index].transfer.ticket.take());
        self.slots.complete(index, status);
    }

    /// Sends a bounded number of pieces, so that what arrives meanwhile is not kept waiting.
    fn flush_streams(&mut self, process: Process) -> bool {
        (0..4).take_while(|_| self.stream_piece(process)).count() > 0
    }

    fn stream_piece(&mut self, process: Process) -> bool {
        let Peer { link, backlog, streams, .. } = self.peers.get(process);
        let Some(&index) = streams.front() else { return false };
        let Slot { buffer, transfer, .. } = &mut self.slots[index];
        let most = match transfer.destination {
            Some(_) => super::pull::mapped_piece(transfer.expected),
            None if backlog.is_empty() && link.has_room(piece_length(buffer, link)) => piece_length(buffer, link),
            None => return false,
        };
        if transfer.claimed.is_empty() {
            let Some(claimed) = transfer.ticket.and_then(|ticket| ticket.claim(most, transfer.expected)) else {
                streams.pop_front();
                let (receive, written) = (transfer.remote, transfer.own_share);
                if written > 0 {
                    self.peers.notify(process, wire::about(wire::WROTE, receive, written), [0; 4]);
                    self.count_sent(index, written);
                }
                return true;
            };
            transfer.claimed = claimed;
        }
        let (start, length) = (transfer.claimed.start, transfer.claimed.len().min(most));
        if let Some(destination) = transfer.destination.as_ref().and_then(Buffer::contiguous) {
            // SAFETY: the piece lies in both buffers, and the claim makes it ours.
            unsafe { buffer.pack(start, destination.add(start), length) };
            (transfer.claimed.start, transfer.own_share) = (start + length, transfer.own_share + length);
            return true;
        }
        let posted = post_piece(link, wire::about(wire::DATA, transfer.remote, start), [0; 4], buffer, start, length);
        if posted {
            transfer.claimed.start += length;
            self.count_sent(index, length);
        }
        posted
    }
}
