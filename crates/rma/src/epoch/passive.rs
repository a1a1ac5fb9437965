//! Epochs in which the target does nothing: locks, flushes and requests.

use super::{Assertions, Reason, not_open};
use crate::access::run_errand;
use crate::messages::{Link, Verb};
use crate::shared::Control;
use crate::{LockKind, Window};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use tutti_base::{Result, ensure};
use tutti_engine::Request;

/// Programs poll with calls that have nothing to wait for. One in this many makes progress, and offers the core.
const ATTENTION: u32 = 256;

impl Window {
    /// Waits for a lock on `rank`, which gives access to it until [`Window::unlock`].
    pub fn lock(&self, kind: LockKind, rank: usize, assertions: Assertions) -> Result<()> {
        let peer = self.peer(rank)?;
        self.epochs.check_free(true)?;
        ensure!(peer.permit.is(Reason::None), RmaSync, "rank {rank} is locked already; call MPI_Win_unlock first");
        match peer.control {
            _ if assertions.no_check => {}
            Some(control) => self.acquire(control, kind),
            None => self.link(rank).ask(Verb::Lock(kind)).and_then(|()| self.link(rank).wait())?,
        }
        peer.permit.set(match kind {
            _ if assertions.no_check => Reason::UncheckedLock,
            LockKind::Shared => Reason::SharedLock,
            LockKind::Exclusive => Reason::ExclusiveLock,
        });
        self.epochs.all.set(Reason::None);
        self.epochs.locks.fetch_add(1, Relaxed);
        Ok(())
    }

    /// Completes the operations on `rank`, and gives back its lock.
    pub fn unlock(&self, rank: usize) -> Result<()> {
        let peer = self.peer(rank)?;
        ensure!(peer.permit.is_lock(), RmaSync, "rank {rank} is not locked by MPI_Win_lock; call that first");
        let kind = if peer.permit.is(Reason::ExclusiveLock) { LockKind::Exclusive } else { LockKind::Shared };
        let is_held = !peer.permit.is(Reason::UncheckedLock);
        let result = match peer.control {
            None if is_held => self.link(rank).ask(Verb::Unlock(kind)).and_then(|()| self.link(rank).wait()),
            _ => peer.link.get().map_or(Ok(()), |link| link.flush()),
        };
        peer.permit.set(Reason::None);
        self.epochs.locks.fetch_sub(1, Relaxed);
        peer.control.filter(|_| is_held).inspect(|control| control.lock.release(kind, || self.wake_all()));
        self.sync();
        result
    }

    /// Takes a shared lock on every rank, until [`Window::unlock_all`].
    pub fn lock_all(&self, assertions: Assertions) -> Result<()> {
        self.epochs.check_free(false)?;
        if !assertions.no_check {
            self.controls().for_each(|control| self.acquire(control, LockKind::Shared));
        }
        self.epochs.all.set(if assertions.no_check { Reason::UncheckedLock } else { Reason::SharedLock });
        Ok(())
    }

    /// Completes all operations, and gives back the locks of [`Window::lock_all`].
    pub fn unlock_all(&self) -> Result<()> {
        if !self.epochs.all.is_lock() {
            return Err(not_open("MPI_Win_lock_all"));
        }
        let result = self.settle_links(Link::start_release);
        if self.epochs.all.is(Reason::SharedLock) {
            self.controls().for_each(|control| control.lock.release(LockKind::Shared, || self.wake_all()));
        }
        self.epochs.all.set(Reason::None);
        self.sync();
        result
    }

    /// Completes the operations so far on `rank`, in its memory too.
    #[inline(always)]
    pub fn flush(&self, rank: usize) -> Result<()> {
        self.check_locked()?;
        self.peer(rank)?.link.get().map_or(Ok(()), |link| link.flush())?;
        self.sync();
        Ok(())
    }

    /// [`Window::flush`] for every rank.
    pub fn flush_all(&self) -> Result<()> {
        self.check_locked()?;
        self.settle_links(Link::start_flush).map(|()| self.sync())
    }

    /// Completes the operations so far on `rank` as far as their buffers here are concerned.
    #[inline]
    pub fn flush_local(&self, rank: usize) -> Result<()> {
        self.check_locked()?;
        self.peer(rank)?.link.get().map_or(Ok(()), |link| link.wait()).map(|()| self.attend())
    }

    /// [`Window::flush_local`] for every rank.
    pub fn flush_local_all(&self) -> Result<()> {
        self.check_locked()?;
        self.settle_links(|_| Ok(())).map(|()| self.attend())
    }

    /// [`Window::flush_local`] as a request.
    pub fn local_completion(&self, rank: usize) -> Result<Request> {
        self.attend();
        self.peer(rank)?.link.get().map_or(Ok(Request::COMPLETE), Link::completion)
    }

    /// Orders this thread's loads and stores before it against those after it.
    #[inline(always)]
    pub fn sync(&self) {
        std::sync::atomic::fence(SeqCst);
        self.attend();
    }

    #[inline(always)]
    fn attend(&self) {
        // Threads that race here only lose a count.
        let calls = self.epochs.calls.load(Relaxed).wrapping_add(1);
        self.epochs.calls.store(calls, Relaxed);
        if self.is_served() || calls.is_multiple_of(ATTENTION) {
            self.make_progress(calls);
        }
    }

    #[inline(never)]
    fn make_progress(&self, calls: u32) {
        let (engine, lane) = (self.engine(), self.context().lane());
        run_errand(engine);
        if calls.is_multiple_of(ATTENTION) {
            _ = engine.try_once(lane, || None::<()>)
        } else {
            _ = engine.progress(lane)
        }
    }

    #[inline(always)]
    fn check_locked(&self) -> Result<()> {
        let is_locked = self.epochs.all.is_lock() || self.epochs.locks.load(Relaxed) > 0;
        if is_locked { Ok(()) } else { Err(not_open("MPI_Win_lock or MPI_Win_lock_all")) }
    }

    fn acquire(&self, control: &Control, kind: LockKind) {
        let mut claim = control.lock.claim(kind);
        self.engine().wait_until(self.context().lane(), || claim.try_take(|| self.wake_all()));
    }

    fn wake_all(&self) {
        self.engine().wake(self.comm.members());
    }

    /// Those of the ranks on this machine.
    pub(crate) fn controls(&self) -> impl Iterator<Item = &'static Control> + Clone {
        self.peers.iter().filter_map(|peer| peer.control)
    }
}
