//! Every operator on every type, against plain arithmetic on small numbers.

use super::{buffer, named, noise};
use crate::kernel::Isa;
use crate::{Datatype, Family, Operation, Operator, Predefined, Reduction, Scalar};
use rustc_apfloat::{Float, ieee};
use tutti_base::Class;

fn encode(value: i128, scalar: Scalar) -> Vec<u8> {
    fn float<F: Float>(value: i128) -> u128 {
        F::from_i128(value).value.to_bits()
    }
    let bits = match scalar {
        Scalar::Signed(_) | Scalar::Unsigned(_) => value as u128,
        Scalar::Half => float::<ieee::Half>(value),
        Scalar::Brain => float::<ieee::BFloat>(value),
        Scalar::Single => float::<ieee::Single>(value),
        Scalar::Double => float::<ieee::Double>(value),
        Scalar::Extended => float::<ieee::X87DoubleExtended>(value),
        Scalar::Quad => float::<ieee::Quad>(value),
    };
    bits.to_le_bytes()[..scalar.size()].to_vec()
}

/// An element from two numbers, of which only complex numbers and pairs use the second.
fn element([first, second]: [i128; 2], predefined: Predefined) -> Vec<u8> {
    let rest = match predefined.family() {
        Family::Complex => encode(second, predefined.scalar()),
        Family::Pair(_, index) => encode(second, index.scalar()),
        _ => vec![],
    };
    [encode(first, predefined.scalar()), rest].concat()
}

/// The result, or `None` where the operator is not defined.
fn expected(operator: Operator, predefined: Predefined, [a, i]: [i128; 2], [b, j]: [i128; 2]) -> Option<[i128; 2]> {
    use {Family::*, Operator::*};
    let order = |&value: &i128| (matches!(predefined.scalar(), Scalar::Unsigned(_)) && value < 0, value);
    let first = match (operator, predefined.family()) {
        (Replace, _) => return Some([a, i]),
        (NoOp, _) => return Some([b, j]),
        (Sum, Integer | Real | Complex) => return Some([a + b, i + j]),
        (Product, Complex) => return Some([a * b - i * j, a * j + i * b]),
        (MinLocation, Pair(..)) => return Some([a, i].min([b, j])),
        (MaxLocation, Pair(..)) => return Some(if (a, j) > (b, i) { [a, i] } else { [b, j] }),
        (Product, Integer | Real) => a * b,
        (Min, Integer | Real) => std::cmp::min_by_key(a, b, order),
        (Max, Integer | Real) => std::cmp::max_by_key(a, b, order),
        (LogicalAnd, Integer | Logical) => i128::from(a != 0 && b != 0),
        (LogicalOr, Integer | Logical) => i128::from(a != 0 || b != 0),
        (LogicalXor, Integer | Logical) => i128::from((a != 0) != (b != 0)),
        (BitAnd, Integer | Byte) => a & b,
        (BitOr, Integer | Byte) => a | b,
        (BitXor, Integer | Byte) => a ^ b,
        _ => return None,
    };
    Some([first, 0])
}

#[test]
fn every_operator_on_every_type() {
    for (&operator, &predefined) in
        Operator::ALL.iter().flat_map(|operator| Predefined::ALL.iter().map(move |other| (operator, other)))
    {
        // Floating point gets no zeros, whose sign the model lacks.
        let odd = i128::from(matches!(predefined.family(), Family::Real | Family::Complex));
        let operand = |salt| {
            noise(2 * 131, salt)
                .chunks(2)
                .map(|two| [0, 1].map(|at| (i128::from(two[at] % 9) - 4) | odd))
                .collect::<Vec<_>>()
        };
        let (left, right) = (operand(8), operand(9));
        let results: Option<Vec<_>> =
            left.iter().zip(&right).map(|(&a, &b)| expected(operator, predefined, a, b)).collect();
        for isa in Isa::available().filter(|_| predefined.size() > 0) {
            let reduction = Reduction::for_isa(&operator.into(), &named(predefined), isa);
            let Some(results) = &results else {
                assert_eq!(reduction.err().map(|error| error.class()), Some(Class::Op), "{operator:?} {predefined:?}");
                continue;
            };
            // A leading byte misaligns everything.
            let packed = |values: &[[i128; 2]]| {
                [0].into_iter().chain(values.iter().flat_map(|&value| element(value, predefined))).collect::<Vec<_>>()
            };
            for out in 0..3 {
                let mut operands = [packed(&left), packed(&right), packed(&left)];
                let [a, b, result] = [0, 1, out].map(|index| operands[index].as_mut_ptr().wrapping_add(1));
                // SAFETY: all three have this length, and are equal or apart.
                unsafe { reduction.as_ref().unwrap().combine(a, b, result, left.len() * predefined.size()) };
                assert!(operands[out] == packed(results), "{operator:?} {predefined:?} {isa:?} into operand {out}");
            }
        }
    }
}

