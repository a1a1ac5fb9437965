//! The collectives that combine elements.

use super::movement::buffer_if;
use super::{Max, Min, Operator, Root};
use crate::data::{View, zeroed};
use crate::{Communicator, Element, Form, Input, Output};
use tutti_base::{Result, ensure};
use tutti_collective::Call;
use tutti_datatype::Buffer;

#[inline(always)]
fn check_room(room: usize, needed: usize) -> Result<()> {
    ensure!(room == needed, Count, "the result has {needed} elements, but the room for it has {room}; make them equal");
    Ok(())
}

#[inline(always)]
fn operands<T: Element>(data: View<'_, T>, room: View<'_, T>) -> Result<(Option<Buffer>, Buffer)> {
    check_room(room.count(), data.count())?;
    Ok((Some(data.buffer()?), room.buffer()?))
}

/// Reductions, element by element, in every [`Form`].
impl<F> Communicator<F> {
    /// Combines all ranks' `data` into the root's `room`, which may be empty elsewhere.
    #[inline]
    pub fn reduce_into<I, O>(
        &self,
        data: I,
        room: O,
        operator: impl Operator<I::Element>,
        root: impl Into<Root>,
    ) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        let role = self.role(root.into());
        self.perform("reduce_into", (data, room), |(data, room)| {
            let (role, data, room) = (role?, data.input(), room.output());
            if role.is_root && role.is_served {
                check_room(room.count(), data.count())?;
            }
            let (data, room) = (buffer_if(role.is_served, data)?, buffer_if(role.is_root, room)?);
            Ok(Call::reduce(Some(data), room, operator.reduction()?, role.root))
        })
    }

    /// Combines all ranks' `data` into every rank's `room`.
    #[inline(always)]
    pub fn all_reduce_into<I, O>(&self, data: I, room: O, operator: impl Operator<I::Element>) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        self.perform(
            "all_reduce",
            (data, room),
            #[inline(always)]
            |(data, room)| {
                let (data, room) = operands(data.input(), room.output())?;
                Ok(Call::allreduce(data, room, operator.reduction()?))
            },
        )
    }

    /// Replaces every rank's `data` by the combination of all.
    #[inline(always)]
    pub fn all_reduce_in_place<B: Output>(&self, data: B, operator: impl Operator<B::Element>) -> Result<F::Output<()>>
    where
        F: Form<B>,
    {
        self.perform(
            "all_reduce_in_place",
            data,
            #[inline(always)]
            |data| {
                self.check_one_group()?;
                Ok(Call::allreduce(None, data.output().buffer()?, operator.reduction()?))
            },
        )
    }

    /// Combines all ranks' `data`, and puts one block of the result into each rank's `room`. The blocks are equal,
    /// unless `data` is a [`Ragged`](crate::Ragged), whose parts must then be the same on every rank.
    pub fn reduce_scatter_into<I, O>(
        &self,
        data: I,
        room: O,
        operator: impl Operator<I::Element>,
    ) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        self.perform("reduce_scatter", (data, room), |(data, room)| {
            let (data, room, reduction) = (data.input(), room.output(), operator.reduction()?);
            if !data.is_ragged() {
                check_room(room.count(), data.equal_share(self.size())?)?;
                return Ok(Call::reduce_scatter_block(data.buffer()?, room.buffer()?, reduction, false));
            }
            let mut shares = data.shares(self.size())?;
            check_room(room.count(), shares[self.rank()])?;
            shares.iter_mut().for_each(|share| *share *= I::Element::PACKED_SIZE);
            Ok(Call::reduce_scatter(data.buffer()?, room.buffer()?, reduction, false, &shares))
        })
    }

    /// Combines the `data` of the ranks up to this one into its `room`.
    pub fn scan_into<I, O>(&self, data: I, room: O, operator: impl Operator<I::Element>) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        self.perform("scan", (data, room), |(data, room)| {
            let (data, room) = self.check_one_group().and_then(|()| operands(data.input(), room.output()))?;
            Ok(Call::scan(data, room, operator.reduction()?))
        })
    }

    /// Combines the `data` of the ranks before this one into its `room`. That of rank 0 stays as it is.
    pub fn exclusive_scan_into<I, O>(
        &self,
        data: I,
        room: O,
        operator: impl Operator<I::Element>,
    ) -> Result<F::Output<()>>
    where
        I: Input,
        O: Output<Element = I::Element>,
        F: Form<(I, O)>,
    {
        self.perform("exclusive_scan", (data, room), |(data, room)| {
            let (data, room) = self.check_one_group().and_then(|()| operands(data.input(), room.output()))?;
            Ok(Call::exscan(data, room, operator.reduction()?))
        })
    }
}

/// The one element that `reduce` makes.
#[inline(always)]
fn result_of<T: Element>(reduce: impl FnOnce(&mut [T; 1]) -> Result<()>) -> Result<T> {
    let mut result = [zeroed()];
    reduce(&mut result).map(|()| result[0])
}

/// Reductions of one value, which may be an array.
impl Communicator {
    /// The combination of all ranks' values, on the root.
    #[inline]
    pub fn reduce<T: Element>(&self, value: T, operator: impl Operator<T>, root: impl Into<Root>) -> Result<Option<T>> {
        let root = root.into();
        let result = result_of(|room| self.reduce_into(&[value], room, operator, root))?;
        Ok(self.role(root)?.is_root.then_some(result))
    }

    /// The combination of all ranks' values.
    #[inline]
    pub fn all_reduce<T: Element>(&self, value: T, operator: impl Operator<T>) -> Result<T> {
        result_of(|room| self.all_reduce_into(&[value], room, operator))
    }

    /// The combination of the values of the ranks up to this one.
    pub fn scan<T: Element>(&self, value: T, operator: impl Operator<T>) -> Result<T> {
        result_of(|room| self.scan_into(&[value], room, operator))
    }

    /// The combination of the values of the ranks before this one, if there are any.
    pub fn exclusive_scan<T: Element>(&self, value: T, operator: impl Operator<T>) -> Result<Option<T>> {
        let result = result_of(|room| self.exclusive_scan_into(&[value], room, operator))?;
        Ok((self.rank() > 0).then_some(result))
    }

    /// Whether `condition` holds on every rank.
    pub fn all(&self, condition: bool) -> Result<bool> {
        Ok(self.all_reduce(u8::from(condition), Min)? != 0)
    }

    /// Whether `condition` holds on any rank.
    pub fn any(&self, condition: bool) -> Result<bool> {
        Ok(self.all_reduce(u8::from(condition), Max)? != 0)
    }
}
