//! One loop, instantiated for each predefined operation and kind of number.

use super::Operator;
use super::number::{LongDouble, Number, Quad};
use crate::kernel::{Isa, versions};
use crate::{Family, Predefined, Scalar, copy_bytes};
use half::{bf16, f16};
use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

/// `kernel(left, right, out, bytes)` on packed elements of any alignment. `out` may equal either operand.
pub(super) type Kernel = unsafe fn(*const u8, *const u8, *mut u8, usize);

trait Rule<T> {
    fn apply(left: T, right: T) -> T;
}

macro_rules! rules {
    ($($name:ident [$($generics:tt)*] $type:ty: |$a:ident, $b:ident| $value:expr;)*) => {$(
        struct $name;
        impl<$($generics)*> Rule<$type> for $name {
            #[inline(always)]
            fn apply($a: $type, $b: $type) -> $type {
                $value
            }
        }
    )*};
}

/// A value and an index as they are packed.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Pair<V: Copy, I: Copy>(V, I);

impl<V: Copy, I: Number> Pair<V, I> {
    #[inline(always)]
    fn choose(self, other: Self, self_wins: bool, other_wins: bool) -> Self {
        // Which one wins is seldom predictable, so there must be no branch.
        let wins = self_wins | (!other_wins & self.1.is_below(other.1));
        Self(select_unpredictable(wins, self.0, other.0), select_unpredictable(wins, self.1, other.1))
    }
}

rules! {
    Sum [T: Number] T: |a, b| a.plus(b);
    Product [T: Number] T: |a, b| a.times(b);
    Min [T: Number] T: |a, b| if a.is_below(b) { a } else { b };
    Max [T: Number] T: |a, b| if b.is_below(a) { a } else { b };
    And [T: From<bool> + Eq] T: |a, b| T::from((a != false.into()) & (b != false.into()));
    Or [T: From<bool> + Eq] T: |a, b| T::from((a != false.into()) | (b != false.into()));
    Xor [T: From<bool> + Eq] T: |a, b| T::from((a != false.into()) ^ (b != false.into()));
    BitAnd [] u8: |a, b| a & b;
    BitOr [] u8: |a, b| a | b;
    BitXor [] u8: |a, b| a ^ b;
    ComplexProduct [T: Number] [T; 2]:
        |a, b| [a[0].times(b[0]).minus(a[1].times(b[1])), a[0].times(b[1]).plus(a[1].times(b[0]))];
    MinLocation [V: Number, I: Number] Pair<V, I>: |a, b| a.choose(b, a.0.is_below(b.0), b.0.is_below(a.0));
    MaxLocation [V: Number, I: Number] Pair<V, I>: |a, b| a.choose(b, b.0.is_below(a.0), a.0.is_below(b.0));
}

#[inline(always)]
unsafe fn each<T, R: Rule<T>>(left: *const u8, right: *const u8, out: *mut u8, bytes: usize) {
    let (left, right, out) = (left.cast::<T>(), right.cast::<T>(), out.cast::<T>());
    for at in 0..bytes / size_of::<T>() {
        // SAFETY: the caller vouches for `bytes` at all three.
        unsafe { out.add(at).write_unaligned(R::apply(left.add(at).read_unaligned(), right.add(at).read_unaligned())) }
    }
}

/// Computes a cache line before it stores any of it, which vectorises even though `out` may be an operand.
#[inline(always)]
unsafe fn by_lines<T, R: Rule<T>>(left: *const u8, right: *const u8, out: *mut u8, bytes: usize) {
    let mut at = 0;
    // SAFETY: every access ends at or before `bytes`, for which the caller vouches.
    unsafe {
        while at + 64 <= bytes {
            let mut line = MaybeUninit::<[u8; 64]>::uninit();
            each::<T, R>(left.add(at), right.add(at), line.as_mut_ptr().cast(), 64);
            out.add(at).cast::<MaybeUninit<[u8; 64]>>().write(line);
            at += 64;
        }
        each::<T, R>(left.add(at), right.add(at), out.add(at), bytes % 64);
    }
}

fn kernel<T, R: Rule<T>>(isa: Isa) -> Kernel {
    // Vectors have no lanes for the others, so one plain loop serves every processor.
    if const { size_of::<T>() > 16 || align_of::<T>() > 8 || !size_of::<T>().is_power_of_two() } {
        return each::<T, R>;
    }
    versions!(isa, [T, R: Rule<T>] [T, R] (left: *const u8, right: *const u8, out: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { by_lines::<T, R>(left, right, out, bytes) }
    })
}

