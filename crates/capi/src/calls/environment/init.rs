//! The world model: `MPI_Init` opens a session, from which the two predefined communicators come.

use crate::lifecycle;
use crate::objects::{install_world, remove_world};
use crate::prelude::*;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use tutti_world::ThreadLevel;

const LEVELS: [(Constant, ThreadLevel); 4] = [
    (MPI_THREAD_SINGLE, ThreadLevel::Single),
    (MPI_THREAD_FUNNELED, ThreadLevel::Funneled),
    (MPI_THREAD_SERIALIZED, ThreadLevel::Serialized),
    (MPI_THREAD_MULTIPLE, ThreadLevel::Multiple),
];

struct WorldModel {
    session: Session,
    main_thread: libc::pthread_t,
    is_finalized: AtomicBool,
}

static MODEL: OnceLock<WorldModel> = OnceLock::new();

/// The session that `MPI_Init` opened, if it was called.
pub(in crate::calls) fn world_session() -> Option<&'static Session> {
    MODEL.get().map(|model| &model.session)
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

pub(crate) fn init() -> Result<()> {
    start(ThreadLevel::Single)
}

pub(crate) fn init_thread(required: Choice, provided: Out<Constant>) -> Result<()> {
    start(required.select(&LEVELS)?)?;
    query_thread(provided)
}

fn start(level: ThreadLevel) -> Result<()> {
    ensure!(MODEL.get().is_none(), Other, "MPI was initialized before; ask MPI_Initialized first, or use sessions");
    let session = Session::new(level)?;
    let (world, alone) = session.predefined_communicators()?;
    crate::calls::dynamic::spawn::meet_parents(&world)?;
    // SAFETY: a process gets the predefined communicators only once.
    unsafe { install_world(world, alone) };
    lifecycle::open();
    MODEL.get_or_init(|| WorldModel { session, main_thread: this_thread(), is_finalized: AtomicBool::new(false) });
    Ok(())
}

pub(crate) fn finalize(call: &Call) -> Result<()> {
    let (Some(model), Some(alone), Some(world)) = (MODEL.get(), comm_self(), comm_world()) else {
        return Err(error!(Other, "no MPI_Init is left to undo; end a session with MPI_Session_finalize"));
    };
    // Libraries clean up in these callbacks, so all of MPI must still work.
    alone.delete_attributes(call.flavor())?;
    world.delete_attributes(call.flavor())?;
    model.session.finalize()?;
    model.is_finalized.store(true, Release);
    lifecycle::close();
    // SAFETY: the standard has every other call of the world model end before this one.
    unsafe { remove_world() };
    Ok(())
}

pub(crate) fn initialized(flag: Out<bool>) -> Result<()> {
    flag.set(MODEL.get().is_some());
    Ok(())
}

pub(crate) fn finalized(flag: Out<bool>) -> Result<()> {
    flag.set(MODEL.get().is_some_and(|model| model.is_finalized.load(Acquire)));
    Ok(())
}

pub(crate) fn query_thread(provided: Out<Constant>) -> Result<()> {
    // With sessions alone, the library as a whole serves any thread.
    let level = world_session().map_or(ThreadLevel::Multiple, Session::thread_level);
    provided.set(LEVELS[level as usize].0);
    Ok(())
}

pub(crate) fn is_thread_main(flag: Out<bool>) -> Result<()> {
    flag.set(MODEL.get().is_some_and(|model| model.main_thread == this_thread()));
    Ok(())
}

/// It ends the whole job, as the standard allows, so even an invalid communicator is no reason to go on.
pub(crate) fn abort(_comm: Lazy, code: i32) -> Result<()> {
    lifecycle::abort(code, &format!("MPI_Abort was called with error code {code}"))
}
