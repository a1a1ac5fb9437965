//! Requests: names for operations under way, and what can be done with them.

use crate::lane::{ASSURED_SLOTS, Kind, Task};
use crate::matching::Key;
use crate::{Context, Engine, Status, poll_once, until};
use tutti_base::{Error, Result, error};
use tutti_datatype::Buffer;

/// An operation under way. It stays valid until its outcome is taken or it is abandoned; later use is an error.
///
/// From the lowest bit: its slot (22 bits), its lane (3), and how often the slot has been reused (3).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Request(u32);

const SLOT_BITS: u32 = 22;

impl Request {
    /// How many bits [`Request::to_bits`] uses.
    pub const BITS: u32 = SLOT_BITS + 6;
    /// An operation that was over by the time it had started. It takes no slot, and may be used many times.
    pub const COMPLETE: Self = Self((1 << SLOT_BITS) - 1);
    pub(crate) const MOST_SLOTS: u32 = Self::COMPLETE.0;

    pub(crate) fn new(lane: usize, slot: u32) -> Self {
        Self((lane as u32) << SLOT_BITS | slot)
    }

    #[inline(always)]
    pub(crate) fn slot(self) -> u32 {
        self.0 % (1 << SLOT_BITS)
    }

    /// The lane to wait on for it.
    #[inline(always)]
    pub fn lane(self) -> usize {
        (self.0 >> SLOT_BITS) as usize % Context::LANES
    }

    #[inline(always)]
    pub(crate) fn successor(self) -> Self {
        Self::from_bits(self.0 + ((Context::LANES as u32) << SLOT_BITS))
    }

    /// The request as a number.
    #[inline(always)]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The inverse of [`Request::to_bits`]. Any number is safe to use.
    #[inline(always)]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits % (1 << Self::BITS))
    }
}

/// How an operation ended. A truncated receive has both a status and an error.
#[derive(Debug)]
pub struct Outcome {
    /// What it received.
    pub status: Status,
    /// Where it ran, and so whose error it is.
    pub context: Context,
    /// Why it failed, if it did.
    pub error: Option<Error>,
}

impl Outcome {
    /// A success with that status.
    #[inline(always)]
    pub fn of(status: Status) -> Self {
        Self { status, context: Context::from_bits(0), error: None }
    }

    /// A failure to receive anything.
    #[inline(always)]
    pub fn failed(error: Error) -> Self {
        Self { error: Some(error), ..Self::of(Status::EMPTY) }
    }

    /// Taken apart and rebuilt, so that where a slow path joins a fast one, the fast one stays in registers.
    #[inline(always)]
    pub(crate) fn rebuilt(self) -> Self {
        let Self { status: Status { source, tag, bytes, cancelled }, context, error } = self;
        Self { status: Status { source, tag, bytes, cancelled }, context, error }
    }

    /// The status, unless it failed.
    #[inline(always)]
    pub fn result(self) -> Result<Status> {
        match self.error {
            None => Ok(self.status),
            Some(error) => Err(error),
        }
    }
}

#[cold]
fn unknown() -> Error {
    error!(Request, "the request is not a pending one; it may have been completed or freed already")
}

impl Engine {
    /// If the operation is over, its outcome, which ends the request. It makes no progress.
    #[inline(always)]
    pub fn take(&self, request: Request) -> Option<Outcome> {
        if request == Request::COMPLETE {
            return Some(Outcome::of(Status::EMPTY));
        }
        let slots = &mut self.enter(request.lane()).protocol.slots;
        match slots.find(request).map(|slot| slot.kind) {
            Some(Kind::Complete) => Some(slots.close(request.slot())),
            Some(_) => None,
            None => Some(Outcome::failed(unknown())),
        }
    }

    /// Like [`Engine::take`], but the request stays.
    pub fn peek(&self, request: Request) -> Option<Outcome> {
        if request == Request::COMPLETE {
            return self.take(request);
        }
        match self.enter(request.lane()).protocol.slots.find(request) {
            Some(slot) => (slot.kind == Kind::Complete).then(|| slot.outcome()),
            None => Some(Outcome::failed(unknown())),
        }
    }

    /// The label of the first of `requests` that [`Engine::take`] would give an outcome for. The iterator runs under
    /// a lane's lock.
    #[inline(always)]
    pub fn first_over<T>(&self, mut requests: impl Iterator<Item = (T, Request)>) -> Option<T> {
        let (mut label, mut request) = requests.next()?;
        loop {
            let lane = request.lane();
            let slots = &mut self.enter(lane).protocol.slots;
            while request.lane() == lane {
                if slots.find(request).is_none_or(|slot| slot.kind == Kind::Complete) {
                    return Some(label);
                }
                (label, request) = requests.next()?;
            }
        }
    }

