//! Making, committing and freeing derived datatypes.

use super::fortran;
use crate::prelude::*;
use tutti_datatype::{Axis, Constructor, Distribution, Lengths, Order, Share, Unit};

pub(super) const ORDERS: [(Constant, Order); 2] = [(MPI_ORDER_C, Order::C), (MPI_ORDER_FORTRAN, Order::Fortran)];
pub(super) const DISTRIBUTIONS: [(Constant, Distribution); 3] = [
    (MPI_DISTRIBUTE_BLOCK, Distribution::Block),
    (MPI_DISTRIBUTE_CYCLIC, Distribution::Cyclic),
    (MPI_DISTRIBUTE_NONE, Distribution::None),
];

fn create(call: &Call, constructor: Constructor, new: New<Datatype>) -> Result<()> {
    new.create(Datatype::recorded(constructor, call.is_large())?).map(drop)
}

fn copied(integers: Integers) -> Result<tutti_datatype::Integers> {
    fn copy<T: Copy>(values: &[T]) -> Result<Box<[T]>> {
        let mut copy = memory::vector(values.len(), "the blocks of the datatype")?;
        copy.extend_from_slice(values);
        Ok(copy.into())
    }
    match integers {
        Integers::Narrow(values) => copy(values).map(tutti_datatype::Integers::Narrow),
        Integers::Wide(values) => copy(values).map(tutti_datatype::Integers::Wide),
    }
}

/// Each dimension of an array becomes a few datatypes.
fn ensure_room_for_dimensions(count: usize) -> Result<()> {
    memory::ensure_room(count, 2 << 10, "the dimensions of the datatype")
}

fn indexed(lengths: Lengths, displacements: Integers, unit: Unit, old: &Datatype) -> Result<Constructor> {
    Ok(Constructor::Indexed { lengths, displacements: copied(displacements)?, unit, inner: old.clone() })
}

pub(crate) fn type_contiguous(call: &Call, count: usize, old: &Datatype, new: New<Datatype>) -> Result<()> {
    create(call, Constructor::Contiguous { count: count as i64, inner: old.clone() }, new)
}

pub(crate) fn type_vector(
    call: &Call,
    count: usize,
    length: i64,
    stride: i64,
    old: &Datatype,
    new: New<Datatype>,
) -> Result<()> {
    create(
        call,
        Constructor::Vector { count: count as i64, length, stride, unit: Unit::Extents, inner: old.clone() },
        new,
    )
}

pub(crate) fn type_create_hvector(
    call: &Call,
    count: usize,
    length: i64,
    stride: i64,
    old: &Datatype,
    new: New<Datatype>,
) -> Result<()> {
    create(
        call,
        Constructor::Vector { count: count as i64, length, stride, unit: Unit::Bytes, inner: old.clone() },
        new,
    )
}

pub(crate) fn type_indexed(
    call: &Call,
    lengths: Integers,
    displacements: Integers,
    old: &Datatype,
    new: New<Datatype>,
) -> Result<()> {
    create(call, indexed(Lengths::Each(copied(lengths)?), displacements, Unit::Extents, old)?, new)
}

pub(crate) fn type_create_hindexed(
    call: &Call,
    lengths: Integers,
    displacements: Integers,
    old: &Datatype,
    new: New<Datatype>,
) -> Result<()> {
    create(call, indexed(Lengths::Each(copied(lengths)?), displacements, Unit::Bytes, old)?, new)
}

pub(crate) fn type_create_indexed_block(
    call: &Call,
    length: i64,
    displacements: Integers,
    old: &Datatype,
    new: New<Datatype>,
) -> Result<()> {
    create(call, indexed(Lengths::Same(length), displacements, Unit::Extents, old)?, new)
}

pub(crate) fn type_create_hindexed_block(
    call: &Call,
    length: i64,
    displacements: Integers,
    old: &Datatype,
    new: New<Datatype>,
) -> Result<()> {
    create(call, indexed(Lengths::Same(length), displacements, Unit::Bytes, old)?, new)
}

pub(crate) fn type_create_struct(
    call: &Call,
    lengths: Integers,
    displacements: Integers,
    types: Vec<&Type>,
    new: New<Datatype>,
) -> Result<()> {
    let (lengths, displacements) = (copied(lengths)?, copied(displacements)?);
    memory::ensure_room(types.len(), size_of::<Datatype>(), "the fields of the datatype")?;
    let fields = types.into_iter().map(|field| Datatype::clone(field)).collect();
    create(call, Constructor::Struct { lengths, displacements, fields }, new)
}

pub(crate) fn type_create_subarray(
    call: &Call,
    sizes: Integers,
    lengths: Integers,
    starts: Integers,
    order: Choice,
    old: &Datatype,
    new: New<Datatype>,
) -> Result<()> {
    ensure_room_for_dimensions(sizes.len())?;
    let axis = |index| Axis { size: sizes.get(index), length: lengths.get(index), start: starts.get(index) };
    let axes = (0..sizes.len()).map(axis).collect();
    create(call, Constructor::Subarray { axes, order: order.select(&ORDERS)?, inner: old.clone() }, new)
}

#[expect(clippy::too_many_arguments, reason = "the standard's")]
pub(crate) fn type_create_darray(
    call: &Call,
    processes: i32,
    rank: i32,
    sizes: Integers,
    distributions: Choices,
    blocks: Choices,
    grid: &[i32],
    order: Choice,
    old: &Datatype,
    new: New<Datatype>,
) -> Result<()> {
    ensure_room_for_dimensions(grid.len())?;
    let shares = grid.iter().enumerate().map(|(index, &processes)| {
        let block = blocks.get(index);
        Ok(Share {
            size: sizes.get(index),
            distribution: distributions.get(index).select(&DISTRIBUTIONS)?,
            block: (!block.is(MPI_DISTRIBUTE_DFLT_DARG)).then_some(block.raw().into()),
            processes: processes.into(),
        })
    });
    let (shares, order) = (shares.collect::<Result<_>>()?, order.select(&ORDERS)?);
    create(
        call,
        Constructor::Distributed { processes: processes.into(), rank: rank.into(), shares, order, inner: old.clone() },
        new,
    )
}

pub(crate) fn type_create_resized(
    call: &Call,
    old: &Datatype,
    lower_bound: i64,
    extent: i64,
    new: New<Datatype>,
) -> Result<()> {
    create(call, Constructor::Resized { lower_bound, extent, inner: old.clone() }, new)
}

pub(crate) fn type_dup(old: &Type, new: New<Datatype>) -> Result<()> {
    new.create_duplicate(Datatype::new(Constructor::Duplicate { inner: Datatype::clone(old) })?, old).map(drop)
}

pub(crate) fn type_commit(datatype: Owned<Datatype>) -> Result<()> {
    datatype.try_commit().map(drop)
}

pub(crate) fn type_free(datatype: Owned<Datatype>) -> Result<()> {
    ensure!(
        fortran::kind_of(&datatype).is_none(),
        Type,
        "datatype: one from MPI_Type_create_f90_* is predefined and cannot be freed"
    );
    datatype.free().map(drop)
}
