//! A datatype's contiguous regions, as MPICH exposes them.

use crate::prelude::*;

/// A negative `max_bytes` means all.
pub(crate) fn mpix_type_iov_len(datatype: &Datatype, max_bytes: i64, count: Out<i64>, bytes: Out<i64>) -> Result<()> {
    let (regions, length) = datatype.layout().regions_within(max_bytes.try_into().unwrap_or(usize::MAX));
    count.set(regions as i64);
    bytes.set(length as i64);
    Ok(())
}

pub(crate) fn mpix_type_iov(
    datatype: &Datatype,
    first: usize,
    places: &mut [libc::iovec],
    count: Out<i64>,
) -> Result<()> {
    let start = datatype.layout().region_start(first);
    let mut filled = 0;
    for (place, (offset, length)) in places.iter_mut().zip(datatype.layout().regions(start, datatype.size() - start)) {
        *place = libc::iovec { iov_base: std::ptr::without_provenance_mut(offset as usize), iov_len: length };
        filled += 1;
    }
    count.set(filled);
    Ok(())
}
