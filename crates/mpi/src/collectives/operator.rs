//! What reductions compute.

use crate::sealed::Sealed;
use crate::{Element, unwinding};
use std::panic::{AssertUnwindSafe, catch_unwind};
use tutti_base::Result;
use tutti_datatype::{Datatype, Operation, Operator as Predefined, Reduction};

/// How a reduction combines elements of `T`: [`Sum`] and its kin, [`commutative`] or [`associative`].
/// Every rank gets the same bits, on every run.
pub trait Operator<T: Element>: Sealed {
    #[doc(hidden)]
    fn reduction(self) -> Result<Reduction>;
}

/// An [`Operator`] that needs no code of the user's, and so can run on another rank: [`Sum`] and its kin.
pub trait PredefinedOperator<T: Element>: Operator<T> {
    #[doc(hidden)]
    fn predefined(self) -> Predefined;
}

/// An element that the predefined operators take: an integer other than `u128`, a float, or an array of those.
pub trait Number: Element + Sealed {
    /// The type of its smallest parts.
    #[doc(hidden)]
    type Scalar: Element;
}

/// A [`Number`] with bits to combine.
pub trait Integer: Number {}

macro_rules! numbers {
    ($($number:ty $(: $integer:ident)?),*) => {$(
        impl Sealed for $number {}
        impl Number for $number {
            type Scalar = Self;
        }
        $(impl $integer for $number {})?
    )*};
}

numbers!(i8: Integer, i16: Integer, i32: Integer, i64: Integer, i128: Integer, isize: Integer);
numbers!(u8: Integer, u16: Integer, u32: Integer, u64: Integer, usize: Integer, f32, f64);

impl<T: Number, const N: usize> Sealed for [T; N] {}

impl<T: Number, const N: usize> Number for [T; N] {
    type Scalar = T::Scalar;
}

impl<T: Integer, const N: usize> Integer for [T; N] {}

#[inline(always)]
fn predefined<T: Number>(operator: Predefined) -> Result<Reduction> {
    let element = T::Scalar::datatype().as_predefined().expect("a scalar is a predefined type");
    // With only one source, the result stays in registers.
    loop {
        match Reduction::known(operator, element) {
            Some(reduction) => return Ok(reduction),
            None => make_known(operator, &T::Scalar::datatype())?,
        }
    }
}

#[cold]
fn make_known(operator: Predefined, scalar: &Datatype) -> Result<()> {
    Reduction::new(&operator.into(), scalar).map(drop)
}

macro_rules! operators {
    ($($name:ident: $bound:ident, $meaning:literal;)*) => {$(
        #[doc = $meaning]
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Sealed for $name {}

        impl<T: $bound> Operator<T> for $name {
            #[inline(always)]
            fn reduction(self) -> Result<Reduction> {
                predefined::<T>(Predefined::$name)
            }
        }

        impl<T: $bound> PredefinedOperator<T> for $name {
            #[inline(always)]
            fn predefined(self) -> Predefined {
                Predefined::$name
            }
        }
    )*};
}

operators! {
    Sum: Number, "The sum. That of integers wraps around.";
    Product: Number, "The product. That of integers wraps around.";
    Min: Number, "The least.";
    Max: Number, "The greatest.";
    BitAnd: Integer, "The bits that all have.";
    BitOr: Integer, "The bits that any has.";
    BitXor: Integer, "The bits that an odd number have.";
}

/// A user's [`Operator`], from [`commutative`] or [`associative`].
#[derive(Clone, Copy)]
pub struct Custom<C> {
    combine: C,
    is_commutative: bool,
}

/// The operator `combine`, which is associative and whose operands may be swapped. If it panics, the job ends.
///
/// ```
/// #[derive(Clone, Copy, tutti::Element)]
/// struct Peak {
///     height: f64,
///     rank: usize,
/// }
///
/// let world = tutti::init()?;
/// let higher = tutti::commutative(|a: Peak, b: Peak| if (a.height, a.rank) > (b.height, b.rank) { a } else { b });
/// let peak = world.all_reduce(Peak { height: 1.0, rank: world.rank() }, higher)?;
/// assert_eq!(peak.rank, world.size() - 1);
/// # tutti::Result::<()>::Ok(())
/// ```
pub fn commutative<T: Element, C: Fn(T, T) -> T + Send + Sync + 'static>(combine: C) -> Custom<C> {
    Custom { combine, is_commutative: true }
}

/// The operator `combine`, whose first operand comes from the lower ranks. If it panics, the job ends.
pub fn associative<T: Element, C: Fn(T, T) -> T + Send + Sync + 'static>(combine: C) -> Custom<C> {
    Custom { combine, is_commutative: false }
}

impl<C> Sealed for Custom<C> {}

impl<T: Element, C: Fn(T, T) -> T + Send + Sync + 'static> Operator<T> for Custom<C> {
    fn reduction(self) -> Result<Reduction> {
        let operation = Operation::user(self.is_commutative, move |lower, higher, count, _| {
            let (lower, higher) = (lower.cast::<T>(), higher.cast::<T>());
            // SAFETY: an operation is shown `count` elements on each side, and any bytes are an element.
            let combine_one = |at| unsafe {
                let combined = (self.combine)(lower.add(at).read_unaligned(), higher.add(at).read_unaligned());
                higher.add(at).write_unaligned(combined);
            };
            let combined = catch_unwind(AssertUnwindSafe(|| (0..count).for_each(combine_one)));
            combined.unwrap_or_else(|_| unwinding::abort("in the operator of a reduction"));
        });
        Reduction::new(&operation, &T::datatype())
    }
}
