//! A type map as the standard defines it: a plain list of elements. And random types to hold to it.

use crate::{Axis, Constructor, Datatype, Distribution, Family, Integers, Lengths, Order, Predefined, Share, Unit};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub elements: Vec<(isize, Predefined)>,
    /// The bounds of each part, and whether they were set by resizing.
    parts: Vec<(isize, isize, bool)>,
}

impl Model {
    pub fn of(datatype: &Datatype) -> Self {
        let Some(constructor) = datatype.constructor() else { return Self::named(datatype.element().unwrap()) };
        let inner: Vec<_> = constructor.inner_types().iter().map(Self::of).collect();
        let extent = inner.first().map_or(0, Self::extent) as i64;
        let scale = |unit: &Unit| if *unit == Unit::Bytes { 1 } else { extent };
        let mut model = Self::default();
        match constructor {
            Constructor::Duplicate { .. } => model.add(&inner[0], 1, 0),
            Constructor::Contiguous { count, .. } => model.add(&inner[0], *count, 0),
            Constructor::Vector { count, length, stride, unit, .. } => {
                (0..*count).for_each(|index| model.add(&inner[0], *length, index * stride * scale(unit)));
            }
            Constructor::Indexed { lengths, displacements, unit, .. } => {
                for (index, displacement) in displacements.iter().enumerate() {
                    model.add(&inner[0], lengths.get(index), displacement * scale(unit));
                }
            }
            Constructor::Struct { lengths, displacements, .. } => {
                (0..inner.len())
                    .for_each(|index| model.add(&inner[index], lengths.get(index), displacements.get(index)));
            }
            Constructor::Resized { lower_bound, extent, .. } => {
                model.add(&inner[0], 1, 0);
                model.parts = vec![(*lower_bound as isize, (lower_bound + extent) as isize, true)];
            }
            Constructor::Subarray { axes, order, .. } => {
                let sizes: Vec<_> = axes.iter().map(|axis| axis.size).collect();
                model.choose(&inner[0], &sizes, *order, |axis, at| {
                    (0..axes[axis].length).contains(&(at - axes[axis].start))
                });
            }
            Constructor::Distributed { rank, shares, order, .. } => {
                let sizes: Vec<_> = shares.iter().map(|share| share.size).collect();
                model.choose(&inner[0], &sizes, *order, |axis, at| {
                    let Share { size, distribution, block, processes } = shares[axis];
                    let default =
                        if distribution == Distribution::Cyclic { 1 } else { (size + processes - 1) / processes };
                    let below: i64 = shares[axis + 1..].iter().map(|share| share.processes).product();
                    at / block.unwrap_or(default) % processes == rank / below % processes
                });
            }
            Constructor::Fortran(_) => return Self::named(datatype.element().unwrap()),
        }
        model
    }

    fn named(predefined: Predefined) -> Self {
        let elements = match predefined.family() {
            Family::Pair(value, index) => {
                vec![(0, value), (value.size().next_multiple_of(index.size()) as isize, index)]
            }
            _ => vec![(0, predefined)],
        };
        let parts = elements.iter().map(|&(at, element)| (at, at + element.size() as isize, false)).collect();
        Self { elements, parts }
    }

    fn add(&mut self, inner: &Self, count: i64, start: i64) {
        let ((lower, upper), marked) = (inner.bounds(), inner.is_marked());
        for shift in (0..count as isize).map(|index| start as isize + index * (upper - lower)) {
            self.elements.extend(inner.elements.iter().map(|&(at, element)| (at + shift, element)));
            self.parts.push((lower + shift, upper + shift, marked));
        }
    }

    /// Visits every cell of an array in memory order, and keeps those that are `chosen` along every axis.
    fn choose(&mut self, inner: &Self, sizes: &[i64], order: Order, chosen: impl Fn(usize, i64) -> bool) {
        let (cells, extent) = (sizes.iter().product(), inner.extent() as i64);
        for cell in 0..cells {
            let faster = |axis: usize| if order == Order::C { &sizes[axis + 1..] } else { &sizes[..axis] };
            if (0..sizes.len()).all(|axis| chosen(axis, cell / faster(axis).iter().product::<i64>() % sizes[axis])) {
                self.add(inner, 1, cell * extent);
            }
        }
        self.parts = vec![(0, (cells * extent) as isize, true)];
    }

    fn is_marked(&self) -> bool {
        self.parts.iter().any(|part| part.2)
    }

