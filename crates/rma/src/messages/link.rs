//! The origin's side: the requests to one target, and what they still need.

use super::{Direct, Head, INLINE, Verb, pieces, requests_context};
use crate::access::{Order, Place, Work, buffer_over, pack_into};
use crate::{LockKind, locked};
use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{Arc, Mutex};
use tutti_base::{Error, Result, error, memory};
use tutti_datatype::Buffer;
use tutti_engine::{Context, Engine, Envelope, Mode, Process, Request, until};

/// An origin with this many unfinished transfers to a target waits for half of them, which bounds its memory.
const MOST_TRANSFERS: usize = 8192;

pub(crate) struct Link {
    engine: &'static Engine,
    process: Process,
    /// What a request says about itself.
    request: Envelope,
    /// What a reply does, but for its tag.
    reply: Envelope,
    direct: Option<Direct>,
    queue: Mutex<Queue>,
}

/// No progress is made while this is locked, since progress looks at it.
#[derive(Default)]
struct Queue {
    transfers: VecDeque<Transfer>,
    /// How many came before those.
    retired: usize,
    last_tag: i32,
    /// Whether something was sent that no reply will vouch for.
    is_unconfirmed: bool,
    /// Whether the share of `MPI_Win_lock_all` that falls on this target has been asked for.
    has_deferred_lock: bool,
    /// How many transfers must end before that share is known to be granted, and before all direct ones have.
    lock_mark: usize,
    direct_mark: usize,
    /// For the next call that completes anything.
    failure: Option<Error>,
}

/// A send or a receive that the engine has not finished.
struct Transfer {
    request: Request,
    /// What it must receive.
    expected: usize,
    _memory: Vec<u8>,
    /// In place of a request, for a [direct](super::direct) one.
    has_ended: Option<Arc<AtomicBool>>,
}

impl Queue {
    fn next_tag(&mut self) -> i32 {
        self.last_tag = self.last_tag % i32::MAX + 1;
        self.last_tag
    }

    fn push(&mut self, request: Request, expected: usize, memory: Vec<u8>) {
        if request != Request::COMPLETE {
            self.transfers.push_back(Transfer { request, expected, _memory: memory, has_ended: None });
        }
    }

    fn started(&self) -> usize {
        self.retired + self.transfers.len()
    }
}

impl Link {
    /// From rank `origin` of the window in `context` to rank `target`, which is `process` and knows it by `number`.
    pub(crate) fn new(
        engine: &'static Engine,
        context: Context,
        (origin, target): (usize, usize),
        process: Process,
        number: i32,
        direct: Option<Direct>,
    ) -> Self {
        let request = Envelope { context: requests_context(context), source: origin as i32, tag: number };
        let reply = Envelope { context, source: target as i32, tag: 0 };
        Self { engine, process, request, reply, direct, queue: Mutex::default() }
    }

    /// Starts `work`, after asking for a shared lock if it `needs_lock` and has not done so.
    pub(crate) fn issue(&self, work: &Work, place: Place<'_>, needs_lock: bool) -> Result<()> {
        let mut queue = locked(&self.queue);
        if needs_lock && !std::mem::replace(&mut queue.has_deferred_lock, true) {
            self.command(&mut queue, Verb::Lock(LockKind::Shared), self.direct.is_some())?;
            queue.lock_mark = queue.started();
        }
        let direct = self.direct.as_ref().filter(|_| queue.retired >= queue.lock_mark);
        match direct.map_or(Ok(None), |direct| direct.start(work, place))? {
            None => self.request_access(&mut queue, work, place)?,
            has_ended => {
                queue.transfers.push_back(Transfer {
                    request: Request::COMPLETE,
                    expected: 0,
                    _memory: Vec::new(),
                    has_ended,
                });
                queue.direct_mark = queue.started();
            }
        }
        self.retire(&mut queue);
        let excess = (queue.transfers.len() > MOST_TRANSFERS).then(|| queue.started() - MOST_TRANSFERS / 2);
        drop(queue);
        excess.map_or(Ok(()), |mark| self.wait_for(mark))
    }

    fn request_access(&self, queue: &mut Queue, work: &Work, place: Place<'_>) -> Result<()> {
        let (layout, is_inline) = (place.describe_layout()?, work.input.len() <= INLINE);
        let order = Order::new(work, place.address, layout.len())?;
        let tag = queue.next_tag();
        let (head, inline) = (Head::new(Verb::Access, tag), if is_inline { work.input.len() } else { 0 });
        let described = size_of::<Head>() + size_of::<Order>() + layout.len();
        let mut message = memory::vector(described + inline, "a one-sided request")?;
        [bytemuck::bytes_of(&head), bytemuck::bytes_of(&order), &layout].iter().for_each(|part| message.extend(*part));
        message.resize(described + inline, 0);
        pack_into(&work.input, &mut message[described..]);
        self.send_request(queue, message)?;
        for range in pieces(work.action, place.bytes) {
            let Work { input, output, .. } = work.piece(&range);
            if !output.is_empty() {
                self.expect_reply(queue, tag, &output, Vec::new())?;
            }
            if !is_inline && !input.is_empty() {
                let envelope = Envelope { context: self.reply.context.internal(), source: self.request.source, tag };
                queue.push(self.engine.start_send(Mode::Standard, &input, self.process, envelope)?, 0, Vec::new());
            }
        }
        queue.is_unconfirmed |= work.output.is_empty();
        Ok(())
    }

