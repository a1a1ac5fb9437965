//! Generalised requests. One ends when it has been both completed and freed, in either order.

use super::engine;
use crate::kinds::GrequestCallbacks;
use crate::prelude::*;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use tutti_engine::Status;

const COMPLETE: u8 = 1;
const FREED: u8 = 2;

pub(super) fn is_complete(state: &AtomicU8) -> bool {
    state.load(Acquire) & COMPLETE != 0
}

pub(crate) fn grequest_start(
    query: GrequestQuery,
    free: GrequestFree,
    cancel: GrequestCancel,
    extra_state: usize,
    request: Out<Request>,
) -> Result<()> {
    let engine = engine()?;
    let promise = engine.promise(engine.world_context())?;
    let callbacks = GrequestCallbacks { query, free, cancel, extra_state };
    request.set_lasting(Purpose::Generalised(callbacks, AtomicU8::new(0)), None)?.set_active(Some(promise));
    Ok(())
}

pub(crate) fn grequest_complete(request: RequestHandle) -> Result<()> {
    let (
        RequestHandle::Lasting(lasting @ Lasting { purpose: Purpose::Generalised(callbacks, state), .. }),
        Some(promise),
    ) = (request, request.active())
    else {
        return Err(error!(Request, "request: it is not a generalised request; give one from MPI_Grequest_start"));
    };
    let before = state.fetch_or(COMPLETE, AcqRel);
    ensure!(before & COMPLETE == 0, Request, "request: it is complete already; complete it once");
    engine()?.resolve_promise(promise, Ok(Status::EMPTY));
    if before & FREED == 0 { Ok(()) } else { end(lasting, *callbacks) }
}

/// The user has no more use for a lasting request of any kind.
pub(super) fn release(lasting: &'static Lasting) -> Result<()> {
    match &lasting.purpose {
        Purpose::Generalised(callbacks, state) if state.fetch_or(FREED, AcqRel) & COMPLETE != 0 => {
            return end(lasting, *callbacks);
        }
        Purpose::Generalised(..) => {}
        _ => lasting.destroy(),
    }
    Ok(())
}

fn end(lasting: &'static Lasting, callbacks: GrequestCallbacks) -> Result<()> {
    lasting.destroy();
    callbacks.free()
}
