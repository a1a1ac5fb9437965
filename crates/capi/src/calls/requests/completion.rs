//! Waiting, testing, and asking for statuses, on one request or on any, some or all of many.

use super::{engine, generalised};
use crate::kinds::GrequestCallbacks;
use crate::prelude::*;
use tutti_engine::{Engine, Outcome};

/// What a call does about requests that are pending, and about those that are complete.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    Wait,
    Test,
    /// As a test, but complete requests stay.
    Look,
}

/// One call's way with its requests.
#[derive(Clone, Copy)]
struct Completer<'a> {
    call: &'a Call,
    engine: &'static Engine,
    manner: Manner,
}

impl<'a> Completer<'a> {
    #[inline(always)]
    fn new(call: &'a Call, manner: Manner) -> Result<Self> {
        Ok(Self { call, engine: engine()?, manner })
    }

    #[inline(always)]
    fn outcome(self, active: Request) -> Option<Outcome> {
        if self.manner == Manner::Look { self.engine.peek(active) } else { self.engine.take(active) }
    }

    #[inline(always)]
    fn attempt<T>(self, lane: usize, attempt: impl FnMut() -> Option<T>) -> Option<T> {
        self.engine.attempt(lane, self.manner == Manner::Wait, attempt)
    }

    /// Reports an outcome, and unless this is a look, ends the request or makes it inactive.
    #[inline(always)]
    fn settle(
        self,
        request: RequestHandle,
        slot: Option<RequestSlot>,
        outcome: Outcome,
        status: StatusOut,
    ) -> Result<()> {
        let slot = slot.filter(|_| self.manner != Manner::Look);
        match request {
            RequestHandle::Lasting(lasting @ Lasting { purpose: Purpose::Generalised(callbacks, _), .. }) => {
                self.settle_generalised(lasting, callbacks, slot, status)
            }
            RequestHandle::Lasting(lasting) => {
                slot.inspect(|_| lasting.set_active(None));
                let reported = status.report(outcome);
                if reported.is_err() {
                    request.blame(self.call);
                }
                reported
            }
            _ => {
                slot.inspect(|slot| slot.clear());
                let context = outcome.context;
                status.report(outcome).inspect_err(|_| self.call.blame_context(context))
            }
        }
    }

    #[inline(never)]
    fn settle_generalised(
        self,
        lasting: &'static Lasting,
        callbacks: &GrequestCallbacks,
        slot: Option<RequestSlot>,
        status: StatusOut,
    ) -> Result<()> {
        let queried = callbacks.query(status, self.call.flavor());
        queried.and(slot.inspect(|slot| slot.clear()).map_or(Ok(()), |_| generalised::release(lasting)))
    }

    /// Completes one request. One that is over already takes a path with no call in it.
    #[inline(always)]
    fn one(self, slot: RequestSlot, status: StatusOut, flag: Option<&Out<bool>>) -> Result<()> {
        let request = slot.get()?;
        if let RequestHandle::Plain(active) = request
            && let Some(outcome) = self.outcome(active)
        {
            flag.inspect(|flag| flag.set(true));
            return self.settle(RequestHandle::Plain(active), Some(slot), outcome, status);
        }
        if let RequestHandle::Lasting(lasting) = request
            && let Some(outcome) = lasting.active().and_then(|active| self.outcome(active))
        {
            flag.inspect(|flag| flag.set(true));
            return self.settle(RequestHandle::Lasting(lasting), Some(slot), outcome, status);
        }
        self.one_pending(request, Some(slot), status, flag)
    }

    #[inline(never)]
    fn one_pending(
        self,
        request: RequestHandle,
        slot: Option<RequestSlot>,
        status: StatusOut,
        flag: Option<&Out<bool>>,
    ) -> Result<()> {
        let Some(active) = request.active() else {
            status.set_empty();
            flag.inspect(|flag| flag.set(true));
            return Ok(());
        };
        let settled = self.attempt(
            active.lane(),
            #[inline(always)]
            || Some(self.settle(request, slot, self.outcome(active)?, status)),
        );
        flag.inspect(|flag| flag.set(settled.is_some()));
        settled.unwrap_or(Ok(()))
    }

    /// The first complete request from `start` on, with its index.
    #[inline(never)]
    fn next_complete(self, requests: Requests, start: usize) -> Option<(usize, RequestHandle, Outcome)> {
        let index = self.engine.first_over(requests.active_from(start))?;
        let request = requests.slot(index).get().ok()?;
        Some((index, request, self.outcome(request.active()?)?))
    }

    fn any(
        self,
        requests: Requests,
        index: &Out<Option<usize>>,
        flag: Option<&Out<bool>>,
        status: StatusOut,
    ) -> Result<()> {
        let first = requests.first_active()?;
        let found =
            first.and_then(|(start, active)| self.attempt(active.lane(), || self.next_complete(requests, start)));
        index.set(found.as_ref().map(|found| found.0));
        flag.inspect(|flag| flag.set(found.is_some() || first.is_none()));
        if first.is_none() {
            status.set_empty();
        }
        found.map_or(Ok(()), |(index, request, outcome)| {
            self.settle(request, Some(requests.slot(index)), outcome, status)
        })
    }

    fn some(
        self,
        requests: Requests,
        count: &Out<Option<usize>>,
        indices: &mut [i32],
        statuses: Statuses,
    ) -> Result<()> {
        let Some((mut start, lane)) = requests.first_active()?.map(|(start, active)| (start, active.lane())) else {
            count.set(None);
            return Ok(());
        };
        // A request that was complete already must not keep the others from progressing.
        self.engine.progress(lane);
        let (mut done, mut failures) = (0, Failures { statuses, first: None });
        self.attempt(lane, || {
            while let Some((index, request, outcome)) = self.next_complete(requests, start) {
                indices[done] = index as i32;
                failures.record(
                    done,
                    index,
                    self.settle(request, Some(requests.slot(index)), outcome, statuses.get(done)),
                );
                (done, start) = (done + 1, index + 1);
            }
            (done > 0).then_some(())
        });
        count.set(Some(done));
        failures.result()
    }