    /// Waits for the direct transfers, which a request that ends an epoch would overtake.
    fn settle_direct(&self) {
        if self.direct.is_some() {
            let mark = locked(&self.queue).direct_mark;
            self.engine.wait_until(self.reply.context.lane(), || {
                let queue = &mut *locked(&self.queue);
                self.retire(queue);
                (queue.retired >= mark).then_some(())
            });
        }
    }

    fn send_request(&self, queue: &mut Queue, mut message: Vec<u8>) -> Result<()> {
        // SAFETY: the queue keeps the message until the send is over.
        let buffer = unsafe { buffer_over(&mut message) };
        queue.push(self.engine.start_send(Mode::Standard, &buffer, self.process, self.request)?, 0, message);
        Ok(())
    }

    fn expect_reply(&self, queue: &mut Queue, tag: i32, buffer: &Buffer, memory: Vec<u8>) -> Result<()> {
        queue.push(self.engine.start_receive(buffer, Envelope { tag, ..self.reply }.into())?, buffer.len(), memory);
        Ok(())
    }

    fn command(&self, queue: &mut Queue, verb: Verb, wants_reply: bool) -> Result<()> {
        let tag = if wants_reply { queue.next_tag() } else { 0 };
        self.send_request(queue, bytemuck::bytes_of(&Head::new(verb, tag)).to_vec())?;
        if wants_reply {
            let mut reply = vec![0];
            // SAFETY: the queue keeps the memory until the receive is over.
            self.expect_reply(queue, tag, &unsafe { buffer_over(&mut reply) }, reply)?;
            queue.is_unconfirmed = false;
        }
        Ok(())
    }

    /// Sends a request whose reply shows that it, and all before it, are done.
    pub(crate) fn ask(&self, verb: Verb) -> Result<()> {
        self.settle_direct();
        self.command(&mut locked(&self.queue), verb, true)
    }

    /// Asks for a reply that vouches for everything so far, unless one is due anyway.
    pub(crate) fn start_flush(&self) -> Result<()> {
        let queue = &mut *locked(&self.queue);
        if queue.is_unconfirmed { self.command(queue, Verb::Flush, true) } else { Ok(()) }
    }

    /// Ends an `MPI_Win_start` epoch. The target's wait covers all before it, so this need not.
    pub(crate) fn complete(&self) -> Result<()> {
        self.settle_direct();
        let queue = &mut *locked(&self.queue);
        queue.is_unconfirmed = false;
        self.command(queue, Verb::Complete, false)
    }

    /// As [`Link::start_flush`], and gives back the lock that [`Link::issue`] may have asked for.
    pub(crate) fn start_release(&self) -> Result<()> {
        let has_lock = std::mem::take(&mut locked(&self.queue).has_deferred_lock);
        if has_lock { self.ask(Verb::Unlock(LockKind::Shared)) } else { self.start_flush() }
    }

    /// Waits until the target has done everything so far.
    pub(crate) fn flush(&self) -> Result<()> {
        self.start_flush().and_then(|()| self.wait())
    }

    /// Waits until no buffer is in use, and every reply has come.
    pub(crate) fn wait(&self) -> Result<()> {
        let mark = locked(&self.queue).started();
        self.wait_for(mark)
    }

    /// [`Link::wait`] as a request.
    pub(crate) fn completion(self: &Arc<Self>) -> Result<Request> {
        let (link, mark) = (self.clone(), locked(&self.queue).started());
        self.engine.spawn(self.reply.context, until(move || link.has_passed(mark)))
    }

    fn wait_for(&self, mark: usize) -> Result<()> {
        self.engine.wait_until(self.reply.context.lane(), || self.has_passed(mark))
    }

    fn has_passed(&self, mark: usize) -> Option<Result<()>> {
        let queue = &mut *locked(&self.queue);
        self.retire(queue);
        (queue.retired >= mark).then(|| queue.failure.take().map_or(Ok(()), Err))
    }

    fn retire(&self, queue: &mut Queue) {
        while let Some(&Transfer { request, expected, ref has_ended, .. }) = queue.transfers.front()
            && has_ended.as_ref().is_none_or(|has_ended| has_ended.load(Acquire))
            && let Some(outcome) = self.engine.take(request)
        {
            let refusal = (outcome.status.bytes < expected).then(|| refusal(self.reply.source));
            queue.failure = queue.failure.take().or(outcome.error).or(refusal);
            queue.transfers.pop_front();
            queue.retired += 1;
        }
    }
}

#[cold]
fn refusal(rank: i32) -> Error {
    error!(
        RmaRange,
        "rank {rank} refused an earlier operation, whose target was not all attached; call MPI_Win_attach there first"
    )
}
