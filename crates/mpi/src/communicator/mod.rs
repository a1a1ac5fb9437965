//! Communicators, their groups and their topologies.

mod constructors;
mod dynamic;
mod group;
mod topology;

pub use dynamic::Port;
pub use group::Group;

use crate::{Blocking, Info, Likeness, Nonblocking, Persistent};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Release;
use tutti_base::{Result, ensure};

/// Ranks that exchange messages. Its operations run in the [`Form`](crate::Form) `F`.
///
/// Clones are the same communicator, and dropping one needs no communication. Any threads may send and receive on it at
/// once. A collective call while another thread is in one is an error: give each thread a [duplicate](Self::duplicate).
#[repr(C)]
pub struct Communicator<F = Blocking> {
    pub(crate) core: Core,
    pub(crate) form: F,
}

/// A communicator apart from its form.
#[derive(Clone)]
pub struct Core {
    pub(crate) inner: tutti_world::Communicator,
    is_in_collective: Arc<AtomicBool>,
}

impl Core {
    /// Runs a collective call, of which a team allows one at a time.
    #[inline(always)]
    pub(crate) fn collectively<T>(&self, call: impl FnOnce(&tutti_world::Communicator) -> Result<T>) -> Result<T> {
        ensure!(
            !self.inner.engine().test_and_set(self.inner.context(), &self.is_in_collective),
            Comm,
            "another collective call on this communicator has not returned; give each thread a duplicate"
        );
        let result = call(&self.inner);
        self.is_in_collective.store(false, Release);
        result
    }
}

impl Communicator {
    pub(crate) fn new(inner: tutti_world::Communicator) -> Self {
        Self { core: Core { inner, is_in_collective: Arc::default() }, form: Blocking }
    }
}

impl Clone for Communicator {
    fn clone(&self) -> Self {
        Self { core: self.core.clone(), form: Blocking }
    }
}

impl<F> fmt::Debug for Communicator<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "rank {} of {}", self.rank(), self.size())
    }
}

impl<F> Communicator<F> {
    /// The same communicator in the [`Blocking`] form.
    #[inline(always)]
    pub fn blocking(&self) -> &Communicator {
        self.in_form(Blocking)
    }

    /// The same communicator in the [`Nonblocking`] form.
    #[inline(always)]
    pub fn nonblocking(&self) -> &Communicator<Nonblocking> {
        self.in_form(Nonblocking)
    }

    /// The same communicator in the [`Persistent`] form.
    #[inline(always)]
    pub fn persistent(&self) -> &Communicator<Persistent> {
        self.in_form(Persistent)
    }

    #[inline(always)]
    fn in_form<G: Copy>(&self, _form: G) -> &Communicator<G> {
        const { assert!(size_of::<G>() == 0 && align_of::<G>() == 1) };
        // SAFETY: the core comes first, and the form has no bytes.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    /// This process's rank.
    #[inline]
    pub fn rank(&self) -> usize {
        self.core.inner.rank()
    }

    /// The number of ranks, on this side if it joins two groups.
    #[inline]
    pub fn size(&self) -> usize {
        self.core.inner.size()
    }

    /// The number of ranks that it sends to: those on the other side if it joins two groups, and else its size.
    #[inline]
    pub fn peer_count(&self) -> usize {
        self.core.inner.peer_count()
    }

    /// Whether it joins two groups.
    #[inline]
    pub fn is_inter(&self) -> bool {
        self.core.inner.is_inter()
    }

    /// Its ranks, on this side if it joins two groups.
    pub fn group(&self) -> Group {
        Group(self.core.inner.group())
    }

    /// The other side, if it joins two groups.
    pub fn remote_group(&self) -> Option<Group> {
        self.core.inner.remote_group().ok().map(Group)
    }

    /// How alike the two are.
    pub fn compare(&self, other: &Communicator) -> Likeness {
        self.core.inner.compare(&other.core.inner)
    }

    /// The hints in use.
    pub fn info(&self) -> Info {
        self.core.inner.info()
    }

    /// Takes the hints that it knows, such as `tutti_coll_algorithms`. It is collective.
    pub fn set_info(&self, info: &Info) -> Result<()> {
        self.core.collectively(|comm| comm.set_info(info))
    }

    /// Ends the whole job with `code` as its status.
    pub fn abort(&self, code: i32) -> ! {
        self.core.inner.engine().client().abort(code, "")
    }
}
