//! Messages with a head, and receives whose buffer is chosen after the match.
//!
//! A headed message is an offer whose payload is the head in place of the first piece. Its body then moves like that
//! of any offer. A deferred receive is posted like any other; its match starts a future, which completes its request.

use super::wire::Offer;
use super::{Message, Phase, Protocol, Transfer};
use crate::lane::{Kind, Slot, Task, TaskFuture};
use crate::matching::Key;
use crate::{Process, Request, Status};
use smallvec::{SmallVec, smallvec};
use tutti_base::{Result, error};
use tutti_datatype::Buffer;

/// What an offer's payload is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Payload {
    FirstPiece,
    Head,
    /// A head with nothing behind it. Its send is already complete, and wants no answer.
    LoneHead,
}

/// What a send has before its body.
pub(crate) struct Head {
    /// At most what one frame takes.
    pub bytes: Buffer,
    /// The length that probes and the receiver are told. Where the body is shorter, the receiver must take none of it.
    pub length: usize,
    /// Whether the send may complete before it is matched. Its body must be empty.
    pub is_alone: bool,
}

impl Head {
    /// A receiver that is short of memory holds up its senders, as with other messages.
    pub(super) fn payload(&self, is_congested: bool) -> Payload {
        if self.is_alone && !is_congested { Payload::LoneHead } else { Payload::Head }
    }
}

/// What becomes of a deferred receive.
pub(crate) struct Sequel {
    /// Makes the future, from the message or from none if the receive was cancelled. It runs no code of the user's.
    make: Box<dyn FnOnce(Option<Message>) -> TaskFuture + Send>,
    message: Option<Message>,
}

impl Sequel {
    pub(crate) fn new(make: impl FnOnce(Option<Message>) -> TaskFuture + Send + 'static) -> Box<Self> {
        Box::new(Self { make: Box::new(make), message: None })
    }

    /// The task for a slot whose receive has ended with `status`.
    pub(crate) fn into_task(self, slot: u32, key: Key, status: Status) -> Task {
        let message = (!status.cancelled).then(|| self.message.unwrap_or_else(|| Message::zeroed(key, 0)));
        Task { slot, future: (self.make)(message) }
    }
}

impl Message {
    /// Only an offer's sender is ever asked for.
    fn zeroed(key: Key, length: usize) -> Self {
        Self { key, from: Process::from_index(0), length, payload: smallvec![0; length], offer: None }
    }

    /// Its head and its sender, if it has a head.
    pub(crate) fn head(&self) -> Option<(&[u8], Process)> {
        self.offer.filter(|offer| offer.payload != Payload::FirstPiece).map(|_| (&*self.payload, self.from))
    }

    /// All of its bytes, unless they wait for an answer.
    pub(crate) fn whole(&self) -> Option<&[u8]> {
        self.offer.is_none().then_some(&*self.payload)
    }

    /// The ordinary message of which this one, or its body, has `length` bytes for the receiver.
    pub(crate) fn into_body(self, length: usize) -> Self {
        match self.offer {
            Some(Offer { payload: Payload::LoneHead, .. }) => Self::zeroed(self.key, 0),
            Some(offer @ Offer { payload: Payload::Head, .. }) => {
                let offer = Some(Offer { payload: Payload::FirstPiece, ..offer });
                Self { length, payload: SmallVec::new(), offer, ..self }
            }
            _ => self,
        }
    }
}

impl Slot {
    /// If this is a deferred receive, gives it room for a message that does not wait for an answer.
    #[cold]
    pub(super) fn make_room(&mut self, length: usize) -> bool {
        let Some(sequel) = &mut self.sequel else { return false };
        let payload = &mut sequel.message.insert(Message::zeroed(self.key, length)).payload;
        // SAFETY: the message stays in its box until the receive is complete, which also empties this buffer.
        self.buffer = unsafe { Buffer::from_raw(payload.as_mut_ptr(), length) };
        true
    }
}

impl Protocol {
    pub(crate) fn start_headed_send(&mut self, head: Head, body: Buffer, to: Process, key: Key) -> Result<Request> {
        let transfer = Transfer { phase: Phase::QueuedSynchronous, head: Some(Box::new(head)), ..Transfer::default() };
        self.queue_send(transfer, body, to, key)
    }

    /// Takes `sequel` only if it succeeds, so that it is not dropped under the lock.
    pub(crate) fn start_deferred_receive(&mut self, pattern: Key, sequel: &mut Option<Box<Sequel>>) -> Result<Request> {
        let request = self.slots.open(Kind::Receive, pattern, Buffer::empty())?;
        self.slots[request.slot()].sequel = sequel.take();
        match self.claim_message(pattern) {
            Some(message) => self.divert(request.slot(), message),
            None => self.posted.push(pattern, request.slot()),
        }
        Ok(request)
    }

    /// Deals with a match in which the receive is deferred or the message has a head.
    #[cold]
    pub(super) fn divert(&mut self, receive: u32, message: Message) {
        let (slot, Status { source, tag, .. }) = (&mut self.slots[receive], message.status());
        if let Some(sequel) = &mut slot.sequel {
            sequel.message = Some(message);
            return self.slots.complete(receive, Status::EMPTY);
        }
        slot.error = Some(error!(
            Type,
            "the message from rank {source} with tag {tag} is an object, sent through a data interface; \
             receive it as an object"
        ));
        self.fill_from(receive, &message.into_body(0));
    }
}