    /// Completes all, waiting if it must.
    #[inline(always)]
    fn all(self, requests: Requests, statuses: Statuses) -> Result<()> {
        let mut failures = Failures { statuses, first: None };
        let waiter = if self.manner == Manner::Look { self } else { Self { manner: Manner::Wait, ..self } };
        for (index, slot) in requests.iter().enumerate() {
            failures.record(index, index, waiter.one(slot, statuses.get(index), None));
        }
        failures.result()
    }

    /// Completes all or none.
    fn all_or_none(self, requests: Requests, flag: &Out<bool>, statuses: Statuses) -> Result<()> {
        let is_pending = |slot: RequestSlot| {
            slot.get().ok().and_then(RequestHandle::active).is_some_and(|active| self.engine.peek(active).is_none())
        };
        let mut pending = requests.iter().peekable();
        let all_complete = || {
            while pending.next_if(|&slot| !is_pending(slot)).is_some() {}
            pending.peek().is_none().then_some(())
        };
        let lane = requests.first_active()?.map_or(0, |(_, active)| active.lane());
        let are_complete = self.attempt(lane, all_complete).is_some();
        flag.set(are_complete);
        if are_complete { self.all(requests, statuses) } else { Ok(()) }
    }
}

/// Sets the statuses' error fields only if one of them has an error, as the standard asks.
struct Failures {
    statuses: Statuses,
    first: Option<(usize, Error)>,
}

impl Failures {
    /// `position` is among the statuses, which come in order, and `index` among the requests.
    #[inline(always)]
    fn record(&mut self, position: usize, index: usize, result: Result<()>) {
        if result.is_err() || self.first.is_some() {
            self.write(position, index, result.err());
        }
    }

    #[cold]
    fn write(&mut self, position: usize, index: usize, error: Option<Error>) {
        self.statuses.get(position).set_error(error.as_ref());
        if self.first.is_none() {
            (0..position).for_each(|earlier| self.statuses.get(earlier).set_error(None));
            self.first = error.map(|error| (index, error));
        }
    }

    #[inline(always)]
    fn result(self) -> Result<()> {
        self.first.map_or(Ok(()), |(index, error)| Err(error!(InStatus, "request {index} failed: {error}")))
    }
}

#[inline(always)]
pub(crate) fn wait(call: &Call, slot: RequestSlot, status: StatusOut) -> Result<()> {
    Completer::new(call, Manner::Wait)?.one(slot, status, None)
}

#[inline(always)]
pub(crate) fn test(call: &Call, slot: RequestSlot, flag: Out<bool>, status: StatusOut) -> Result<()> {
    Completer::new(call, Manner::Test)?.one(slot, status, Some(&flag))
}

pub(crate) fn request_get_status(
    call: &Call,
    request: RequestHandle,
    flag: Out<bool>,
    status: StatusOut,
) -> Result<()> {
    Completer::new(call, Manner::Look)?.one_pending(request, None, status, Some(&flag))
}

#[inline(always)]
pub(crate) fn waitall(call: &Call, requests: Requests, statuses: Statuses) -> Result<()> {
    Completer::new(call, Manner::Wait)?.all(requests, statuses)
}

pub(crate) fn testall(call: &Call, requests: Requests, flag: Out<bool>, statuses: Statuses) -> Result<()> {
    Completer::new(call, Manner::Test)?.all_or_none(requests, &flag, statuses)
}

pub(crate) fn request_get_status_all(
    call: &Call,
    requests: Requests,
    flag: Out<bool>,
    statuses: Statuses,
) -> Result<()> {
    Completer::new(call, Manner::Look)?.all_or_none(requests, &flag, statuses)
}

type Index = Out<Option<usize>>;

pub(crate) fn waitany(call: &Call, requests: Requests, index: Index, status: StatusOut) -> Result<()> {
    Completer::new(call, Manner::Wait)?.any(requests, &index, None, status)
}

pub(crate) fn testany(call: &Call, requests: Requests, index: Index, flag: Out<bool>, status: StatusOut) -> Result<()> {
    Completer::new(call, Manner::Test)?.any(requests, &index, Some(&flag), status)
}

pub(crate) fn request_get_status_any(
    call: &Call,
    requests: Requests,
    index: Index,
    flag: Out<bool>,
    status: StatusOut,
) -> Result<()> {
    Completer::new(call, Manner::Look)?.any(requests, &index, Some(&flag), status)
}

pub(crate) fn waitsome(
    call: &Call,
    requests: Requests,
    count: Index,
    indices: &mut [i32],
    statuses: Statuses,
) -> Result<()> {
    Completer::new(call, Manner::Wait)?.some(requests, &count, indices, statuses)
}

pub(crate) fn testsome(
    call: &Call,
    requests: Requests,
    count: Index,
    indices: &mut [i32],
    statuses: Statuses,
) -> Result<()> {
    Completer::new(call, Manner::Test)?.some(requests, &count, indices, statuses)
}

pub(crate) fn request_get_status_some(
    call: &Call,
    requests: Requests,
    count: Index,
    indices: &mut [i32],
    statuses: Statuses,
) -> Result<()> {
    Completer::new(call, Manner::Look)?.some(requests, &count, indices, statuses)
}
