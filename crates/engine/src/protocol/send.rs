//! The sender's side.

use super::headed::Payload;

use super::peer::{Peer, Queued};
use super::wire::{self, Offer, Reach, Source};
use super::{Phase, Protocol, Transfer};
use crate::lane::{Kind, Slot};
use crate::matching::Key;
use crate::{Mode, Process, Request, SharedAddress, Status};
use tutti_base::Result;
use tutti_datatype::Buffer;
use tutti_transport::{Frame, Header, Line, Link, Pallet, SHORT_PAYLOAD};

impl Protocol {
    /// Sends a short message, if it can leave at once.
    #[inline(always)]
    pub(crate) fn try_send_whole(&mut self, buffer: &Buffer, to: Process, key: Key) -> bool {
        let Some(peer) = self.peers.known(to) else { return false };
        peer.backlog.is_empty() && peer.outlet.try_post_whole(buffer, key)
    }

    #[inline(always)]
    pub(crate) fn next_lines_to(&mut self, process: Process, length: usize) -> Option<[Line; 2]> {
        match &self.peers.known(process)?.outlet.link {
            Link::Memory(link) => link.next_lines(length),
            Link::Socket(_) | Link::Fabric(_) => None,
        }
    }

    /// A pallet for `length` bytes that a neighbour will read outside any frame.
    pub(crate) fn lend_pallet(&mut self, to: Process, length: usize) -> Option<Pallet> {
        match &mut self.peers.known(to)?.outlet.link {
            Link::Memory(link) => link.lend_pallet(length),
            _ => None,
        }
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
            let sent = self.flush_link(process) | self.flush_backlog(process) | self.flush_streams(process) | sent;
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
            let Peer { outlet, backlog, .. } = self.peers.get(process);
            let posted = match backlog.front() {
                Some(&Queued::Notice(header, details)) => {
                    outlet.link.post(header, details, 0, |_| {}) && backlog.pop_front().is_some()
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
        let Peer { outlet, backlog, .. } = self.peers.get(process);
        let Slot { key, buffer, transfer, .. } = &mut self.slots[index];
        let length = buffer.len();
        let (is_whole, is_congested) = (outlet.prepare_for(length), length > SHORT_PAYLOAD && outlet.is_congested());
        let is_mapped = |start: *mut u8| self.node.own().shared_address_of(start, length).is_some();
        let header = match transfer.phase {
            Phase::Eager => wire::about(wire::MORE, 0, 0),
            Phase::Queued
                if !is_congested && outlet.is_eager(buffer, is_mapped) && (is_whole || !buffer.is_on_device()) =>
            {
                Header { kind: if is_whole { wire::WHOLE } else { wire::FIRST }, words: key.words() }
            }
            _ => return self.post_offer(process, index, is_congested),
        };
        let end = if is_whole { length } else { length.min(transfer.moved + outlet.piece_length(buffer)) };
        if !(is_whole && outlet.try_post_whole(buffer, *key)
            || outlet.post(header, [length as u64, 0, 0, 0], buffer, transfer.moved..end))
        {
            return false;
        }
        (transfer.phase, transfer.moved) = (Phase::Eager, end);
        if end == length {
            backlog.pop_front();
            self.finish_once_flushed(index);
        }
        true
    }

    fn post_offer(&mut self, process: Process, index: u32, is_congested: bool) -> bool {
        let card = self.device_source(process, index);
        let Peer { outlet, backlog, .. } = self.peers.get(process);
        let Slot { key, buffer, transfer, .. } = &mut self.slots[index];
        let (length, offered) = (buffer.len(), outlet.offered_length(buffer));
        let start = buffer.contiguous().filter(|_| length > offered && outlet.link.neighbour().is_some());
        let mapped = start.and_then(|start| self.node.own().shared_address_of(start, length));
        let first =
            if is_congested || mapped.is_some() || card.is_some() || transfer.head.is_some() { 0 } else { offered };
        let source =
            start.map(|start| mapped.map_or(Source::Private(start.expose_provenance()), Source::Mapped)).or(card);
        let ticket = source.and_then(|_| self.tickets.issue(self.node, first));
        let (payload, length, piece, bytes) = match &transfer.head {
            Some(head) => (head.payload(is_congested), head.length, &head.bytes, head.bytes.len()),
            None => (Payload::FirstPiece, length, &*buffer, first),
        };
        // A send that is complete at once must not be taken for a later one in its slot.
        let send = if payload == Payload::LoneHead { u32::MAX } else { index };
        let near = source.zip(ticket).map(|(source, ticket)| Reach::Near(source, ticket.address));
        let pull = near.or_else(|| self.registrations.offer(&outlet.link, index, buffer));
        let (header, details) =
            (Header { kind: wire::OFFER, words: key.words() }, Offer { send, pull, payload }.details(length));
        // Lending lets a receiver start sooner, but is no less work. In a short exchange, both sides are busy anyway.
        let may_lend = payload == Payload::FirstPiece && (bytes < length || self.posted.is_empty());
        if !outlet.post_lending(header, details, piece, 0..bytes, may_lend) {
            self.tickets.give_back(ticket);
            return false;
        }
        if let (Payload::Head, Some(Source::Private(_)), Some(start)) = (payload, source, start) {
            // With no first piece to send, the wait for the answer is spent in fetching one.
            let lines = (0..outlet.piece_length(buffer).min(buffer.len())).step_by(64);
            lines.for_each(|offset| Line::at(start.wrapping_add(offset)).prefetch_to_read());
        }
        (transfer.phase, transfer.moved, transfer.ticket) = (Phase::Offered, first, ticket);
        backlog.pop_front();
        if payload == Payload::LoneHead {
            self.finish_once_flushed(index);
        }
        true
    }

    /// A link holds one frame at most, so a send that was waiting for an earlier one is done.
    fn finish_once_flushed(&mut self, index: u32) {
        let process = self.slots[index].transfer.peer();
        let Peer { outlet, unflushed, .. } = self.peers.get(process);
        let done = if outlet.link.is_flushed() { Some(index) } else { unflushed.replace(index) };
        if let Some(send) = done {
            self.finish_send(send, Status::EMPTY);
        }
        self.peers.update_list(process);
    }

    /// True if that completes a send.
    fn flush_link(&mut self, process: Process) -> bool {
        let Peer { outlet, unflushed, .. } = self.peers.get(process);
        let is_flushed = outlet.link.flush();
        unflushed.take_if(|_| is_flushed).map(|send| self.finish_send(send, Status::EMPTY)).is_some()
    }

    pub(super) fn on_accept(&mut self, frame: &Frame<'_>) {
        let ((index, expected), [receive, destination, leave_it, card]) = (wire::subject(frame), frame.details());
        let transfer = &mut self.slots[index].transfer;
        let process = transfer.peer();
        (transfer.phase, transfer.remote, transfer.expected) = (Phase::Matched, receive as u32, expected);
        if transfer.moved < expected && leave_it == 0 {
            if self.slots[index].buffer.is_on_device() && self.push_from_device(index, SharedAddress::from_bits(card)) {
                return;
            }
            let (peer, transfer) = (self.peers.get(process), &mut self.slots[index].transfer);
            let start = SharedAddress::from_bits(destination)
                .and_then(|at| peer.outlet.link.neighbour()?.resolve(at, expected).ok());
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
            super::remove_first(&mut self.peers.get(transfer.peer()).streams, |&stream| stream == index);
            self.finish_once_flushed(index);
        }
    }

    pub(super) fn finish_send(&mut self, index: u32, status: Status) {
        self.tickets.give_back(self.slots[index].transfer.ticket.take());
        self.release_device(index);
        self.registrations.withdraw(index);
        self.slots.complete(index, status);
    }

    /// Sends a bounded number of pieces, so that what arrives meanwhile is not kept waiting.
    fn flush_streams(&mut self, process: Process) -> bool {
        (0..4).take_while(|_| self.stream_piece(process)).count() > 0
    }

    fn stream_piece(&mut self, process: Process) -> bool {
        let Peer { outlet, backlog, streams, .. } = self.peers.get(process);
        let Some(&index) = streams.front() else { return false };
        let Slot { buffer, transfer, .. } = &mut self.slots[index];
        let piece = outlet.piece_length(buffer);
        let most = match transfer.destination {
            Some(_) => super::pull::mapped_piece(transfer.expected),
            None if backlog.is_empty() && outlet.link.has_room(piece) => piece,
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
        let is_lent = outlet.can_lend(buffer);
        let header = wire::about(if is_lent { wire::LENT } else { wire::DATA }, transfer.remote, start);
        let posted = outlet.post_lending(header, [0; 4], buffer, start..start + length, is_lent);
        if posted {
            transfer.claimed.start += length;
            self.count_sent(index, if is_lent { 0 } else { length });
        }
        posted
    }
}
