//! Starting, cancelling and freeing.

use super::{engine, generalised};
use crate::prelude::*;

fn null_request() -> Error {
    error!(Request, "request: MPI_REQUEST_NULL is not allowed here; give a valid request")
}

#[inline(always)]
pub(crate) fn start(call: &Call, slot: RequestSlot) -> Result<()> {
    let request = slot.get()?;
    let started = match request {
        RequestHandle::Lasting(lasting) => lasting.start(),
        RequestHandle::Plain(_) => Err(error!(Request, "request: it is not persistent; give one from an _init call")),
        RequestHandle::Null => Err(null_request()),
    };
    if started.is_err() {
        request.blame(call);
    }
    started
}

#[inline]
pub(crate) fn startall(call: &Call, requests: Requests) -> Result<()> {
    requests.iter().try_for_each(
        #[inline(always)]
        |slot| start(call, slot),
    )
}

pub(crate) fn cancel(call: &Call, slot: RequestSlot) -> Result<()> {
    let request = slot.get()?;
    match (request, request.active()) {
        (RequestHandle::Lasting(Lasting { purpose: Purpose::Generalised(callbacks, state), .. }), _) => {
            callbacks.cancel(generalised::is_complete(state))
        }
        (_, Some(active)) => engine()?.cancel(active),
        (RequestHandle::Null, _) => Err(null_request()),
        _ => Err(error!(Request, "request: it is not active, so there is nothing to cancel")),
    }
    .inspect_err(|_| request.blame(call))
}

pub(crate) fn request_free(call: &Call, slot: RequestSlot) -> Result<()> {
    let request = slot.get()?;
    let lasting = match request {
        RequestHandle::Null => return Err(null_request()),
        RequestHandle::Plain(_) => None,
        RequestHandle::Lasting(lasting) => Some(lasting),
    };
    if let Some(active) = request.active() {
        if lasting.is_some_and(|lasting| {
            matches!(lasting.purpose, Purpose::PartitionedSend(_) | Purpose::PartitionedReceive(_))
        }) {
            request.blame(call);
            return Err(error!(Request, "request: the partitioned request is active; complete it before you free it"));
        }
        engine()?.abandon(active)?;
    }
    slot.clear();
    lasting.map_or(Ok(()), generalised::release)
}
