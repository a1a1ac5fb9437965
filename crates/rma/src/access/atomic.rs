//! Updates of one aligned word by the processor's own atomics.

use super::work::{Action, Work, pack_into, reduction};
use crate::shared::Guard;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};
use tutti_datatype::{Family, Operator};

/// Does `work` on the `bytes` at `target`, unless it must take the guard. See [`Guard::bypass`] for the `counter`.
///
/// # Safety
/// `target` must be valid for `bytes`, which is what the work reaches.
#[inline(always)]
pub(super) unsafe fn try_apply(work: &Work, target: *mut u8, bytes: usize, guard: &Guard, counter: &AtomicU32) -> bool {
    macro_rules! on_word {
        ($word:ty, $atomic:ty) => {{
            const BYTES: usize = size_of::<$word>();
            if !target.addr().is_multiple_of(BYTES) || !(work.input.is_empty() || work.input.len() >= BYTES) {
                return false;
            }
            let mut given = [[0; BYTES]; 2];
            pack_into(&work.input, given.as_flattened_mut());
            let [operand, expected] = given.map(<$word>::from_ne_bytes);
            // SAFETY: the caller vouches for the word, and it is aligned.
            let word = unsafe { <$atomic>::from_ptr(target.cast()) };
            let held = match work.action {
                _ if work.input.is_empty() => guard.bypass(counter, || word.load(SeqCst)),
                Action::Copy | Action::Update(Operator::Replace, _) => {
                    guard.bypass(counter, || word.swap(operand, SeqCst))
                }
                Action::Update(Operator::Sum, element)
                    if element.family() == Family::Integer && element.size() == BYTES =>
                {
                    guard.bypass(counter, || word.fetch_add(operand, SeqCst))
                }
                Action::Update(operator, element) => reduction(operator, element).ok().and_then(|reduction| {
                    let combine = |mut held: $word| {
                        // SAFETY: both operands are whole words.
                        unsafe { reduction.apply((&raw const operand).cast(), (&raw mut held).cast(), BYTES) };
                        held
                    };
                    guard.bypass(counter, || word.update(SeqCst, SeqCst, combine))
                }),
                Action::SwapIfEqual => guard.bypass(counter, || {
                    word.compare_exchange(expected, operand, SeqCst, SeqCst).unwrap_or_else(|held| held)
                }),
            };
            let Some(held) = held else { return false };
            if work.output.len() == BYTES {
                // SAFETY: both have that many bytes.
                unsafe { work.output.unpack(0, (&raw const held).cast(), BYTES) };
            }
            true
        }};
    }
    match bytes {
        8 => on_word!(u64, AtomicU64),
        4 => on_word!(u32, AtomicU32),
        2 => on_word!(u16, AtomicU16),
        1 => on_word!(u8, AtomicU8),
        _ => false,
    }
}
