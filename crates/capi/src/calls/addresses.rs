//! Addresses as integers.

use crate::prelude::*;

pub(crate) fn get_address(location: Address, address: Out<i64>) -> Result<()> {
    address.set(location.pointer() as i64);
    Ok(())
}

#[inline]
pub(crate) fn aint_add(base: i64, displacement: i64) -> i64 {
    base.wrapping_add(displacement)
}

#[inline]
pub(crate) fn aint_diff(minuend: i64, subtrahend: i64) -> i64 {
    minuend.wrapping_sub(subtrahend)
}
