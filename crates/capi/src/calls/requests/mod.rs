//! Starting, completing, cancelling and freeing requests.

pub(crate) mod completion;
pub(crate) mod control;
pub(crate) mod generalised;

use crate::prelude::*;
use tutti_engine::Engine;

/// The engine, for a call that has no communicator to ask.
#[inline(always)]
pub(crate) fn engine() -> Result<&'static Engine> {
    Engine::get().ok_or_else(|| error!(Other, "MPI is not initialized; call MPI_Init or MPI_Session_init first"))
}
