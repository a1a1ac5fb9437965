//! Sends, receives and probes.

use crate::lane::State;
use crate::matching::Key;
use crate::protocol::{Message, Protocol, take_whole, whole_status};
use crate::{Engine, Envelope, Mode, Outcome, Pattern, Process, Request, Status};
use tutti_base::Result;
use tutti_datatype::Buffer;
use tutti_transport::Frame;

/// Copying more than this takes so long that the peer would have its line back before the answer is written.
pub(crate) const QUICK_ANSWER: usize = 1 << 10;
/// A guess at the length of a message that is probed for. Most are small serialised objects.
const LIKELY_PROBED: usize = 128;
/// Their sender takes some microseconds to make them, for which a matched probe goes on watching, between polls.
const FURTHER_WATCHES: u32 = 16;

impl Engine {
    /// Starts to send `buffer`. As much as the transport has room for leaves at once.
    #[inline(always)]
    pub fn start_send(&self, mode: Mode, buffer: &Buffer, to: Process, envelope: Envelope) -> Result<Request> {
        let key = Key::from(envelope);
        if mode == Mode::Standard && self.enter(envelope.context.lane()).protocol.try_send_whole(buffer, to, key) {
            return Ok(Request::COMPLETE);
        }
        self.start_long_send(mode, buffer.clone(), to, key)
    }

    #[inline(never)]
    fn start_long_send(&self, mode: Mode, buffer: Buffer, to: Process, key: Key) -> Result<Request> {
        let request = self.enter(key.context().lane()).protocol.start_send(mode, buffer, to, key);
        self.wake_threads();
        request
    }

    /// Waits for a send, at no cost if it left at once.
    #[inline(always)]
    pub fn finish_send(&self, request: Request) -> Result<()> {
        match request {
            Request::COMPLETE => Ok(()),
            request => self.wait_for_send(request),
        }
    }

    #[inline(never)]
    fn wait_for_send(&self, request: Request) -> Result<()> {
        self.wait(request).result().map(drop)
    }

    /// Starts to receive into `buffer`.
    #[inline(always)]
    pub fn start_receive(&self, buffer: &Buffer, pattern: Pattern) -> Result<Request> {
        self.enter(pattern.context.lane()).protocol.start_receive(buffer.clone(), pattern.into())
    }

    /// Receives into `buffer`. `from` is the process that the pattern names, if it names one.
    #[inline(always)]
    pub fn receive(&self, buffer: &Buffer, from: Option<Process>, pattern: Pattern) -> Outcome {
        if let Some(from) = from {
            let State { inbound, protocol, .. } = &mut *self.enter(pattern.context.lane());
            // With nothing else to match, the next frame can go straight into the buffer, with no request.
            if protocol.has_nothing_to_match() {
                let tries = self.watch_time(protocol);
                // An answer often follows. Its line can be on its way while this call returns and that one begins.
                let answer =
                    if buffer.len() <= QUICK_ANSWER { protocol.next_lines_to(from, buffer.len()) } else { None };
                let taken = inbound.take_next(
                    from.index(),
                    tries,
                    buffer.len(),
                    #[inline(always)]
                    |frame| {
                        if let Some([header, payload]) = answer {
                            header.prefetch_to_write();
                            payload.prefetch_to_write();
                        }
                        take_whole(frame, pattern.into(), buffer)
                    },
                );
                if let Some(status) = taken {
                    return Outcome::of(status);
                }
            }
        }
        self.receive_by_request(buffer.clone(), pattern.into()).rebuilt()
    }

    #[inline(never)]
    fn receive_by_request(&self, buffer: Buffer, pattern: Key) -> Outcome {
        if self.is_profiled() {
            return self.receive_profiled(buffer, pattern);
        }
        let started = {
            let State { inbound, protocol, .. } = &mut *self.enter(pattern.context().lane());
            let tries =
                if pattern.has_any_source() && protocol.has_nothing_to_match() { self.watch_time(protocol) } else { 0 };
            if let Some(status) = inbound.take_any(tries, |frame| take_whole(frame, pattern, &buffer)) {
                return Outcome::of(status);
            }
            match (!self.is_profiled()).then(|| protocol.claim_message(pattern)).flatten() {
                None => protocol.start_receive(buffer, pattern),
                Some(message) => match message.receive_at_once(&buffer) {
                    Some(status) => return Outcome::of(status),
                    None => protocol.receive_claimed(buffer, message),
                },
            }
        };
        started.map_or_else(Outcome::failed, |request| self.wait(request))
    }

    /// How long a call may watch the channels itself, and neglect all else.
    #[inline(always)]
    fn watch_time(&self, protocol: &Protocol) -> u32 {
        self.spins().min(protocol.spare_polls())
    }

    /// The status of the first message that `pattern` takes. Unless it is to `wait`, there may be none.
    pub fn probe(&self, pattern: Pattern, wait: bool) -> Option<Status> {
        let (lane, mut seen) = (pattern.context.lane(), None);
        // A message that is left in its channel can go straight into the buffer of the receive that follows.
        self.look_in_channels(lane, None, wait, |frame| {
            seen = whole_status(frame, pattern.into());
            None::<()>
        });
        seen.or_else(|| self.attempt(lane, wait, || self.find_message(pattern)))
    }

    /// Like [`Engine::probe`], but no other receive can have the message afterwards. `from` is as for a receive.
    #[inline]
    pub fn claim(&self, from: Option<Process>, pattern: Pattern, wait: bool) -> Option<Message> {
        let lane = pattern.context.lane();
        let accept = |frame: Frame<'_>| whole_status(frame, pattern.into()).map(|_| Message::of_whole(&frame));
        let watch = || self.look_in_channels(lane, from, wait, accept);
        let watch_again = |_| {
            self.progress(lane);
            self.claim_message(pattern).or_else(watch)
        };
        watch()
            .or_else(|| (0..FURTHER_WATCHES).take_while(|_| wait && self.has_core_to_itself()).find_map(watch_again))
            .or_else(|| self.attempt(lane, wait, || self.claim_message(pattern)))
    }

    /// Shows `accept` the next frame, if no receive or message is ahead of it. It is consumed if that gives `Some`.
    #[inline(always)]
    fn look_in_channels<T>(
        &self,
        lane: usize,
        from: Option<Process>,
        wait: bool,
        accept: impl FnMut(Frame<'_>) -> Option<T>,
    ) -> Option<T> {
        let State { inbound, protocol, .. } = &mut *self.enter(lane);
        if !protocol.has_nothing_to_match() {
            return None;
        }
        let tries = if wait { self.watch_time(protocol) } else { 1 };
        match from {
            Some(from) => inbound.take_next(from.index(), tries, LIKELY_PROBED, accept),
            None => inbound.take_any(tries, accept),
        }
    }

    /// The status of the first message that `pattern` takes, if progress has brought it here.
    pub fn find_message(&self, pattern: Pattern) -> Option<Status> {
        self.enter(pattern.context.lane()).protocol.find_message(pattern.into())
    }

    /// Like [`Engine::find_message`], but no other receive can have the message afterwards.
    pub fn claim_message(&self, pattern: Pattern) -> Option<Message> {
        self.enter(pattern.context.lane()).protocol.claim_message(pattern.into())
    }

    /// Starts to receive a claimed message.
    pub fn start_claimed_receive(&self, buffer: &Buffer, message: Message) -> Result<Request> {
        self.enter(message.context().lane()).protocol.receive_claimed(buffer.clone(), message)
    }
}
