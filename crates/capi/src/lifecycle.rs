//! Whether MPI may be used: between `MPI_Init` and `MPI_Finalize`, or while a session is open.

use std::io::{Write, stderr};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};
use tutti_base::{Error, Result, error};
use tutti_bootstrap::exit_status;
use tutti_engine::Engine;

/// The open sessions, counting that of `MPI_Init`, and [`OBSERVED`]. They share a word so that a hot call tests both
/// at once.
static OPEN: AtomicIsize = AtomicIsize::new(OBSERVED);
/// The sign bit, which stays set unless the first call finds that there are no observers.
const OBSERVED: isize = isize::MIN;
static EVER_OPENED: AtomicBool = AtomicBool::new(false);

/// Counts one more open session.
pub(crate) fn open() {
    OPEN.fetch_add(1, Relaxed);
    EVER_OPENED.store(true, Relaxed);
    Engine::name_contexts_with(crate::objects::name_context);
}

/// Undoes [`open`].
pub(crate) fn close() {
    OPEN.fetch_sub(1, Relaxed);
}

/// Refuses a call that comes too early or too late.
#[inline]
pub fn require_open() -> Result<()> {
    if OPEN.load(Relaxed) & !OBSERVED == 0 { Err(closed()) } else { Ok(()) }
}

/// Whether a hot call may take its short path.
#[inline(always)]
pub fn is_open_and_unobserved() -> bool {
    OPEN.load(Relaxed) > 0
}

#[inline(always)]
pub(crate) fn may_be_observed() -> bool {
    OPEN.load(Relaxed) < 0
}

pub(crate) fn rule_out_observers() {
    OPEN.fetch_and(!OBSERVED, Relaxed);
}

#[cold]
fn closed() -> Error {
    if EVER_OPENED.load(Relaxed) {
        error!(Other, "MPI is already finalized; make this call before MPI_Finalize or the last MPI_Session_finalize")
    } else {
        error!(Other, "MPI is not initialized; call MPI_Init or MPI_Session_init first")
    }
}

/// Prints `message` and ends the job with the status `code`.
pub(crate) fn abort(code: i32, message: &str) -> ! {
    let Some(engine) = Engine::get() else {
        // With no connection to the launcher yet, the status alone tells it.
        let _ = writeln!(stderr(), "tutti: {message}");
        std::process::exit(exit_status(code).into())
    };
    engine.client().abort(code, &format!("tutti: rank {}: {message}", engine.client().rank()))
}
