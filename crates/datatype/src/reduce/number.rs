//! Arithmetic on every kind of number that MPI names.

use half::{bf16, f16};
use rustc_apfloat::{Float, ieee};

/// What sums, products and extremes need.
pub(super) trait Number: Copy {
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn is_below(self, other: Self) -> bool;
}

macro_rules! numbers {
    ($($type:ty),* => |$a:ident, $b:ident| $plus:expr, $minus:expr, $times:expr, $below:expr) => {$(
        impl Number for $type {
            numbers!(@method plus -> Self, $a, $b, $plus);
            numbers!(@method minus -> Self, $a, $b, $minus);
            numbers!(@method times -> Self, $a, $b, $times);
            numbers!(@method is_below -> bool, $a, $b, $below);
        }
    )*};
    (@method $name:ident -> $result:ty, $a:ident, $b:ident, $value:expr) => {
        #[inline(always)]
        fn $name(self, $b: Self) -> $result {
            let $a = self;
            $value
        }
    };
}

numbers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128 =>
    |a, b| a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a < b);
numbers!(f16, bf16, f32, f64 => |a, b| a + b, a - b, a * b, a < b);

/// IEEE binary128, computed in software.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Quad(u128);

impl Quad {
    fn soft(self) -> ieee::Quad {
        ieee::Quad::from_bits(self.0)
    }
}

numbers!(Quad => |a, b|
    Self((a.soft() + b.soft()).value.to_bits()),
    Self((a.soft() - b.soft()).value.to_bits()),
    Self((a.soft() * b.soft()).value.to_bits()),
    a.soft() < b.soft());

/// C's `long double`.
#[cfg(not(target_arch = "x86_64"))]
pub(super) type LongDouble = Quad;

/// C's `long double`: 80 bits for the x87, and padding.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct LongDouble(u128);

#[cfg(target_arch = "x86_64")]
mod x87 {
    use super::{LongDouble, Number};

    /// Runs instructions with `$a` in `st(1)` and `$b` in `st(0)`. They must leave the x87's stack empty.
    macro_rules! x87 {
        ($a:ident, $b:ident, $($instruction:literal),*; $($operand:tt)*) => {
            // SAFETY: it reads two local numbers, writes only its operand, and declares the x87's registers lost.
            unsafe {
                std::arch::asm!(
                    "fld tbyte ptr [{a}]", "fld tbyte ptr [{b}]", $($instruction,)*
                    a = in(reg) &raw const $a, b = in(reg) &raw const $b, $($operand)*,
                    out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
                    out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
                    options(nostack),
                )
            }
        };
    }

    macro_rules! arithmetic {
        ($a:ident, $b:ident, $instruction:literal) => {{
            // Zeroed padding, so that results compare equal bit for bit.
            let mut result = LongDouble(0);
            x87!($a, $b, $instruction, "fstp tbyte ptr [{result}]"; result = in(reg) &raw mut result);
            result
        }};
    }

    numbers!(LongDouble => |a, b|
        arithmetic!(a, b, "faddp st(1), st"),
        arithmetic!(a, b, "fsubp st(1), st"),
        arithmetic!(a, b, "fmulp st(1), st"),
        {
            let below: u8;
            x87!(a, b, "fucomip st, st(1)", "fstp st(0)", "seta {below}"; below = out(reg_byte) below);
            below != 0
        }
    );
}
