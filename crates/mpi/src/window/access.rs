//! The operations of an epoch.

use crate::data::{View, zeroed, zeroed_vec};
use crate::{Data, DataMut, Element, Integer, Number, PredefinedOperator};
use std::marker::PhantomData;
use std::ops::Range;
use tutti_base::Result;
use tutti_datatype::{Buffer, Operator};
use tutti_profile::records::Way;
use tutti_rma::{Target, Window};

/// What a rank can do in an epoch of a [`Window`](crate::Window). Each operation names a rank, and an index in its array.
///
/// Those that return what they read wait for it. The others borrow their buffers, and are complete when the epoch ends.
/// Updates of an element are atomic, and one rank's keep their order. Where a put overlaps another operation of the same
/// epoch, the bytes may be those of either.
pub struct Access<'window, 'env, T> {
    window: &'window Window,
    /// The buffers' lifetime cannot shrink, and the epoch stays on its thread.
    borrows: PhantomData<(&'env mut &'env (), *mut T)>,
}

impl<'window, 'env, T: Element> Access<'window, 'env, T> {
    pub(super) fn new(window: &'window Window) -> Self {
        Self { window, borrows: PhantomData }
    }

    /// Calls `operation` with a buffer, and a target of as many elements from `index` on.
    #[inline(always)]
    fn start(
        &self,
        view: View<'_, T>,
        (way, rank, index): (Way, usize, usize),
        operation: impl FnOnce(&Buffer, Target<'_>) -> Result<()>,
    ) -> Result<()> {
        // Every caller borrows the view for the whole epoch, or waits for the operation.
        let buffer = view.buffer()?;
        let (count, displacement) = (view.count(), index.try_into().unwrap_or(i64::MAX));
        if self.window.engine().is_profiled() {
            self.window.note_access(rank, way, buffer.len());
        }
        operation(&buffer, Target { rank, displacement, count, datatype: &T::datatype() })
    }

    /// Waits until the operations on `rank` need their buffers no more, even if the last has failed.
    #[inline]
    fn finish(&self, rank: usize, started: Result<()>) -> Result<()> {
        if rank < self.window.size() {
            let engine = self.window.engine();
            let finished = self.window.local_completion(rank).and_then(|request| engine.wait(request).result());
            finished.unwrap_or_else(|error| engine.fail(&error));
        }
        started
    }

    /// Writes `data` to the array of `rank`, from `index` on.
    #[inline]
    pub fn put(&self, data: &'env (impl Data<Element = T> + ?Sized), rank: usize, index: usize) -> Result<()> {
        self.start(data.locate(), (Way::Out, rank, index), |origin, target| self.window.put(origin, target))
    }

    /// Fills `data` from the array of `rank`, from `index` on.
    #[inline]
    pub fn get_into(
        &self,
        data: &'env mut (impl DataMut<Element = T> + ?Sized),
        rank: usize,
        index: usize,
    ) -> Result<()> {
        self.start(data.locate_mut(), (Way::In, rank, index), |origin, target| self.window.get(origin, target))
    }

    /// The elements `range` of the array of `rank`.
    pub fn get(&self, rank: usize, range: Range<usize>) -> Result<Vec<T>> {
        let mut values = zeroed_vec(range.len())?;
        let started =
            self.start(values.locate_mut(), (Way::In, rank, range.start), |into, target| self.window.get(into, target));
        self.finish(rank, started).map(|()| values)
    }

    /// Combines each of `data` into the array of `rank`, from `index` on.
    pub fn accumulate(
        &self,
        operator: impl PredefinedOperator<T>,
        data: &'env (impl Data<Element = T> + ?Sized),
        rank: usize,
        index: usize,
    ) -> Result<()> {
        let update =
            |origin: &_, target: Target<'_>| self.window.accumulate(origin, None, target, operator.predefined());
        self.start(data.locate(), (Way::Out, rank, index), update)
    }

    /// Combines `value` into an element, and gives what that was before.
    #[inline]
    pub fn fetch_and(&self, operator: impl PredefinedOperator<T>, value: T, rank: usize, index: usize) -> Result<T> {
        self.fetch(operator.predefined(), value, rank, index)
    }

    #[inline(always)]
    fn fetch(&self, operator: Operator, value: T, rank: usize, index: usize) -> Result<T> {
        self.exchange([value], rank, index, |[value], held, target| {
            self.window.accumulate(value, Some(held), target, operator)
        })
    }

    /// Runs an operation that takes `values` and gives one element back.
    #[inline(always)]
    fn exchange<const N: usize>(
        &self,
        values: [T; N],
        rank: usize,
        index: usize,
        operation: impl FnOnce([&Buffer; N], &Buffer, Target<'_>) -> Result<()>,
    ) -> Result<T> {
        let mut held = [zeroed::<T>()];
        let all = values.locate().buffer()?;
        let each: [_; N] = std::array::from_fn(|at| all.slice(at * T::PACKED_SIZE, T::PACKED_SIZE));
        let started = self
            .start(held.locate_mut(), (Way::Out, rank, index), |held, target| operation(each.each_ref(), held, target));
        self.finish(rank, started).map(|()| held[0])
    }

    /// Completes the operations so far on `rank`, so that others can see them. It is only for epochs of locks.
    #[inline]
    pub fn flush(&self, rank: usize) -> Result<()> {
        self.window.flush(rank)
    }
}

impl<T: Number> Access<'_, '_, T> {
    /// An element, read atomically.
    #[inline]
    pub fn load(&self, rank: usize, index: usize) -> Result<T> {
        self.fetch(Operator::NoOp, zeroed(), rank, index)
    }

    /// Replaces an element by `value`, and gives what it was before.
    #[inline]
    pub fn swap(&self, value: T, rank: usize, index: usize) -> Result<T> {
        self.fetch(Operator::Replace, value, rank, index)
    }
}

impl<T: Integer<Scalar = T>> Access<'_, '_, T> {
    /// Replaces an element by `new` if it equals `expected`, and gives what it was before.
    pub fn compare_and_swap(&self, expected: T, new: T, rank: usize, index: usize) -> Result<T> {
        self.exchange([new, expected], rank, index, |[new, expected], held, target| {
            self.window.compare_and_swap(new, expected, held, target)
        })
    }
}