#[test]
fn wide_floats_do_not_pass_through_double() {
    for predefined in [Predefined::LongDouble, Predefined::Real16] {
        let [small, mut large] = [1, 1 << 62].map(|value| encode(value, predefined.scalar()));
        // SAFETY: both hold one element.
        unsafe {
            Reduction::new(&Operator::Sum.into(), &named(predefined)).unwrap().apply(
                small.as_ptr(),
                large.as_mut_ptr(),
                16,
            )
        };
        assert_eq!(large, encode((1 << 62) + 1, predefined.scalar()));
    }
}

#[test]
fn reducing_while_unpacking_leaves_the_gaps() {
    const TOTAL: usize = 3000;
    for length in [1, 3, 50] {
        let row = named(Predefined::Int).contiguous(length as i64).unwrap().resized(0, 4 * length as i64 + 4).unwrap();
        let (mut memory, incoming) = (vec![1000_i32; 2 * TOTAL], Vec::from_iter(0..TOTAL as i32));
        let (target, sum) =
            (buffer(&mut memory, TOTAL / length, &row), Reduction::new(&Operator::Sum.into(), &row).unwrap());
        for (start, end) in [(1777, TOTAL), (0, 7), (7, 1777)] {
            // SAFETY: the stretch lies within both.
            unsafe { sum.accumulate(incoming[start..].as_ptr().cast(), &target, 4 * start, 4 * (end - start)) };
        }
        let mut expected = vec![1000; 2 * TOTAL];
        (0..TOTAL).for_each(|at| expected[at + at / length] += at as i32);
        assert_eq!(memory, expected);
    }
}

#[test]
fn padded_pairs_reduce_in_place() {
    let (pair, item) =
        (named(Predefined::LongInt), |value: i64, index: i64, padding: i64| [value, index | padding << 32]);
    let mut input = Vec::from_iter((0..700).map(|at| item(at % 3, 1, 5)));
    let mut inout = vec![item(1, 2, 6); 700];
    let reduction = Reduction::new(&Operator::MaxLocation.into(), &pair).unwrap();
    reduction.reduce(&buffer(&mut input, 700, &pair), &buffer(&mut inout, 700, &pair));
    assert!(inout.into_iter().eq((0..700).map(|at| if at % 3 == 0 { item(1, 2, 6) } else { item(at % 3, 1, 6) })));
}

#[test]
fn a_users_function_sees_the_layout_and_the_order() {
    let subtract = Operation::user(false, |input, inout, count, datatype| {
        for item in 0..count as isize {
            let at = datatype.true_lower_bound() + item * datatype.extent();
            // SAFETY: both operands hold `count` items, each one aligned `i64`.
            unsafe {
                let (left, right) = (input.wrapping_offset(at).cast::<i64>(), inout.wrapping_offset(at).cast::<i64>());
                *right = *left - *right;
            }
        }
    });
    let shifted = Datatype::structure([(1, 1 << 40, named(Predefined::Long))]).unwrap();
    for datatype in
        [named(Predefined::Long), shifted.resized(0, 24).unwrap(), shifted.resized(0, -16).unwrap(), shifted]
    {
        let reduction = Reduction::new(&subtract, &datatype).unwrap();
        assert!(!reduction.is_commutative() && reduction.unit() == 8);
        for out in 0..3 {
            let mut operands = [Vec::from_iter(0..1500_i64), vec![7; 1500], vec![0; 1500]];
            let [a, b, result] = [0, 1, out].map(|index| operands[index].as_mut_ptr().cast::<u8>());
            // SAFETY: all three have this length, and are equal or apart.
            unsafe { reduction.combine(a, b, result, 8 * 1500) };
            assert!(operands[out].iter().copied().eq(-7..1493));
        }
    }
}

#[test]
fn a_mixed_type_takes_no_arithmetic() {
    let mixed = Datatype::structure([(1, 0, named(Predefined::Int)), (1, 4, named(Predefined::Float))]).unwrap();
    assert_eq!(Reduction::new(&Operator::Sum.into(), &mixed).err().map(|error| error.class()), Some(Class::Op));
    assert!(Reduction::new(&Operator::Replace.into(), &mixed).is_ok());
}