/// The kernel for `operator` on `element`, if the standard defines one.
pub(super) fn select(operator: Operator, element: Predefined, isa: Isa) -> Option<Kernel> {
    use Operator as O;
    match (operator, element.family()) {
        (O::BitAnd, Family::Integer | Family::Byte) => Some(kernel::<u8, BitAnd>(isa)),
        (O::BitOr, Family::Integer | Family::Byte) => Some(kernel::<u8, BitOr>(isa)),
        (O::BitXor, Family::Integer | Family::Byte) => Some(kernel::<u8, BitXor>(isa)),
        (_, Family::Integer) | (O::LogicalAnd | O::LogicalOr | O::LogicalXor, Family::Logical) => {
            let signed = matches!(element.scalar(), Scalar::Signed(_));
            match element.size() {
                1 => integer::<i8, u8>(operator, signed, isa),
                2 => integer::<i16, u16>(operator, signed, isa),
                4 => integer::<i32, u32>(operator, signed, isa),
                8 => integer::<i64, u64>(operator, signed, isa),
                _ => integer::<i128, u128>(operator, signed, isa),
            }
        }
        (_, family @ (Family::Real | Family::Complex)) => match element.scalar() {
            Scalar::Half => floating::<f16>(operator, family, isa),
            Scalar::Brain => floating::<bf16>(operator, family, isa),
            Scalar::Single => floating::<f32>(operator, family, isa),
            Scalar::Double => floating::<f64>(operator, family, isa),
            Scalar::Extended => floating::<LongDouble>(operator, family, isa),
            _ => floating::<Quad>(operator, family, isa),
        },
        (O::MinLocation | O::MaxLocation, Family::Pair(..)) => Some(match element {
            Predefined::FloatInt => location::<f32, i32>(operator, isa),
            Predefined::DoubleInt => location::<f64, i32>(operator, isa),
            Predefined::LongInt => location::<i64, i32>(operator, isa),
            Predefined::ShortInt => location::<i16, i32>(operator, isa),
            Predefined::LongDoubleInt => location::<LongDouble, i32>(operator, isa),
            Predefined::TwoReal => location::<f32, f32>(operator, isa),
            Predefined::TwoDoublePrecision => location::<f64, f64>(operator, isa),
            _ => location::<i32, i32>(operator, isa),
        }),
        _ => None,
    }
}

/// Only comparisons care about the sign.
fn integer<S: Number, U: Number + From<bool> + Eq>(operator: Operator, signed: bool, isa: Isa) -> Option<Kernel> {
    Some(match operator {
        Operator::Sum => kernel::<U, Sum>(isa),
        Operator::Product => kernel::<U, Product>(isa),
        Operator::Min if signed => kernel::<S, Min>(isa),
        Operator::Max if signed => kernel::<S, Max>(isa),
        Operator::Min => kernel::<U, Min>(isa),
        Operator::Max => kernel::<U, Max>(isa),
        Operator::LogicalAnd => kernel::<U, And>(isa),
        Operator::LogicalOr => kernel::<U, Or>(isa),
        Operator::LogicalXor => kernel::<U, Xor>(isa),
        _ => return None,
    })
}

fn floating<T: Number>(operator: Operator, family: Family, isa: Isa) -> Option<Kernel> {
    Some(match (operator, family) {
        (Operator::Sum, _) => kernel::<T, Sum>(isa),
        (Operator::Product, Family::Real) => kernel::<T, Product>(isa),
        (Operator::Product, _) => kernel::<[T; 2], ComplexProduct>(isa),
        (Operator::Min, Family::Real) => kernel::<T, Min>(isa),
        (Operator::Max, Family::Real) => kernel::<T, Max>(isa),
        _ => return None,
    })
}

fn location<V: Number, I: Number>(operator: Operator, isa: Isa) -> Kernel {
    match operator {
        Operator::MinLocation => kernel::<Pair<V, I>, MinLocation>(isa),
        _ => kernel::<Pair<V, I>, MaxLocation>(isa),
    }
}

/// `MPI_REPLACE`.
pub(super) unsafe fn keep_left(left: *const u8, _: *const u8, out: *mut u8, bytes: usize) {
    // SAFETY: the caller vouches for both, and they are equal or apart.
    unsafe { copy_bytes(left, out, bytes) }
}

/// `MPI_NO_OP`.
pub(super) unsafe fn keep_right(_: *const u8, right: *const u8, out: *mut u8, bytes: usize) {
    if right != out {
        // SAFETY: the caller vouches for both, and they are apart.
        unsafe { copy_bytes(right, out, bytes) }
    }
}
