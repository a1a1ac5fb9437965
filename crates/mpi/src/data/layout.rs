//! MPI's derived datatypes, typed and checked against the memory that they are used on.

use super::memory::by_value;
use super::{Data, DataMut, Element, Input, Output, View};
use std::marker::PhantomData;
use std::ops::Range;
use tutti_base::{Result, ensure, error};
use tutti_datatype::{Axis, Constructor, Datatype, Lengths, Order, Unit};

/// Some of the places in a slice of `T`, in the order in which they travel. Make it once, since that chooses its copy
/// kernels; clones are cheap.
///
/// ```
/// let world = tutti::init()?;
/// let grid: Vec<f64> = (0..12).map(f64::from).collect();
/// let column = tutti::Layout::strided(3, 1, 4)?;
/// assert_eq!(world.all_gather(column.of(&grid[2..])?)?[..3], [2.0, 6.0, 10.0]);
/// assert!(column.of(&grid[4..]).is_err());
/// # tutti::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct Layout<T> {
    datatype: Datatype,
    count: usize,
    /// One more than the last place.
    end: usize,
    element: PhantomData<T>,
}

fn signed(number: usize) -> Result<i64> {
    i64::try_from(number).map_err(|_| error!(Arg, "{number} is more than any memory has elements"))
}

impl<T: Element> Layout<T> {
    /// `count` runs of `length` elements, each `stride` elements after the start of the one before.
    pub fn strided(count: usize, length: usize, stride: usize) -> Result<Self> {
        Self::new(T::datatype().vector(signed(count)?, signed(length)?, signed(stride)?)?)
    }

    /// These ranges, in this order.
    pub fn ranges(ranges: impl IntoIterator<Item = Range<usize>>) -> Result<Self> {
        let blocks = ranges.into_iter().map(|range| Ok((signed(range.len())?, signed(range.start)?)));
        let (lengths, starts): (Vec<_>, Vec<_>) = blocks.collect::<Result<_>>()?;
        let (lengths, displacements) = (Lengths::Each(lengths[..].into()), starts[..].into());
        let inner = T::datatype();
        Self::new(Datatype::new(Constructor::Indexed { lengths, displacements, unit: Unit::Extents, inner })?)
    }

    /// A box within a row-major array. Each axis is the array's length along it, and the box's range.
    pub fn subarray(axes: impl IntoIterator<Item = (usize, Range<usize>)>) -> Result<Self> {
        let axis = |(size, range): (usize, Range<usize>)| {
            Ok(Axis { size: signed(size)?, length: signed(range.len())?, start: signed(range.start)? })
        };
        let axes = axes.into_iter().map(axis).collect::<Result<_>>()?;
        Self::new(Datatype::new(Constructor::Subarray { axes, order: Order::C, inner: T::datatype() })?)
    }

    /// No displacement of `datatype` is negative.
    fn new(datatype: Datatype) -> Result<Self> {
        let count = datatype.size().checked_div(T::PACKED_SIZE).unwrap_or(0);
        let end = match count {
            0 => 0,
            _ => ((datatype.true_lower_bound() + datatype.true_extent()) as usize).div_ceil(size_of::<T>()),
        };
        Ok(Self { datatype: datatype.try_commit()?.clone(), count, end, element: PhantomData })
    }

    /// The same places in a row of `element`.
    pub(crate) fn made_of(&self, element: &Datatype) -> Result<Datatype> {
        let mut constructor = self.datatype.constructor().expect("every layout has one constructor over T").clone();
        constructor.inner_types_mut().fill(element.clone());
        Datatype::new(constructor)
    }

    /// How many elements it selects.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Those places of `row`, which must have them all.
    pub fn of<B: Input<Element = T>>(&self, row: B) -> Result<Selection<B>> {
        let (length, end) = (row.input().start().map(|_| row.input().count())?, self.end);
        ensure!(end <= length, Buffer, "the layout reaches over {end} elements, but there are only {length}");
        Ok(Selection { row, datatype: self.datatype.clone(), count: self.count })
    }
}

/// A [`Layout`] over a row of elements. It can be received into if the row can.
#[derive(Debug)]
pub struct Selection<B> {
    pub(crate) row: B,
    datatype: Datatype,
    count: usize,
}

impl<B> Selection<B> {
    /// The whole row.
    pub fn into_inner(self) -> B {
        self.row
    }
}

const CHECKED: &str = "a selection is made only of a row";

// SAFETY: the places are within the row, whose length cannot change while it is here.
unsafe impl<B: Input> Data for Selection<B> {
    type Element = B::Element;

    fn locate(&self) -> View<'_, B::Element> {
        // SAFETY: as above.
        unsafe { View::shaped(self.row.input().start().expect(CHECKED), self.count, self.datatype.clone()) }
    }
}

// SAFETY: as for `Data`.
unsafe impl<B: Output> DataMut for Selection<B> {
    fn locate_mut(&mut self) -> View<'_, B::Element> {
        // SAFETY: as above.
        unsafe { View::shaped(self.row.output().start().expect(CHECKED), self.count, self.datatype.clone()) }
    }
}

by_value!([B] Selection<B>);
