//! The lock behind `MPI_Win_lock`.
//!
//! A queue would be fair, but a reader queued behind a writer deadlocks if the reader that holds the lock waits for it.
//! So a newcomer only lets those who already wait go first for a while, which is enough that none starves.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::time::{Duration, Instant};

/// How a window is locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockKind {
    /// Beside any other shared locks.
    Shared,
    /// Alone.
    Exclusive,
}

// The word's fields, from the lowest: readers, a writer, waiters, and a count of grants that wraps.
const WRITER: u64 = 1 << 26;
const WAITER: u64 = 1 << 27;
const GRANT: u64 = 1 << 53;

/// Shorter than a waiter's first sleep, after which it thus defers no more.
const COURTESY: Duration = Duration::from_millis(2);

impl LockKind {
    fn holder(self) -> u64 {
        if self == Self::Shared { 1 } else { WRITER }
    }

    fn may_join(self, word: u64) -> bool {
        if self == Self::Shared { word & WRITER == 0 } else { word.is_multiple_of(WAITER) }
    }
}

fn has_waiters(word: u64) -> bool {
    word % GRANT >= WAITER
}

#[derive(Default)]
pub(crate) struct EpochLock(AtomicU64);

/// One attempt to get the lock, which must be kept up until it succeeds.
pub(crate) struct Claim<'a> {
    lock: &'a EpochLock,
    kind: LockKind,
    /// When it began to wait, and the word at that time.
    waiting: Option<(Instant, u64)>,
}

impl EpochLock {
    pub(crate) fn claim(&self, kind: LockKind) -> Claim<'_> {
        Claim { lock: self, kind, waiting: None }
    }

    /// Calls `wake` if anybody waits.
    pub(crate) fn release(&self, kind: LockKind, wake: impl FnOnce()) {
        if has_waiters(self.0.fetch_sub(kind.holder(), SeqCst)) {
            wake();
        }
    }
}

impl Claim<'_> {
    /// Takes the lock if it can. Calls `wake` if that ends others' reason to wait.
    pub(crate) fn try_take(&mut self, wake: impl FnOnce()) -> Option<()> {
        let own_waiter = if self.waiting.is_some() { WAITER } else { 0 };
        let granted = |word: u64| word.wrapping_add(GRANT) + self.kind.holder() - own_waiter;
        let step = |word| match self.kind.may_join(word) && !self.defers(word) {
            true => Some(granted(word)),
            false => self.waiting.is_none().then_some(word + WAITER),
        };
        let before = self.lock.0.try_update(Acquire, Relaxed, step).ok()?;
        if self.waiting.is_none() && step(before) != Some(granted(before)) {
            self.waiting = Some((Instant::now(), before));
            return None;
        }
        if self.kind == LockKind::Shared && has_waiters(granted(before)) {
            wake();
        }
        Some(())
    }

    fn defers(&self, word: u64) -> bool {
        self.waiting.map_or(has_waiters(word), |(since, first)| {
            has_waiters(first) && first / GRANT == word / GRANT && since.elapsed() < COURTESY
        })
    }
}

#[cfg(test)]
mod tests {
    use super::LockKind::*;
    use super::*;

    fn takes(claim: &mut Claim<'_>) -> bool {
        claim.try_take(|| ()).is_some()
    }

    #[test]
    fn readers_share_and_a_writer_is_alone() {
        let lock = EpochLock::default();
        assert!(takes(&mut lock.claim(Shared)) && takes(&mut lock.claim(Shared)));
        let (mut writer, mut reader, mut wakes) = (lock.claim(Exclusive), lock.claim(Shared), 0);
        for _ in 0..2 {
            assert!(!takes(&mut writer));
            lock.release(Shared, || wakes += 1);
        }
        assert!(!takes(&mut reader), "a newcomer lets the writer go first");
        assert!(takes(&mut writer) && !takes(&mut reader));
        lock.release(Exclusive, || wakes += 1);
        assert!(takes(&mut reader));
        lock.release(Shared, || wakes += 1);
        assert_eq!((wakes, lock.0.into_inner() % GRANT), (3, 0));
    }

    #[test]
    fn a_reader_passes_a_writer_that_cannot_get_in() {
        let lock = EpochLock::default();
        assert!(takes(&mut lock.claim(Shared)) && !takes(&mut lock.claim(Exclusive)));
        let mut reader = lock.claim(Shared);
        assert!(!takes(&mut reader));
        std::thread::sleep(COURTESY);
        assert!(takes(&mut reader));
    }
}
