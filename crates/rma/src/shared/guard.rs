//! What makes updates of one rank's window atomic.
//!
//! There are two mechanisms, and only one is in force at a time. At first, updates of one aligned word are the
//! processor's own atomics, which never wait. The first update of any other shape waits for those under way, and from
//! then on every update takes a lock, under which long ones run at the speed of vectors.

use super::{Apart, spin_until};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

#[derive(Default)]
#[repr(C)]
pub(crate) struct Guard {
    is_taken: Apart<AtomicU32>,
    is_required: Apart<AtomicU32>,
}

/// The right to update. Its holder must not wait for anything.
pub(crate) struct Turn<'a>(&'a Guard);

impl Guard {
    /// Waits for a turn. `counters` are those that any rank may give [`Guard::around_atomic`] for this guard.
    #[inline]
    pub(crate) fn take<'a>(&self, counters: impl IntoIterator<Item = &'a AtomicU32>) -> Turn<'_> {
        if self.is_taken.swap(1, Acquire) != 0 {
            spin_until(|| self.is_taken.load(Relaxed) == 0 && self.is_taken.swap(1, Acquire) == 0);
        }
        if self.is_required.load(Relaxed) == 0 {
            self.require();
            counters.into_iter().for_each(|counter| spin_until(|| counter.load(SeqCst) == 0));
        }
        Turn(self)
    }

    /// Forbids further bypasses.
    pub(crate) fn require(&self) {
        self.is_required.store(1, SeqCst);
    }

    /// Runs `atomic`, in a turn if the guard is required.
    #[inline(always)]
    pub(crate) fn around_atomic<T>(&self, counter: &AtomicU32, atomic: impl Fn() -> T) -> T {
        self.bypass(counter, &atomic).unwrap_or_else(|| {
            let _turn = self.take([]);
            atomic()
        })
    }

    /// Runs `atomic`, unless the guard is required. `counter` is the caller's own, so that no line but the data's moves.
    #[inline(always)]
    fn bypass<T>(&self, counter: &AtomicU32, atomic: impl FnOnce() -> T) -> Option<T> {
        if self.is_required.load(Relaxed) != 0 {
            return None;
        }
        counter.fetch_add(1, SeqCst);
        let result = (self.is_required.load(SeqCst) == 0).then(atomic);
        counter.fetch_sub(1, Release);
        result
    }
}

impl Drop for Turn<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.is_taken.store(0, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_update_is_lost_as_the_mechanism_changes() {
        for _ in 0..100 {
            let (guard, counter, sum) = (Guard::default(), AtomicU32::new(0), AtomicU32::new(0));
            let add_in_two_steps = || {
                let _turn = guard.take([&counter]);
                sum.store(sum.load(Relaxed) + 1, Relaxed);
            };
            let add = || guard.bypass(&counter, || _ = sum.fetch_add(1, Relaxed)).unwrap_or_else(add_in_two_steps);
            std::thread::scope(|scope| {
                scope.spawn(|| (0..5000).for_each(|_| add()));
                spin_until(|| sum.load(Relaxed) > 0);
                (0..100).for_each(|_| add_in_two_steps());
            });
            assert_eq!(sum.into_inner(), 5100);
            assert_eq!(guard.bypass(&counter, || ()), None);
        }
    }
}
