//! Epochs: which ranks may be accessed, and when operations are complete.

mod active;
mod passive;

use crate::Window;
use crate::window::Peer;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize};
use tutti_base::{Error, Result, error};

/// What a program promises at a synchronisation, so far as it saves any work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Assertions {
    /// `MPI_MODE_NOCHECK`: no conflicting lock is held, or the matching posts have been made.
    pub no_check: bool,
    /// `MPI_MODE_NOSUCCEED`: no operation follows this fence.
    pub no_succeed: bool,
}

/// Why ranks may be accessed.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
enum Reason {
    None,
    Fence,
    Start,
    SharedLock,
    ExclusiveLock,
    /// A lock that was not really taken, as the program promised that none conflicts.
    UncheckedLock,
}

/// A [`Reason`], for one rank or for all.
#[derive(Default)]
pub(crate) struct Permit(AtomicU8);

impl Permit {
    #[inline(always)]
    fn is(&self, reason: Reason) -> bool {
        self.0.load(Relaxed) == reason as u8
    }

    #[inline(always)]
    fn is_lock(&self) -> bool {
        self.0.load(Relaxed) >= Reason::SharedLock as u8
    }

    fn set(&self, reason: Reason) {
        self.0.store(reason as u8, Relaxed);
    }
}

/// The epochs that this rank is in.
#[derive(Default)]
pub(crate) struct Epochs {
    all: Permit,
    /// How many ranks are locked one by one.
    locks: AtomicUsize,
    is_started: AtomicBool,
    /// The ranks that `MPI_Win_start` named.
    targets: Mutex<Vec<usize>>,
    is_posted: AtomicBool,
    /// How many ranks `MPI_Win_post` named.
    origins: AtomicUsize,
    /// The calls that could have made progress.
    calls: AtomicU32,
}

impl Epochs {
    /// Whether `peer` may be accessed.
    #[inline(always)]
    pub(crate) fn admit(&self, peer: &Peer) -> bool {
        !(self.all.is(Reason::None) && peer.permit.is(Reason::None))
    }

    /// `MPI_Win_lock_all` locks a rank on another machine only when it is first accessed.
    pub(crate) fn lock_is_deferred(&self, peer: &Peer) -> bool {
        peer.control.is_none() && self.all.is(Reason::SharedLock)
    }

    /// Refuses to start an access epoch within another. A fence gives way, since it may have been the last one.
    fn check_free(&self, allows_locks: bool) -> Result<()> {
        if self.all.is_lock() {
            Err(still_open("MPI_Win_lock_all", "MPI_Win_unlock_all"))
        } else if !allows_locks && self.locks.load(Relaxed) > 0 {
            Err(still_open("MPI_Win_lock", "MPI_Win_unlock"))
        } else if self.is_started.load(Relaxed) {
            Err(still_open("MPI_Win_start", "MPI_Win_complete"))
        } else {
            Ok(())
        }
    }

    fn check_unposted(&self) -> Result<()> {
        if self.is_posted.load(Relaxed) { Err(still_open("MPI_Win_post", "MPI_Win_wait")) } else { Ok(()) }
    }
}

#[cold]
fn still_open(opener: &str, closer: &str) -> Error {
    error!(RmaSync, "the window is still in an epoch of {opener}; call {closer} first")
}

#[cold]
fn not_open(opener: &str) -> Error {
    error!(RmaSync, "the window is in no epoch of {opener}; call that first")
}

impl Window {
    /// Refuses a window that is in any epoch but a fence's.
    pub fn check_no_epoch(&self) -> Result<()> {
        self.epochs.check_free(false).and_then(|()| self.epochs.check_unposted())
    }

    pub(crate) fn accessible(&self, rank: usize) -> Result<&Peer> {
        Some(self.peer(rank)?).filter(|peer| self.epochs.admit(peer)).ok_or_else(|| {
            error!(
                RmaSync,
                "no epoch gives access to rank {rank}; call MPI_Win_lock, MPI_Win_fence or MPI_Win_start first"
            )
        })
    }
}