    pub fn bounds(&self) -> (isize, isize) {
        let marked = self.is_marked();
        let parts = || self.parts.iter().filter(|part| part.2 == marked && (marked || !self.elements.is_empty()));
        let (lower, upper) =
            (parts().map(|part| part.0).min().unwrap_or(0), parts().map(|part| part.1).max().unwrap_or(0));
        let alignment = self.elements.iter().map(|(_, element)| element.alignment()).max().unwrap_or(1);
        (lower, if marked { upper } else { lower + ((upper - lower) as usize).next_multiple_of(alignment) as isize })
    }

    fn extent(&self) -> isize {
        let (lower, upper) = self.bounds();
        upper - lower
    }

    /// Where each packed byte of `count` items lies.
    pub fn places(&self, count: usize) -> Vec<isize> {
        let extent = self.extent();
        let item = self.elements.iter().flat_map(|&(at, element)| (at..).take(element.size()));
        (0..count as isize).flat_map(|index| item.clone().map(move |place| place + index * extent)).collect()
    }
}

/// Types of up to four levels, with negative strides and extents, empty blocks and overlaps.
pub fn any_datatype() -> impl Strategy<Value = Datatype> {
    use Predefined::*;
    let leaves = vec![Char, Short, Int, Float, Long, Double, LongDouble, CDoubleComplex, ShortInt, DoubleInt, TwoInt];
    select(leaves).prop_map(Datatype::from).prop_recursive(4, 16, 3, |inner| {
        let small = |datatype: &Datatype| {
            datatype.size() <= 6000 && datatype.true_extent().max(datatype.extent().abs()) <= 40_000
        };
        any_constructor(inner)
            .prop_map(|constructor| Datatype::new(constructor).unwrap())
            .prop_filter("too large", small)
    })
}

/// Lists of either width, by their length.
fn list(values: impl ExactSizeIterator<Item = i64>) -> Integers {
    if values.len().is_multiple_of(3) {
        values.collect()
    } else {
        Integers::Narrow(values.map(|value| value as i32).collect())
    }
}

fn any_constructor(inner: BoxedStrategy<Datatype>) -> impl Strategy<Value = Constructor> {
    let (unit, order) = (select(vec![Unit::Extents, Unit::Bytes]), select(vec![Order::C, Order::Fortran]));
    let count = prop_oneof![0..4_i64, 1..24_i64];
    let axis = (1..6_i64, 0..6_i64, 0..6_i64).prop_map(|(size, length, start)| {
        let length = length.min(size);
        Axis { size, length, start: start.min(size - length) }
    });
    let share = (1..10_i64, 0..4, 1..4_i64, 1..4_i64).prop_map(|(size, kind, block, processes)| match kind {
        0 => Share { size, distribution: Distribution::None, block: None, processes: 1 },
        1 => Share {
            size,
            distribution: Distribution::Block,
            block: (block * processes >= size).then_some(block),
            processes,
        },
        _ => Share { size, distribution: Distribution::Cyclic, block: (kind == 2).then_some(block), processes },
    });
    prop_oneof![
        inner.clone().prop_map(|inner| Constructor::Duplicate { inner }),
        (count.clone(), inner.clone()).prop_map(|(count, inner)| Constructor::Contiguous { count, inner }),
        (count, 0..4_i64, -9..18_i64, unit.clone(), inner.clone()).prop_map(|(count, length, stride, unit, inner)| {
            Constructor::Vector { count, length, stride, unit, inner }
        }),
        (vec((0..5_i64, -12..40_i64), 0..12), any::<bool>(), unit, inner.clone()).prop_map(
            |(blocks, same, unit, inner)| {
                let lengths = match blocks.first() {
                    Some(&(length, _)) if same => Lengths::Same(length),
                    _ => Lengths::Each(list(blocks.iter().map(|block| block.0))),
                };
                Constructor::Indexed { lengths, displacements: list(blocks.iter().map(|block| block.1)), unit, inner }
            }
        ),
        vec((0..4_i64, -16..80_i64, inner.clone()), 0..4).prop_map(|fields| Datatype::structure(fields)
            .unwrap()
            .constructor()
            .unwrap()
            .clone()),
        (-16..16_i64, -24..72_i64, inner.clone()).prop_map(|(lower_bound, extent, inner)| Constructor::Resized {
            lower_bound,
            extent,
            inner
        }),
        (vec(axis, 1..4), order.clone(), inner.clone()).prop_map(|(axes, order, inner)| Constructor::Subarray {
            axes,
            order,
            inner
        }),
        (vec(share, 1..3), 0..9_i64, order, inner).prop_map(|(shares, rank, order, inner)| {
            let processes = shares.iter().map(|share| share.processes).product();
            Constructor::Distributed { processes, rank: rank % processes, shares, order, inner }
        }),
    ]
}