    /// Like [`Engine::take`], but it makes progress first if it must.
    #[inline]
    pub fn test(&self, request: Request) -> Option<Outcome> {
        self.try_once(request.lane(), || self.take(request))
    }

    /// Waits for the outcome, which ends the request.
    #[inline(always)]
    pub fn wait(&self, request: Request) -> Outcome {
        self.wait_until(
            request.lane(),
            #[inline(always)]
            || self.take(request),
        )
    }

    /// The request's result, for a future that the engine polls.
    #[inline]
    pub fn completion(&self, request: Request) -> impl Future<Output = Result<Status>> + Send + Unpin {
        until(move || self.take(request).map(Outcome::result))
    }

    /// Lets the operation finish unobserved.
    pub fn abandon(&self, request: Request) -> Result<()> {
        if request != Request::COMPLETE {
            let slots = &mut self.enter(request.lane()).protocol.slots;
            slots.find(request).ok_or_else(unknown)?;
            slots.abandon(request.slot());
        }
        Ok(())
    }

    /// Withdraws a send or a receive that has not been matched. Its status says whether that worked.
    pub fn cancel(&self, request: Request) -> Result<()> {
        if request != Request::COMPLETE {
            let mut lane = self.enter(request.lane());
            lane.protocol.slots.find(request).ok_or_else(unknown)?;
            let asked = lane.protocol.cancel(request.slot());
            drop(lane);
            // Programs expect to know at once what became of a send to themselves.
            while asked == Some(self.me()) && self.peek(request).is_none() && self.progress(request.lane()) {}
        }
        self.wake_threads();
        Ok(())
    }

    /// A request that stays pending until [`Engine::resolve_promise`] is called.
    pub fn promise(&self, context: Context) -> Result<Request> {
        self.enter(context.lane()).protocol.slots.open(Kind::Other, Key(context.to_bits(), 0), Buffer::empty())
    }

    /// Completes a request from [`Engine::promise`]. Call it once, even if the request was abandoned.
    pub fn resolve_promise(&self, request: Request, result: Result<Status>) {
        self.enter(request.lane()).protocol.conclude(request.slot(), result);
        self.wake_threads();
    }

    /// A request that is complete, with this result.
    pub fn completed(&self, context: Context, result: Result<Status>) -> Result<Request> {
        if matches!(result, Ok(Status::EMPTY)) {
            return Ok(Request::COMPLETE);
        }
        if let Err(error) = tutti_base::memory::ensure_not_exhausted("more pending requests")
            && self.enter(context.lane()).protocol.slots.tasks.len() >= ASSURED_SLOTS as usize
        {
            return Err(error);
        }
        self.promise(context).inspect(|&request| self.resolve_promise(request, result))
    }

    /// Polls `future` now, and then whenever the engine makes progress, with no lock held. It needs no waker.
    pub fn spawn(
        &self,
        context: Context,
        future: impl Future<Output = Result<()>> + Send + 'static,
    ) -> Result<Request> {
        self.spawn_with_status(context, async { future.await.map(|()| Status::EMPTY) })
    }

    /// Like [`Engine::spawn`], for an operation that has a status.
    pub fn spawn_with_status(
        &self,
        context: Context,
        future: impl Future<Output = Result<Status>> + Send + 'static,
    ) -> Result<Request> {
        self.promise(context).inspect(|&request| self.keep_promise(request, future))
    }

    /// Gives a pending promise an error, beside the status that it will be resolved with.
    pub(crate) fn taint(&self, request: Request, error: Error) {
        self.enter(request.lane()).protocol.slots[request.slot()].error = Some(error);
    }

    /// Resolves a promise with the result of `future`.
    pub(crate) fn keep_promise(&self, request: Request, future: impl Future<Output = Result<Status>> + Send + 'static) {
        let mut task = Task { slot: request.slot(), future: Box::pin(future) };
        match poll_once(task.future.as_mut()) {
            Some(result) => self.resolve_promise(request, result),
            None => self.enter(request.lane()).protocol.slots.tasks.push(task),
        }
        self.wake_threads();
    }

    /// Runs `future` to its end on the caller's stack, making progress meanwhile.
    #[inline(always)]
    pub fn block_on<T>(&self, context: Context, future: impl Future<Output = T>) -> T {
        let mut future = std::pin::pin!(future);
        self.wait_within(context.lane(), Some(context), || poll_once(future.as_mut()))
    }
}
