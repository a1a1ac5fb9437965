//! Sizes and bounds, by the standard's rules and in checked arithmetic.

use super::constructor::with_blocks;
use super::{Constructor, Integers, Lengths};
use crate::Predefined;
use tutti_base::{Error, Result, ensure, error};

/// One end of a type's extent.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bound {
    pub at: i64,
    /// Set by resizing, `MPI_LB` or `MPI_UB`. A marked bound outranks any data in every enclosing type.
    marked: bool,
}

impl Bound {
    fn outermost(self, other: Self, pick: fn(i64, i64) -> i64) -> Self {
        match (self.marked, other.marked) {
            (true, false) => self,
            (false, true) => other,
            (marked, _) => Self { at: pick(self.at, other.at), marked },
        }
    }
}

/// The measures of a type map. The true bounds of a type without data are 0.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bounds {
    pub size: i64,
    pub lower: Bound,
    pub upper: Bound,
    pub true_lower: i64,
    pub true_upper: i64,
    alignment: u8,
}

#[cold]
fn too_large() -> Error {
    error!(Count, "the datatype's size or bounds do not fit in 64 bits; use smaller counts, strides or displacements")
}

fn not_negative(value: i64, what: &str) -> Result<()> {
    ensure!(value >= 0, Count, "{what} is {value}; it must not be negative");
    Ok(())
}

impl Bounds {
    #[inline]
    pub fn predefined(predefined: Predefined) -> Self {
        Self {
            size: predefined.size() as i64,
            lower: Bound { at: 0, marked: predefined == Predefined::LowerBound },
            upper: Bound { at: predefined.extent() as i64, marked: predefined == Predefined::UpperBound },
            true_lower: 0,
            true_upper: predefined.true_extent() as i64,
            alignment: predefined.alignment() as u8,
        }
    }

    #[inline]
    pub fn extent(&self) -> i64 {
        self.upper.at - self.lower.at
    }

    /// Checks the arguments of a constructor that has no expansion, and measures its result.
    pub fn of(constructor: &Constructor) -> Result<Self> {
        let bounds = match constructor {
            Constructor::Duplicate { inner } => return Ok(inner.bounds()),
            Constructor::Contiguous { count, inner } => {
                not_negative(*count, "count")?;
                inner.bounds().row(*count, 0)
            }
            Constructor::Vector { count, length, stride, unit, inner } => {
                not_negative(*count, "count")?;
                not_negative(*length, "blocklength")?;
                let stride = if *count > 1 && *length > 0 { stride.checked_mul(unit.bytes(inner)) } else { Some(0) };
                match (stride, *count == 0 || *length == 0) {
                    (_, true) => Some(Self::default()),
                    (stride, false) => {
                        stride.and_then(|stride| inner.bounds().row(*length, 0)?.repeated(*count, stride, 0))
                    }
                }
            }
            Constructor::Indexed { lengths, displacements, unit, inner } => {
                check_lengths(lengths, displacements)?;
                inner.bounds().indexed(lengths, displacements, unit.bytes(inner))
            }
            Constructor::Struct { lengths, displacements, fields } => {
                check_each_length(lengths, displacements)?;
                ensure!(fields.len() == lengths.len(), Arg, "there must be one type for each block");
                let mut rows = (0..fields.len())
                    .filter(|&index| lengths.get(index) > 0)
                    .map(|index| fields[index].bounds().row(lengths.get(index), displacements.get(index)));
                let first = rows.next().unwrap_or(Some(Self::default()));
                rows.fold(first, |union, row| union?.union(row?))
            }
            Constructor::Resized { lower_bound, extent, inner } => lower_bound.checked_add(*extent).map(|upper| Self {
                lower: Bound { at: *lower_bound, marked: true },
                upper: Bound { at: upper, marked: true },
                ..inner.bounds()
            }),
            Constructor::Subarray { .. } | Constructor::Distributed { .. } | Constructor::Fortran(_) => {
                unreachable!("these are measured by their expansions")
            }
        };
        bounds.and_then(Self::finished).ok_or_else(too_large)
    }

    /// `count` copies, an extent apart, from `start`.
    pub fn row(self, count: i64, start: i64) -> Option<Self> {
        self.repeated(count, self.extent(), start)
    }

