//! What an operation does to its target's memory. Every route ends here, in the origin's process or the target's.

use crate::shared::Guard;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use tutti_base::{Result, error};
use tutti_datatype::{Buffer, Operator, Predefined, Reduction};

/// The widest type that can be compared and swapped.
pub(crate) const WIDEST_SWAP: usize = 16;
/// The most bytes that are updated in one turn, which bounds how long others wait for the guard.
pub(crate) const LONGEST_TURN: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// A put or a get.
    Copy,
    Update(Operator, Predefined),
    /// The input is the new value, and then the one to compare.
    SwapIfEqual,
}

/// The target's bytes are first copied to `output`, and then changed by `input`. Either may be shorter, or empty.
#[derive(Clone)]
pub(crate) struct Work {
    pub action: Action,
    pub input: Buffer,
    pub output: Buffer,
}

/// As much of `range` as `buffer` has.
pub(crate) fn part(buffer: &Buffer, range: &Range<usize>) -> Buffer {
    let start = range.start.min(buffer.len());
    buffer.slice(start, range.end.min(buffer.len()) - start)
}

/// The bytes of `memory`, which the caller must keep, and leave alone, while the buffer is used.
pub(crate) unsafe fn buffer_over(memory: &mut [u8]) -> Buffer {
    // SAFETY: the caller's promise is passed on.
    unsafe { Buffer::from_raw(memory.as_mut_ptr(), memory.len()) }
}

/// Copies the start of `buffer` into `memory`.
#[inline(always)]
pub(crate) fn pack_into(buffer: &Buffer, memory: &mut [u8]) {
    // SAFETY: both have that many bytes, and nothing else has `memory`.
    unsafe { buffer.pack(0, memory.as_mut_ptr(), buffer.len().min(memory.len())) }
}

impl Action {
    /// Cuts `whole` into ranges of whole elements, none longer than `most`.
    pub(crate) fn cut(self, whole: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
        let step = if let Self::Update(_, element) = self { most - most % element.size().max(1) } else { most };
        let piece = move |start: usize| (start < whole.end).then(|| start..start.saturating_add(step).min(whole.end));
        std::iter::successors(piece(whole.start), move |last| piece(last.end))
    }

    /// The bytes of the target that it concerns, given those of its input and its output.
    pub(crate) fn reach(self, input: usize, output: usize) -> usize {
        if self == Self::SwapIfEqual { output } else { input.max(output) }
    }

    /// The input that goes with `range` of the target.
    pub(crate) fn input_for(self, range: &Range<usize>) -> Range<usize> {
        if self == Self::SwapIfEqual { 0..2 * range.end } else { range.clone() }
    }
}

impl Work {
    /// The share that falls on `range` of the target.
    pub(crate) fn piece(&self, range: &Range<usize>) -> Self {
        let input = part(&self.input, &self.action.input_for(range));
        Self { action: self.action, input, output: part(&self.output, range) }
    }

    /// Whether it needs what the target holds.
    pub(crate) fn reads(&self) -> bool {
        !(self.output.is_empty() && matches!(self.action, Action::Copy | Action::Update(Operator::Replace, _)))
    }

    /// Does it, with no regard to other updates.
    pub(crate) fn apply(&self, target: &Buffer) -> Result<()> {
        if !self.output.is_empty() {
            self.output.copy_from(target, target.len());
        }
        match self.action {
            _ if self.input.is_empty() => {}
            Action::Copy | Action::Update(Operator::Replace, _) => target.copy_from(&self.input, target.len()),
            Action::Update(operator, element) => reduction(operator, element)?.reduce(&self.input, target),
            Action::SwapIfEqual => {
                let (mut given, mut held, bytes) = ([0; 2 * WIDEST_SWAP], [0; WIDEST_SWAP], target.len());
                pack_into(&self.input, &mut given);
                pack_into(target, &mut held);
                if given[bytes..2 * bytes] == held[..bytes] {
                    target.copy_from(&self.input, bytes);
                }
            }
        }
        Ok(())
    }

    /// Does it, an update under `guard`. See [`Guard::take`] for the `counters`.
    pub(crate) fn apply_guarded<'a>(
        &self,
        target: &Buffer,
        guard: &Guard,
        counters: impl IntoIterator<Item = &'a AtomicU32> + Clone,
    ) -> Result<()> {
        if self.action == Action::Copy {
            return self.apply(target);
        }
        let in_one_turn = |work: &Self, target: &Buffer| {
            let _turn = guard.take(counters.clone());
            work.apply(target)
        };
        if target.len() <= LONGEST_TURN {
            return in_one_turn(self, target);
        }
        let mut ranges = self.action.cut(0..target.len(), LONGEST_TURN);
        ranges.try_for_each(|range| in_one_turn(&self.piece(&range), &part(target, &range)))
    }
}

/// Fails with `MPI_ERR_OP` unless the operator is defined on the element.
#[inline]
pub(crate) fn reduction(operator: Operator, element: Predefined) -> Result<Reduction> {
    Reduction::new(&operator.into(), &element.into())
}

/// Work as its target is told of it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Order {
    /// Where the place starts.
    pub address: usize,
    pub input_bytes: usize,
    pub output_bytes: usize,
    /// The length of the layout's description.
    pub layout_bytes: u32,
    action: [u8; 4],
}

impl Order {
    pub(crate) fn new(work: &Work, address: usize, layout_bytes: usize) -> Result<Self> {
        let layout_bytes = layout_bytes.try_into().map_err(|_| {
            error!(Type, "target_datatype: it takes over 4 GiB to describe; split the operation into several")
        })?;
        let action = match work.action {
            Action::Copy => [0; 4],
            Action::Update(operator, element) => [1, operator as u8, element as u8, 0],
            Action::SwapIfEqual => [2, 0, 0, 0],
        };
        Ok(Self { address, input_bytes: work.input.len(), output_bytes: work.output.len(), layout_bytes, action })
    }

    pub(crate) fn action(&self) -> Result<Action> {
        let [kind, operator, element, _] = self.action.map(usize::from);
        match (kind, Operator::ALL.get(operator), Predefined::ALL.get(element)) {
            (0, ..) => Ok(Action::Copy),
            (1, Some(&operator), Some(&element)) => Ok(Action::Update(operator, element)),
            (2, ..) if self.output_bytes <= WIDEST_SWAP => Ok(Action::SwapIfEqual),
            _ => Err(error!(Intern, "a one-sided operation arrived damaged")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_hold_whole_elements() {
        let pairs = Action::Update(Operator::MaxLocation, Predefined::DoubleInt);
        assert_eq!(pairs.cut(0..60, 32).collect::<Vec<_>>(), [0..24, 24..48, 48..60]);
        assert!(Action::Copy.cut(0..60, usize::MAX).eq(std::iter::once(0..60)));
        assert_eq!(Action::Copy.cut(0..0, 32).count(), 0);
    }

    #[test]
    fn an_order_keeps_its_action_and_a_damaged_one_is_refused() {
        for action in [Action::Copy, Action::Update(Operator::NoOp, Predefined::Count), Action::SwapIfEqual] {
            let order = Order::new(&Work { action, input: Buffer::empty(), output: Buffer::empty() }, 0, 0).unwrap();
            assert_eq!(order.action().unwrap(), action);
            assert!(Order { action: [1, 200, 0, 0], ..order }.action().is_err());
        }
    }
}
