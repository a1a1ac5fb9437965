//! Sizes and bounds of datatypes, and counts of what a status reports.

use crate::prelude::*;

pub(crate) fn type_size(datatype: &Datatype, size: CountOut) -> Result<()> {
    size.set(datatype.size());
    Ok(())
}

pub(crate) fn type_get_extent(datatype: &Datatype, lower_bound: Out<i64>, extent: Out<i64>) -> Result<()> {
    type_lb(datatype, lower_bound).and_then(|()| type_extent(datatype, extent))
}

pub(crate) fn type_get_true_extent(datatype: &Datatype, lower_bound: Out<i64>, extent: Out<i64>) -> Result<()> {
    lower_bound.set(datatype.true_lower_bound() as i64);
    extent.set(datatype.true_extent() as i64);
    Ok(())
}

pub(crate) fn type_extent(datatype: &Datatype, extent: Out<i64>) -> Result<()> {
    extent.set(datatype.extent() as i64);
    Ok(())
}

pub(crate) fn type_lb(datatype: &Datatype, displacement: Out<i64>) -> Result<()> {
    displacement.set(datatype.lower_bound() as i64);
    Ok(())
}

pub(crate) fn type_ub(datatype: &Datatype, displacement: Out<i64>) -> Result<()> {
    displacement.set((datatype.lower_bound() + datatype.extent()) as i64);
    Ok(())
}

#[inline]
pub(crate) fn get_count(status: UserStatus, datatype: &Datatype, count: CountOut) -> Result<()> {
    count.set(datatype.count_of(status.bytes()));
    Ok(())
}

pub(crate) fn get_elements(status: UserStatus, datatype: &Datatype, count: CountOut) -> Result<()> {
    count.set(datatype.elements_in(status.bytes()));
    Ok(())
}

pub(crate) fn status_set_elements(status: UserStatus, datatype: &Datatype, count: usize) -> Result<()> {
    let impossible = || error!(Count, "count: no message holds {count} elements of {datatype:?}; give fewer");
    status.set_bytes(datatype.bytes_of_elements(count).ok_or_else(impossible)?);
    Ok(())
}
