//! Updates of one aligned word by the processor's own atomics.

use super::work::{Action, pack_into, reduction};
use crate::shared::Control;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};
use tutti_datatype::{Buffer, Family, Operator};

/// Memory that this process has mapped.
#[derive(Clone, Copy)]
pub(super) struct Mapped<'a> {
    /// Its owner's.
    pub control: &'a Control,
    pub start: *mut u8,
    pub bytes: usize,
}

impl Mapped<'_> {
    /// Does what a [`Work`](super::Work) of these parts would, if this is one word. `own` is
    /// the caller's control.
    ///
    /// # Safety
    /// The memory must be exposed.
    #[inline(always)]
    pub(super) unsafe fn try_update(self, action: Action, input: &Buffer, output: &Buffer, own: &Control) -> bool {
        let operands = match action {
            Action::Update(Operator::NoOp, _) => 0,
            Action::SwapIfEqual => 2,
            _ => 1,
        };
        if input.len() != operands * self.bytes || !(output.is_empty() || output.len() == self.bytes) {
            return false;
        }
        let (guard, counter) = (&self.control.guard, &own.unguarded);
        macro_rules! on_word {
            ($word:ty, $atomic:ty) => {{
                const BYTES: usize = size_of::<$word>();
                if !self.start.addr().is_multiple_of(BYTES) {
                    return false;
                }
                let mut given = [[0; BYTES]; 2];
                pack_into(input, &mut given.as_flattened_mut()[..operands * BYTES]);
                let [operand, expected] = given.map(<$word>::from_ne_bytes);
                // SAFETY: the caller vouches for the word, and it is aligned.
                let word = unsafe { <$atomic>::from_ptr(self.start.cast()) };
                let held = match action {
                    Action::Update(Operator::Sum, element)
                        if element.family() == Family::Integer && element.size() == BYTES =>
                    {
                        guard.around_atomic(counter, || word.fetch_add(operand, SeqCst))
                    }
                    Action::Update(Operator::NoOp, _) => guard.around_atomic(counter, || word.load(SeqCst)),
                    Action::Copy | Action::Update(Operator::Replace, _) => {
                        guard.around_atomic(counter, || word.swap(operand, SeqCst))
                    }
                    Action::Update(operator, element) => {
                        let Ok(reduction) = reduction(operator, element) else { return false };
                        let combine = |mut held: $word| {
                            // SAFETY: both operands are whole words.
                            unsafe { reduction.apply((&raw const operand).cast(), (&raw mut held).cast(), BYTES) };
                            held
                        };
                        guard.around_atomic(counter, || word.update(SeqCst, SeqCst, combine))
                    }
                    Action::SwapIfEqual => guard.around_atomic(counter, || {
                        word.compare_exchange(expected, operand, SeqCst, SeqCst).unwrap_or_else(|held| held)
                    }),
                };
                if !output.is_empty() {
                    // SAFETY: both have that many bytes.
                    unsafe { output.unpack(0, (&raw const held).cast(), BYTES) };
                }
                true
            }};
        }
        match self.bytes {
            8 => on_word!(u64, AtomicU64),
            4 => on_word!(u32, AtomicU32),
            2 => on_word!(u16, AtomicU16),
            1 => on_word!(u8, AtomicU8),
            _ => false,
        }
    }
}