    fn repeated(self, count: i64, stride: i64, start: i64) -> Option<Self> {
        if count == 0 {
            return Some(Self::default());
        }
        let last = start.checked_add((count - 1).checked_mul(stride)?)?;
        self.scattered(count, start.min(last), start.max(last))
    }

    /// `count` copies, of which the outermost lie at `lowest` and `highest`.
    fn scattered(mut self, count: i64, lowest: i64, highest: i64) -> Option<Self> {
        self.size = self.size.checked_mul(count)?;
        self.lower.at = self.lower.at.checked_add(lowest)?;
        self.upper.at = self.upper.at.checked_add(highest)?;
        if self.size > 0 {
            self.true_lower = self.true_lower.checked_add(lowest)?;
            self.true_upper = self.true_upper.checked_add(highest)?;
        }
        Some(self)
    }

    fn indexed(self, lengths: &Lengths, displacements: &Integers, unit: i64) -> Option<Self> {
        // Displacements in extents are scaled once, at the end.
        let ((count, lowest, highest), scale) = match unit == self.extent() {
            true => (with_blocks!(lengths, displacements, |blocks| reach(blocks, 1))?, unit),
            false => (with_blocks!(lengths, displacements, |blocks| reach(blocks, self.extent()))?, 1),
        };
        if count == 0 {
            return Some(Self::default());
        }
        let (one, other) = (lowest.checked_mul(scale)?, highest.checked_mul(scale)?);
        self.scattered(count, one.min(other), one.max(other))
    }

    fn union(self, other: Self) -> Option<Self> {
        let (true_lower, true_upper) = match (self.size, other.size) {
            (_, 0) => (self.true_lower, self.true_upper),
            (0, _) => (other.true_lower, other.true_upper),
            _ => (self.true_lower.min(other.true_lower), self.true_upper.max(other.true_upper)),
        };
        Some(Self {
            size: self.size.checked_add(other.size)?,
            lower: self.lower.outermost(other.lower, i64::min),
            upper: self.upper.outermost(other.upper, i64::max),
            true_lower,
            true_upper,
            alignment: self.alignment.max(other.alignment),
        })
    }

    /// Pads the extent to the alignment unless its end is marked, and makes sure that both extents fit.
    fn finished(mut self) -> Option<Self> {
        if self.size == 0 && !self.lower.marked && !self.upper.marked {
            return Some(Self::default());
        }
        if !self.upper.marked && self.alignment > 1 {
            let padding = self.lower.at.wrapping_sub(self.upper.at) & i64::from(self.alignment - 1);
            self.upper.at = self.upper.at.checked_add(padding)?;
        }
        self.upper.at.checked_sub(self.lower.at)?;
        self.true_upper.checked_sub(self.true_lower)?;
        Some(self)
    }
}

/// The number of copies in blocks whose copies lie `step` apart, and the lowest and highest place of one.
#[inline(always)]
fn reach(blocks: impl Iterator<Item = (i64, i64)>, step: i64) -> Option<(i64, i64, i64)> {
    let (mut count, mut lowest, mut highest) = (0_i64, i64::MAX, i64::MIN);
    for (length, first) in blocks.filter(|&(length, _)| length > 0) {
        let last = first.checked_add((length - 1).checked_mul(step)?)?;
        let (low, high) = if step < 0 { (last, first) } else { (first, last) };
        (count, lowest, highest) = (count.checked_add(length)?, lowest.min(low), highest.max(high));
    }
    Some((count, lowest, highest))
}

fn check_lengths(lengths: &Lengths, displacements: &Integers) -> Result<()> {
    match lengths {
        Lengths::Same(length) => not_negative(*length, "blocklength"),
        Lengths::Each(lengths) => check_each_length(lengths, displacements),
    }
}

fn check_each_length(lengths: &Integers, displacements: &Integers) -> Result<()> {
    ensure!(lengths.len() == displacements.len(), Arg, "there must be one displacement for each block");
    if matches!(lengths, Integers::Narrow(lengths) if lengths.iter().fold(0, |signs, length| signs | length) >= 0) {
        return Ok(());
    }
    let negative = lengths.iter().enumerate().find(|&(_, length)| length < 0);
    negative.map_or(Ok(()), |(index, length)| not_negative(length, &format!("the length of block {index}")))
}
