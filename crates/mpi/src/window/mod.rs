//! One-sided communication.

mod access;

pub use access::Access;

use crate::{Communicator, Element, Group, Info, unwinding};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard};
use tutti_base::{Result, lock};
use tutti_engine::{Engine, Request};
use tutti_rma::{Assertions, LockKind, Window as Inner};

/// An array on each rank, which every rank can read and write without its owner's help.
///
/// All access, to the rank's own array too, is by copy and within an epoch: a closure that gets an [`Access`], and at
/// whose end its operations are complete. If it panics, the job ends.
///
/// ```
/// let world = tutti::init()?;
/// let mut window = world.window::<u64>(1)?;
/// let ticket = window.lock_shared(0, |access| access.fetch_and(tutti::Sum, 1, 0, 0))?;
/// assert!(ticket < world.size() as u64);
/// # tutti::Result::<()>::Ok(())
/// ```
///
/// A buffer stays borrowed until its epoch ends.
///
/// ```compile_fail,E0503
/// let (mut window, mut seen) = (tutti::init().unwrap().window::<u64>(1).unwrap(), 0);
/// window.lock_all(|access| {
///     access.get_into(&mut seen, 0, 0)?;
///     Ok(seen + 1)
/// });
/// ```
///
/// Dropping a window waits for nobody. Its memory goes once every rank has dropped it, which the process's exit waits for.
pub struct Window<T> {
    inner: ManuallyDrop<Inner>,
    element: PhantomData<T>,
}

/// The windows that this rank has dropped, and others may not have.
static CLOSING: Mutex<Vec<Request>> = Mutex::new(Vec::new());

fn closing() -> MutexGuard<'static, Vec<Request>> {
    lock(&CLOSING)
}

/// Serves the dropped windows until no rank can use them.
pub(crate) fn see_windows_out(engine: &Engine) -> Result<()> {
    let requests = std::mem::take(&mut *closing());
    requests.into_iter().try_for_each(|request| engine.wait(request).result().map(drop))
}

impl<F> Communicator<F> {
    /// A window in which this rank has `length` elements of all zero bits. It is collective.
    pub fn window<T: Element>(&self, length: usize) -> Result<Window<T>> {
        let (bytes, unit) = (length.saturating_mul(size_of::<T>()), size_of::<T>().max(1));
        let made = self.core.collectively(|comm| Inner::allocate(comm, bytes, unit, &Info::new()));
        Ok(Window { inner: ManuallyDrop::new(made.map_err(|error| error.within("window"))?), element: PhantomData })
    }
}

const NO_PROMISE: Assertions = Assertions { no_check: false, no_succeed: false };

impl<T: Element> Window<T> {
    /// An epoch in which every rank may access every other. It is collective.
    pub fn fence<'env, R>(&mut self, work: impl FnOnce(&Access<'_, 'env, T>) -> Result<R>) -> Result<R> {
        self.inner.fence(NO_PROMISE)?;
        self.run(work, |inner| inner.fence(Assertions { no_succeed: true, ..NO_PROMISE }))
    }

    /// An epoch in which `origins` may access this rank, and it may access `targets`. They must make matching calls.
    pub fn exchange<'env, R>(
        &mut self,
        origins: &Group,
        targets: &Group,
        work: impl FnOnce(&Access<'_, 'env, T>) -> Result<R>,
    ) -> Result<R> {
        self.inner.ranks_of(&targets.0)?;
        self.inner.post(&origins.0, NO_PROMISE)?;
        self.inner.start(&targets.0, NO_PROMISE)?;
        self.run(work, |inner| inner.complete().and_then(|()| inner.wait()))
    }

    /// An epoch in which no other rank holds a lock on `rank`.
    pub fn lock<'env, R>(&mut self, rank: usize, work: impl FnOnce(&Access<'_, 'env, T>) -> Result<R>) -> Result<R> {
        self.inner.lock(LockKind::Exclusive, rank, NO_PROMISE)?;
        self.run(work, |inner| inner.unlock(rank))
    }

    /// An epoch in which no other rank is in [`Window::lock`] on `rank`.
    pub fn lock_shared<'env, R>(
        &mut self,
        rank: usize,
        work: impl FnOnce(&Access<'_, 'env, T>) -> Result<R>,
    ) -> Result<R> {
        self.inner.lock(LockKind::Shared, rank, NO_PROMISE)?;
        self.run(work, |inner| inner.unlock(rank))
    }

    /// [`Window::lock_shared`] on every rank.
    pub fn lock_all<'env, R>(&mut self, work: impl FnOnce(&Access<'_, 'env, T>) -> Result<R>) -> Result<R> {
        self.inner.lock_all(NO_PROMISE)?;
        self.run(work, Inner::unlock_all)
    }

    /// Until `close` succeeds, the engine may be using the borrowed buffers, so nothing may return before it does.
    fn run<'env, R>(
        &self,
        work: impl FnOnce(&Access<'_, 'env, T>) -> Result<R>,
        close: impl FnOnce(&Inner) -> Result<()>,
    ) -> Result<R> {
        let result = catch_unwind(AssertUnwindSafe(|| work(&Access::new(&self.inner))));
        let result = result.unwrap_or_else(|_| unwinding::abort("in an epoch of a window"));
        close(&self.inner).unwrap_or_else(|error| self.inner.engine().fail(&error));
        result
    }
}

impl<T> Drop for Window<T> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let inner = unsafe { ManuallyDrop::take(&mut self.inner) };
        let engine = inner.engine();
        let request = inner.start_free().unwrap_or_else(|error| engine.fail(&error));
        let mut closing = closing();
        closing.retain(|&earlier| engine.take(earlier).is_none());
        closing.push(request);
    }
}
