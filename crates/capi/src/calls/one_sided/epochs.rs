//! Synchronisation. For `MPI_PROC_NULL` there is nothing to do.

use crate::prelude::*;
use tutti_rma::{Assertions, LockKind};

fn assertions(call: &Call, modes: Choice) -> Result<Assertions> {
    let known = [MPI_MODE_NOCHECK, MPI_MODE_NOSTORE, MPI_MODE_NOPUT, MPI_MODE_NOPRECEDE, MPI_MODE_NOSUCCEED];
    let unknown = known.iter().fold(modes.raw(), |left, mode| left & !mode.int(call.flavor()));
    ensure!(
        unknown == 0,
        Assert,
        "assert: the bits {unknown:#x} mean nothing; give 0 or a sum of MPI_MODE_NO… constants"
    );
    Ok(Assertions { no_check: modes.has(MPI_MODE_NOCHECK), no_succeed: modes.has(MPI_MODE_NOSUCCEED) })
}

pub(crate) fn win_fence(call: &Call, modes: Choice, win: &Win) -> Result<()> {
    win.fence(assertions(call, modes)?)
}

pub(crate) fn win_post(call: &Call, group: &Group, modes: Choice, win: &Win) -> Result<()> {
    win.post(group, assertions(call, modes)?)
}

pub(crate) fn win_start(call: &Call, group: &Group, modes: Choice, win: &Win) -> Result<()> {
    win.start(group, assertions(call, modes)?)
}

pub(crate) fn win_complete(win: &Win) -> Result<()> {
    win.complete()
}

pub(crate) fn win_wait(win: &Win) -> Result<()> {
    win.wait()
}

pub(crate) fn win_test(win: &Win, is_over: Out<bool>) -> Result<()> {
    win.test().map(|over| is_over.set(over))
}

pub(crate) fn win_lock(call: &Call, kind: Choice, rank: Option<usize>, modes: Choice, win: &Win) -> Result<()> {
    let (raw, assertions) = (kind.raw(), assertions(call, modes)?);
    let kind = kind
        .select(&[(MPI_LOCK_SHARED, LockKind::Shared), (MPI_LOCK_EXCLUSIVE, LockKind::Exclusive)])
        .map_err(|_| error!(Locktype, "lock_type: {raw} is not allowed; give MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE"))?;
    rank.map_or(Ok(()), |rank| win.lock(kind, rank, assertions))
}

pub(crate) fn win_unlock(rank: Option<usize>, win: &Win) -> Result<()> {
    rank.map_or(Ok(()), |rank| win.unlock(rank))
}

pub(crate) fn win_lock_all(call: &Call, modes: Choice, win: &Win) -> Result<()> {
    win.lock_all(assertions(call, modes)?)
}

pub(crate) fn win_unlock_all(win: &Win) -> Result<()> {
    win.unlock_all()
}

#[inline]
pub(crate) fn win_flush(rank: Option<usize>, win: &Win) -> Result<()> {
    rank.map_or(Ok(()), |rank| win.flush(rank))
}

pub(crate) fn win_flush_all(win: &Win) -> Result<()> {
    win.flush_all()
}

#[inline]
pub(crate) fn win_flush_local(rank: Option<usize>, win: &Win) -> Result<()> {
    rank.map_or(Ok(()), |rank| win.flush_local(rank))
}

pub(crate) fn win_flush_local_all(win: &Win) -> Result<()> {
    win.flush_local_all()
}

pub(crate) fn win_sync(win: &Win) -> Result<()> {
    win.sync();
    Ok(())
}
