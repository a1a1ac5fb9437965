//! A lock that costs its favourite thread two plain stores, so that there is no need for a mode without locking.
//!
//! Another thread ends the favour with a heavy fence, after which all use an ordinary spin lock. A thread that takes
//! that lock many times in a row becomes the favourite.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use tutti_transport::fence;

/// How many threads can ever be the favourite. It divides the alignment of a thread's token.
const SEATS: usize = 16;
/// Long enough that ending a favour costs each turn about a nanosecond.
const STREAK: u32 = 2048;

pub(crate) struct BiasedLock<T> {
    /// The favourite's token plus its seat, or 0.
    favourite: AtomicUsize,
    /// A seat is its thread's for good: a former favourite may still be about to store here.
    inside: [AtomicBool; SEATS],
    taken: AtomicBool,
    history: UnsafeCell<History>,
    value: UnsafeCell<T>,
}

/// Guarded by `taken`.
#[derive(Default)]
struct History {
    seated: [usize; SEATS],
    last: usize,
    /// The turns that `last` still needs.
    turns_left: u32,
}

// SAFETY: a guard gives one thread at a time the value, and `taken` does so for the history.
unsafe impl<T: Send> Sync for BiasedLock<T> {}

/// A number that no other living thread has: the address of its control block.
#[inline(always)]
fn thread_token() -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the ABI keeps the control block's own address in its first word.
    unsafe {
        let token;
        std::arch::asm!("mov {}, fs:0", out(reg) token, options(nostack, readonly, pure, preserves_flags));
        token
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: it has no precondition.
    unsafe {
        libc::pthread_self() as usize
    }
}

/// The holder may have lost its core to this very thread.
fn spin_until(mut condition: impl FnMut() -> bool) {
    let mut tries = 0;
    while !condition() {
        tries += 1;
        if tries < 64 { std::hint::spin_loop() } else { std::thread::yield_now() }
    }
}

impl<T> BiasedLock<T> {
    pub(crate) fn new(value: T) -> Self {
        let (favourite, inside, taken, history) = Default::default();
        Self { favourite, inside, taken, history, value: UnsafeCell::new(value) }
    }

    #[inline(always)]
    pub(crate) fn favours_caller(&self) -> bool {
        self.favourite.load(Relaxed) ^ thread_token() < SEATS
    }

    /// The caller must not hold the lock already, so no code of the user's may run under it.
    #[inline(always)]
    pub(crate) fn lock(&self) -> Guard<'_, T> {
        let favourite = self.favourite.load(Relaxed);
        let held = match self.inside.get(favourite ^ thread_token()) {
            Some(inside) => {
                debug_assert!(!inside.load(Relaxed), "a lane was entered twice");
                inside.store(true, Relaxed);
                fence::light();
                if self.favourite.load(Acquire) == favourite { inside } else { self.lock_slowly(Some(inside)) }
            }
            None => self.lock_slowly(None),
        };
        Guard { lock: self, held, on_one_thread: PhantomData }
    }

    /// Gives the flag whose clearing unlocks.
    #[cold]
    fn lock_slowly(&self, lost_seat: Option<&AtomicBool>) -> &AtomicBool {
        lost_seat.inspect(|inside| inside.store(false, Release));
        spin_until(|| !self.taken.load(Relaxed) && !self.taken.swap(true, Acquire));
        let favourite = self.favourite.load(Relaxed);
        if favourite != 0 {
            self.favourite.store(0, Relaxed);
            assert!(fence::heavy_in_process(), "the kernel refused a membarrier call that it had allowed");
            spin_until(|| !self.inside[favourite % SEATS].load(Acquire));
        }
        // SAFETY: this thread holds `taken`.
        let Some(seat) = unsafe { &mut *self.history.get() }.count_turn(thread_token()) else { return &self.taken };
        self.inside[seat].store(true, Relaxed);
        self.favourite.store(thread_token() + seat, Relaxed);
        self.taken.store(false, Release);
        &self.inside[seat]
    }
}

impl History {
    /// The thread's seat, if it has earned the favour. The first thread of all earns it at once.
    fn count_turn(&mut self, thread: usize) -> Option<usize> {
        let last = std::mem::replace(&mut self.last, thread);
        self.turns_left = if last == thread || last == 0 { self.turns_left } else { STREAK };
        if self.turns_left > 0 {
            self.turns_left -= 1;
            return None;
        }
        self.turns_left = STREAK;
        let seat = self.seated.iter().position(|&seated| seated == thread || seated == 0)?;
        self.seated[seat] = thread;
        (thread.is_multiple_of(SEATS) && fence::is_available()).then_some(seat)
    }
}

pub(crate) struct Guard<'a, T> {
    lock: &'a BiasedLock<T>,
    held: &'a AtomicBool,
    on_one_thread: PhantomData<*mut T>,
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the guard is the only one.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard is the only one.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.held.store(false, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_increment_is_lost_as_the_favour_moves() {
        let counter = BiasedLock::new(0_u64);
        let burst = || (0..3 * STREAK).for_each(|_| *std::hint::black_box(&mut *counter.lock()) += 1);
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    for _ in 0..200 {
                        burst();
                        std::thread::yield_now();
                    }
                });
            }
        });
        burst();
        assert_eq!(counter.favours_caller(), fence::is_available());
        assert_eq!(*counter.lock(), 601 * 3 * u64::from(STREAK));
    }
}
