//! The operations: their checks, and the choice of a route.

mod atomic;
mod errand;
mod kernel;
mod place;
mod route;
mod work;

pub(crate) use errand::{Errands, Tray, own_tray, run_errand};
pub(crate) use place::{Place, read_layout};
pub(crate) use work::{Action, Order, Work, buffer_over, pack_into, part};

use crate::Window;
use atomic::Mapped;
use tutti_base::{Error, Result, ensure, error};
use tutti_datatype::{Buffer, Datatype, Family, Operator, Predefined};
use work::{WIDEST_SWAP, reduction};

/// The memory that an operation names in a window.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// Whose it is.
    pub rank: usize,
    /// Where it starts, in that rank's units; in a dynamic window, its address.
    pub displacement: i64,
    /// How many items.
    pub count: usize,
    /// Of which type.
    pub datatype: &'a Datatype,
}

impl Target<'_> {
    /// Its packed bytes.
    #[inline]
    fn bytes(&self) -> Result<usize> {
        let bytes = self.count.checked_mul(self.datatype.size());
        bytes.ok_or_else(|| error!(Count, "target_count: {} items are more than 2^64 bytes", self.count))
    }

    /// The first bytes of `origin`, as many as this has.
    #[inline(always)]
    fn room_in(&self, origin: Buffer) -> Result<Buffer> {
        let bytes = self.bytes()?;
        if bytes > origin.len() {
            Err(overflow("target", bytes, "origin", origin.len()))
        } else {
            Ok(origin.slice(0, bytes))
        }
    }
}

#[cold]
fn overflow(source: &str, bytes: usize, destination: &str, room: usize) -> Error {
    error!(Truncate, "the {source} has {bytes} bytes, but the {destination} holds {room}; give counts that match")
}

/// The operations. Each needs an access epoch for its target, and is complete at the next synchronisation with it; until
/// then its buffers are in use. A target that lies outside the window is `MPI_ERR_RMA_RANGE`.
impl Window {
    /// Copies `origin` to the target.
    #[inline(always)]
    pub fn put(&self, origin: &Buffer, target: Target<'_>) -> Result<()> {
        match self.mapped(target).filter(|memory| memory.bytes == origin.len()) {
            // SAFETY: the target is exposed, and as long as the origin.
            Some(Mapped { start, bytes, .. }) => unsafe { origin.pack(0, start, bytes) },
            None => {
                self.perform(&Work { action: Action::Copy, input: origin.clone(), output: Buffer::empty() }, target)?
            }
        }
        Ok(())
    }

    /// Copies the target to `origin`.
    #[inline(always)]
    pub fn get(&self, origin: &Buffer, target: Target<'_>) -> Result<()> {
        match self.mapped(target).filter(|memory| memory.bytes == origin.len()) {
            // SAFETY: the target is exposed, and as long as the origin.
            Some(Mapped { start, bytes, .. }) => unsafe { origin.unpack(0, start, bytes) },
            None => {
                let output = target.room_in(origin.clone())?;
                self.perform(&Work { action: Action::Copy, input: Buffer::empty(), output }, target)?;
            }
        }
        Ok(())
    }

    /// Combines `origin` into the target, each element atomically, after copying the target to any `result`.
    /// One origin's updates of an element take effect in the order of their calls.
    #[inline(always)]
    pub fn accumulate(
        &self,
        origin: &Buffer,
        result: Option<&Buffer>,
        target: Target<'_>,
        operator: Operator,
    ) -> Result<()> {
        if let Some((memory, element)) = self.mapped(target).zip(target.datatype.as_predefined())
            && result.is_none_or(|result| !result.is_empty())
        {
            let (action, nothing) = (Action::Update(operator, element), Buffer::empty());
            // SAFETY: the target is exposed.
            if unsafe { memory.try_update(action, origin, result.unwrap_or(&nothing), self.control()) } {
                return Ok(());
            }
        }
        self.accumulate_any(origin.clone(), result.cloned(), target, operator)
    }

    #[inline(never)]
    fn accumulate_any(&self, origin: Buffer, result: Option<Buffer>, target: Target, operator: Operator) -> Result<()> {
        // With nothing to combine, any operator suits any type. Programs probe for the call that way.
        let operator = if target.count == 0 && operator != Operator::NoOp { Operator::Replace } else { operator };
        let action = Action::Update(operator, element_for(operator, target.datatype)?);
        let input = if operator == Operator::NoOp { Buffer::empty() } else { origin };
        let output = result.map_or(Ok(Buffer::empty()), |result| target.room_in(result))?;
        self.perform(&Work { action, input, output }, target)
    }

    /// Copies one element to `result`, and replaces it by `new` if it equals `expected`, all atomically.
    #[inline(always)]
    pub fn compare_and_swap(&self, new: &Buffer, expected: &Buffer, result: &Buffer, target: Target<'_>) -> Result<()> {
        let (datatype, family) = (target.datatype, target.datatype.as_predefined().map(Predefined::family));
        ensure!(
            target.count == 1 && matches!(family, Some(Family::Integer | Family::Logical | Family::Byte)),
            Type,
            "datatype: {datatype:?} cannot be compared and swapped; give a predefined integer, logical or byte type"
        );
        let (mut given, output) = ([0; 2 * WIDEST_SWAP], target.room_in(result.clone())?);
        let given = &mut given[..2 * output.len()];
        let (first, second) = given.split_at_mut(output.len());
        pack_into(&target.room_in(new.clone())?, first);
        pack_into(&target.room_in(expected.clone())?, second);
        // SAFETY: every route copies so short an input before it returns, and a mapped target is exposed.
        unsafe {
            let (action, input) = (Action::SwapIfEqual, buffer_over(given));
            match self.mapped(target) {
                Some(memory) if memory.try_update(action, &input, &output, self.control()) => Ok(()),
                _ => self.perform(&Work { action, input, output }, target),
            }
        }
    }
}

/// The type on whose values `operator` works.
fn element_for(operator: Operator, datatype: &Datatype) -> Result<Predefined> {
    match datatype.element() {
        Some(element) => reduction(operator, element).map(|_| element),
        None => tutti_datatype::Reduction::new(&operator.into(), datatype).map(|_| Predefined::Byte),
    }
}
