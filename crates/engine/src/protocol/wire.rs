//! The kinds of frame, and what their words hold.

use super::headed::Payload;
use crate::SharedAddress;
use tutti_transport::{Frame, Header, RemoteAddress};

/// Words: the envelope.
pub(super) const WHOLE: u8 = 1;
/// Words: the envelope. Details: the length.
pub(super) const FIRST: u8 = 2;
/// The next piece of its sender's last `FIRST`.
pub(super) const MORE: u8 = 3;
/// Words: the envelope. Details: the length and an [`Offer`].
pub(super) const OFFER: u8 = 4;
/// Words: the send, and the bytes wanted. Details: the receive, its buffer if that is mapped, whether the sender
/// should leave all the work to the receiver, and the card of a device buffer to copy to.
pub(super) const ACCEPT: u8 = 5;
/// Words: the receive, and the payload's offset.
pub(super) const DATA: u8 = 6;
/// Words: the receive, and the bytes that the sender wrote into its buffer.
pub(super) const WROTE: u8 = 7;
/// Words: the send, and the bytes that the receiver took from its buffer.
pub(super) const PULLED: u8 = 8;
/// Words: a send whose offer is taken back.
pub(super) const CANCEL: u8 = 9;
/// Words: a send whose offer was still unmatched.
pub(super) const CANCELLED: u8 = 10;
/// As `DATA`, but the sender keeps the bytes as they are until `PULLED` counts them.
pub(super) const LENT: u8 = 21;
/// Never sent, but what a `WHOLE` becomes that is read straight into its buffer. Words: the receive.
pub(super) const PLACED: u8 = 22;
/// Never sent, but the end of a remote read. Words: the receive, and the bytes read.
pub(super) const FETCHED: u8 = 23;
/// Words: the receive, and the bytes that the sender copied to where its card pointed.
pub(super) const COPIED: u8 = 30;

/// Words: 1 or 0, for whether its sender holds too many unreceived bytes. Neighbours see that in shared memory.
pub(super) const CONGESTED: u8 = 20;

/// The header of a frame about the other side's `slot`.
pub(super) fn about(kind: u8, slot: u32, bytes: usize) -> Header {
    Header { kind, words: [slot.into(), bytes as u64] }
}

/// The inverse of [`about`].
pub(super) fn subject(frame: &Frame<'_>) -> (u32, usize) {
    (frame.header.words[0] as u32, frame.header.words[1] as usize)
}

/// Where the receiver can find a contiguous send buffer, or the card of one on a device.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Private(usize),
    Mapped(SharedAddress),
    Device(SharedAddress),
}

/// How the receiver may fetch a send buffer itself.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// On this machine, with the ticket.
    Near(Source, SharedAddress),
    /// Through the fabric.
    Far(RemoteAddress),
}

/// A send that waits for its match.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub send: u32,
    pub pull: Option<Reach>,
    pub payload: Payload,
}

const MAPPED: u64 = 1 << 32;
const DEVICE: u64 = 1 << 33;
const FAR: u64 = 1 << 34;
const PAYLOAD_SHIFT: u32 = 62;

impl Offer {
    pub(super) fn details(self, length: usize) -> [u64; 4] {
        let (flag, source, ticket) = match self.pull {
            None => (0, 0, 0),
            Some(Reach::Far(RemoteAddress { address, key })) => (FAR, address, key),
            Some(Reach::Near(Source::Private(address), ticket)) => (0, address as u64, ticket.to_bits()),
            Some(Reach::Near(Source::Mapped(address), ticket)) => (MAPPED, address.to_bits(), ticket.to_bits()),
            Some(Reach::Near(Source::Device(address), ticket)) => (DEVICE, address.to_bits(), ticket.to_bits()),
        };
        [length as u64, u64::from(self.send) | flag | (self.payload as u64) << PAYLOAD_SHIFT, source, ticket]
    }

    pub(super) fn from_details([_, send, source, ticket]: [u64; 4]) -> Self {
        let far = (send & FAR != 0).then_some(Reach::Far(RemoteAddress { address: source, key: ticket }));
        let source = match SharedAddress::from_bits(source) {
            Some(address) if send & MAPPED != 0 => Source::Mapped(address),
            Some(address) if send & DEVICE != 0 => Source::Device(address),
            _ => Source::Private(source as usize),
        };
        let payload = [Payload::FirstPiece, Payload::Head, Payload::LoneHead][(send >> PAYLOAD_SHIFT) as usize % 3];
        let pull = far.or_else(|| SharedAddress::from_bits(ticket).map(|ticket| Reach::Near(source, ticket)));
        Self { send: send as u32, pull, payload }
    }
}
