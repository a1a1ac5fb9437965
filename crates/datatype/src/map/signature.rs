//! The sequence of basic elements in a type, apart from where they lie.

use crate::{Family, Predefined};
use std::sync::Arc;

/// A place in a stream of elements, in three measures.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    pub bytes: usize,
    pub elements: usize,
    pub external_bytes: usize,
}

impl Position {
    fn after(element: Predefined) -> Self {
        let elements = if matches!(element.family(), Family::Pair(..)) { 2 } else { 1 };
        Self { bytes: element.size(), elements, external_bytes: element.external_size() }
    }

    fn advanced(self, step: Self, times: usize) -> Self {
        Self {
            bytes: self.bytes.saturating_add(step.bytes.saturating_mul(times)),
            elements: self.elements + step.elements * times,
            external_bytes: self.external_bytes.saturating_add(step.external_bytes.saturating_mul(times)),
        }
    }
}

/// A pattern that repeats for ever. Only a struct makes a new one; every other type repeats its inner type's.
#[derive(Clone, Debug)]
pub(crate) enum Signature {
    Uniform(Predefined),
    Mixed(Arc<[Part]>),
}

/// Whole periods of a signature, up to `end` within the period of a mixed one.
#[derive(Debug)]
pub(crate) struct Part {
    signature: Signature,
    end: Position,
}

/// Basic elements of one type that follow each other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub start: Position,
    pub element: Predefined,
    /// Where, in packed bytes, another type may follow.
    pub end: usize,
}

impl Signature {
    /// One stretch after another, each of the given number of bytes.
    pub fn sequence(stretches: impl Iterator<Item = (Signature, usize)>) -> Self {
        let (mut parts, mut end) = (Vec::<Part>::new(), Position::default());
        for (signature, bytes) in stretches.filter(|&(_, bytes)| bytes > 0) {
            let period = signature.period();
            end = end.advanced(period, bytes / period.bytes);
            match parts.last_mut() {
                Some(last) if last.signature.is(&signature) => last.end = end,
                _ => parts.push(Part { signature, end }),
            }
        }
        match parts.len() {
            0 | 1 => parts.pop().map_or(Self::Uniform(Predefined::Byte), |part| part.signature),
            _ => Self::Mixed(parts.into()),
        }
    }

    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Uniform(one), Self::Uniform(other)) => one == other,
            (Self::Mixed(one), Self::Mixed(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }

    pub fn period(&self) -> Position {
        match self {
            Self::Uniform(element) => Position::after(*element),
            Self::Mixed(parts) => parts[parts.len() - 1].end,
        }
    }

    /// The run from the last edge of an element at or before `target`, as `measure` counts.
    pub fn seek(&self, measure: impl Fn(&Position) -> usize, target: usize) -> Run {
        let (mut signature, mut start, mut end) = (self, Position::default(), usize::MAX);
        loop {
            let period = signature.period();
            start = start.advanced(period, (target - measure(&start)).checked_div(measure(&period)).unwrap_or(0));
            let within = target.saturating_sub(measure(&start));
            match signature {
                Self::Mixed(parts) => {
                    let index = parts.partition_point(|part| measure(&part.end) <= within);
                    end = start.advanced(parts[index].end, 1).bytes;
                    start = index.checked_sub(1).map_or(start, |before| start.advanced(parts[before].end, 1));
                    signature = &parts[index].signature;
                }
                &Self::Uniform(element) => {
                    let Family::Pair(value, index) = element.family() else { return Run { start, element, end } };
                    let first = Position::after(value);
                    let (start, element) =
                        if within < measure(&first) { (start, value) } else { (start.advanced(first, 1), index) };
                    return Run { start, element, end: start.bytes.saturating_add(element.size()) };
                }
            }
        }
    }
}
