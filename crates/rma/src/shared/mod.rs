//! What each rank of a window keeps in shared memory, so that its neighbours need no help from it.

mod guard;
mod lock;
mod regions;

pub(crate) use guard::Guard;
pub(crate) use lock::EpochLock;
pub use lock::LockKind;
pub(crate) use regions::{Attachments, Directory};

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, AtomicU64};
use tutti_base::Result;
use tutti_engine::{Engine, Process, SharedAddress};

/// A value with two cache lines to itself, since processors fetch lines in pairs.
#[derive(Default)]
#[repr(C, align(128))]
pub(crate) struct Apart<T>(T);

impl<T> Deref for Apart<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// One rank's state in one window. It starts as all zeros.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Control {
    pub lock: Apart<EpochLock>,
    /// The calls of `MPI_Win_complete` that have named this rank, and that it has not yet waited for.
    pub completions: Apart<AtomicU64>,
    pub guard: Guard,
    /// This rank's threads that are updating any rank's memory without its guard.
    pub unguarded: Apart<AtomicU32>,
    pub directory: Apart<Directory>,
}

/// A type that may lie in memory that other processes change.
///
/// # Safety
/// Any bytes must be a value, and all of them must lie in atomics or cells.
pub(crate) unsafe trait Shareable: Sized {
    /// The one at `address` in the heap of `owner`.
    fn at(engine: &'static Engine, owner: Process, address: SharedAddress) -> Result<&'static Self> {
        Ok(&Self::array_at(engine, owner, address, 1)?[0])
    }

    /// `count` in a row.
    fn array_at(
        engine: &'static Engine,
        owner: Process,
        address: SharedAddress,
        count: usize,
    ) -> Result<&'static [Self]> {
        let start = engine.resolve(owner, address, count.saturating_mul(size_of::<Self>()))?.cast::<Self>();
        assert!(start.is_aligned());
        // SAFETY: resolved memory stays mapped, and the implementer vouches for whatever it holds.
        Ok(unsafe { std::slice::from_raw_parts(start, count) })
    }
}

// SAFETY: it is made of atomic integers.
unsafe impl Shareable for Control {}

/// Waits for something that another thread is doing now, and needs nothing from this one for.
#[inline]
pub(crate) fn spin_until(mut condition: impl FnMut() -> bool) {
    let mut tries = 0_u32;
    while !condition() {
        // The other thread may have lost its core to this very one.
        if tries < 256 {
            std::hint::spin_loop()
        } else {
            std::thread::yield_now()
        }
        tries = tries.saturating_add(1);
    }
}
