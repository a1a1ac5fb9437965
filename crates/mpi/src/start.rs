//! Joining the job, and leaving it.

use crate::Communicator;
use crate::window::see_windows_out;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use tutti_base::{Result, ensure};
use tutti_world::{Session, ThreadLevel};

struct Started {
    session: Session,
    world: Communicator,
    parent: Option<Communicator>,
    process: u32,
}

static STARTED: OnceLock<Result<Started>> = OnceLock::new();

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// Joins the job, and gives the communicator of all its ranks. Later calls give the same one. Any thread may use it.
///
/// There is nothing to finalize. A rank that exits with status 0 first sees its sends out. One that exits with any
/// other, as after a panic or an `Err` from `main`, ends the whole job, so that no rank waits for it.
///
/// # Errors
/// If the launcher or a `TUTTI_*` setting is wrong, or if the process has started MPI through `libmpi` too.
pub fn init() -> Result<&'static Communicator> {
    started().map(|started| &started.world)
}

/// Like [`init`], but it gives the communicator to the ranks that spawned this job, if any did.
pub fn parent() -> Result<Option<&'static Communicator>> {
    started().map(|started| started.parent.as_ref())
}

fn started() -> Result<&'static Started> {
    STARTED.get_or_init(start).as_ref().map_err(|error| error.clone().within("init"))
}

fn start() -> Result<Started> {
    let session = Session::new(ThreadLevel::Multiple)?;
    let (world, _) = session.predefined_communicators()?;
    let parent = world.connect_to_parents()?.map(Communicator::new);
    // SAFETY: the handler has the type that the C library calls, and ignores the argument.
    ensure!(unsafe { on_exit(leave, std::ptr::null_mut()) } == 0, NoMem, "there is no memory for an exit handler");
    Ok(Started { session, world: Communicator::new(world), parent, process: std::process::id() })
}

extern "C" fn leave(status: c_int, _: *mut c_void) {
    // A forked child inherits the handler, but is no rank.
    if let Some(Ok(Started { session, process, .. })) = STARTED.get()
        && status == 0
        && *process == std::process::id()
        && let Err(error) = see_windows_out(session.engine()).and_then(|()| session.finalize())
    {
        eprintln!("tutti: cannot leave the job: {error}");
    }
}
