//! Nonblocking operations on borrowed buffers.

use super::request::Keeper;
use super::{Action, Form, Held, Leftover, Request};
use crate::communicator::Core;
use crate::sealed::Sealed;
use crate::{Communicator, unwinding};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::marker::PhantomData;
use tutti_base::Result;
use tutti_engine::{Engine, Request as Id};

/// The [`Form`] in which operations borrow their buffers, and [`Communicator::scope`] waits for them all.
///
/// ```
/// let world = tutti::init()?;
/// let (next, previous) = ((world.rank() + 1) % world.size(), (world.rank() + world.size() - 1) % world.size());
/// let mut row = [0.0, 1.0, 2.0, 0.0];
/// let [left, inside @ .., right] = &mut row;
/// world.scope(|world| {
///     world.receive_into(left, previous, 0)?;
///     world.receive_into(right, next, 1)?;
///     world.send(&inside[1], next, 0)?;
///     world.send(&inside[0], previous, 1)?;
///     Ok(())
/// })?;
/// assert_eq!(row, [2.0, 1.0, 2.0, 1.0]);
/// # tutti::Result::<()>::Ok(())
/// ```
///
/// A buffer stays borrowed until the scope ends, even if its request is leaked. So it cannot be read while it is
/// received into,
///
/// ```compile_fail,E0503
/// let mut number = 0;
/// tutti::init().unwrap().scope(|world| {
///     std::mem::forget(world.receive_into(&mut number, 0, 0)?);
///     Ok(number + 1)
/// });
/// ```
///
/// or written while it is sent,
///
/// ```compile_fail,E0506
/// let mut numbers = [0; 4];
/// tutti::init().unwrap().scope(|world| {
///     world.send(&numbers, 0, 0)?;
///     numbers[0] = 1;
///     Ok(())
/// });
/// ```
///
/// or freed before the scope's end.
///
/// ```compile_fail,E0597
/// tutti::init().unwrap().scope(|world| {
///     let numbers = vec![0; 4];
///     world.send(&numbers, 0, 0)?;
///     Ok(())
/// });
/// ```
#[derive(Clone, Copy)]
pub struct Scoped<'scope, 'env: 'scope> {
    ledger: &'scope Ledger,
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

/// The operations of a scope whose outcome nobody has taken.
struct Ledger {
    engine: &'static Engine,
    entries: RefCell<Entries>,
}

#[derive(Default)]
struct Entries {
    /// A free entry is [`Id::COMPLETE`].
    ids: SmallVec<[Id; 64]>,
    free: SmallVec<[u32; 64]>,
    leftovers: Vec<Leftover>,
}

impl Ledger {
    fn cancel_all(&self) {
        self.entries.borrow().ids.iter().for_each(|&id| _ = self.engine.cancel(id));
    }

    /// The first failure, if there is one.
    fn wait_for_all(&self) -> Result<()> {
        let (ids, mut result) = (&mut self.entries.borrow_mut().ids, Ok(()));
        for &id in ids.iter() {
            if let Some(error) = self.engine.wait(id).error {
                result = result.and(Err(error));
            }
        }
        ids.clear();
        result
    }
}

impl Drop for Ledger {
    /// Only a panic leaves entries. Peers may wait for this rank before they do their part, so it cannot wait for them.
    fn drop(&mut self) {
        self.cancel_all();
        if self.entries.get_mut().ids.iter().any(|&id| self.engine.test(id).is_none()) {
            unwinding::abort("in a scope whose operations are still under way");
        }
    }
}

impl Sealed for Scoped<'_, '_> {}

impl<'scope, B: 'scope> Form<B> for Scoped<'scope, '_> {
    type Output<R> = Request<B, Self>;

    #[inline(always)]
    fn perform<A: Action>(
        &self,
        core: &Core,
        buffers: B,
        plan: impl FnOnce(&mut B) -> Result<A>,
    ) -> Result<Request<B, Self>> {
        Request::start(*self, core, buffers, plan)
    }
}

impl Keeper for Scoped<'_, '_> {
    type Entry = Option<u32>;

    #[inline(always)]
    fn note(self, id: Id) -> Option<u32> {
        if id == Id::COMPLETE {
            return None;
        }
        let Entries { ids, free, .. } = &mut *self.ledger.entries.borrow_mut();
        let Some(entry) = free.pop() else { return Some((ids.len() as u32, ids.push(id)).0) };
        ids[entry as usize] = id;
        Some(entry)
    }

    #[inline(always)]
    fn strike(self, entry: Option<u32>) {
        let Some(entry) = entry else { return };
        let Entries { ids, free, .. } = &mut *self.ledger.entries.borrow_mut();
        ids[entry as usize] = Id::COMPLETE;
        free.push(entry);
    }

    #[inline(always)]
    unsafe fn adopt<B>(self, _: &'static Engine, id: Id, _: bool, buffers: Held<B>) {
        if id != Id::COMPLETE
            // SAFETY: `B` outlives the scope, whose own thread drops the leftovers before it ends.
            && let Some(leftover) = unsafe { buffers.into_leftover() }
        {
            self.ledger.entries.borrow_mut().leftovers.push(leftover);
        }
    }
}

impl<F> Communicator<F> {
    /// Gives `work` this communicator in the [`Scoped`] form, and then waits for all that it started.
    ///
    /// If `work` fails, what is not yet matched is cancelled first. If it panics while a peer may still use its buffers,
    /// the job ends.
    #[inline]
    pub fn scope<'env, R>(
        &self,
        work: impl for<'scope> FnOnce(&'scope Communicator<Scoped<'scope, 'env>>) -> Result<R>,
    ) -> Result<R> {
        let ledger = Ledger { engine: self.core.inner.engine(), entries: RefCell::default() };
        let form = Scoped { ledger: &ledger, lifetimes: PhantomData };
        // SAFETY: the copy is never dropped, and is used only while `self` is borrowed.
        let scoped = std::mem::ManuallyDrop::new(Communicator { core: unsafe { std::ptr::read(&self.core) }, form });
        let result = work(&scoped).inspect_err(|_| ledger.cancel_all());
        let waited = ledger.wait_for_all();
        result.and_then(|value| waited.map(|()| value))
    }
}
