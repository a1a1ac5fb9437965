//! What processes synchronise with. Unit tests get the model checker's versions.

#[cfg(test)]
pub(crate) use loom::sync::atomic::{AtomicU32, AtomicU64};
#[cfg(not(test))]
pub(crate) use std::sync::atomic::{AtomicU32, AtomicU64};

/// Memory that is not atomic, and whose accesses the atomics beside it put in order.
#[derive(Default)]
pub(crate) struct Plain<T>(#[cfg(not(test))] std::cell::UnsafeCell<T>, #[cfg(test)] loom::cell::UnsafeCell<T>);

// SAFETY: only raw pointers come out, and their users must order the accesses.
unsafe impl<T: Send> Sync for Plain<T> {}

impl<T> Plain<T> {
    #[inline(always)]
    pub(crate) fn for_reading(&self) -> *const T {
        #[cfg(test)]
        return self.0.with(|pointer| pointer);
        #[cfg(not(test))]
        self.0.get()
    }

    #[inline(always)]
    pub(crate) fn for_writing(&self) -> *mut T {
        #[cfg(test)]
        return self.0.with_mut(|pointer| pointer);
        #[cfg(not(test))]
        self.0.get()
    }
}
