//! Packing into a user's buffer: natively, as external32, or any stretch alone.

use crate::prelude::*;
use tutti_datatype::external32;

// As in `mpix.h`.
const SPLIT_BYTES: i32 = 0;
const SPLIT_ELEMENTS: i32 = 1;

/// Runs `work` on the `bytes` of `packed` at `position`, and then moves the position past them.
#[inline]
fn advance(packed: &Buffer, position: &CountOut, bytes: usize, work: impl FnOnce(Buffer) -> Result<()>) -> Result<()> {
    let (start, size) = (position.get()?, packed.len());
    ensure!(start <= size, Arg, "position: {start} lies beyond the packed buffer's {size} bytes; start from 0");
    ensure!(
        bytes <= size - start,
        Truncate,
        "the data take {bytes} bytes, but the packed buffer has {} after position {start}; size it with MPI_Pack_size or MPI_Pack_external_size",
        size - start
    );
    work(packed.slice(start, bytes))?;
    position.set(start + bytes);
    Ok(())
}

#[inline(always)]
fn copy(from: &Buffer, to: &Buffer) -> Result<()> {
    to.copy_from(from, from.len());
    Ok(())
}

fn store_size(count: usize, each: usize, size: &CountOut) -> Result<()> {
    let bytes = count.checked_mul(each).filter(|&bytes| i64::try_from(bytes).is_ok());
    size.set(
        bytes.ok_or_else(|| {
            error!(Count, "incount: {count} items of {each} bytes are more than 2^63 bytes; give fewer")
        })?,
    );
    Ok(())
}

#[inline]
pub(crate) fn pack(data: Buffer, _: &Datatype, packed: Buffer, position: CountOut, _: &Comm) -> Result<()> {
    advance(&packed, &position, data.len(), |stretch| copy(&data, &stretch))
}

#[inline]
pub(crate) fn unpack(packed: Buffer, position: CountOut, data: Buffer, _: &Datatype, _: &Comm) -> Result<()> {
    advance(&packed, &position, data.len(), |stretch| copy(&stretch, &data))
}

pub(crate) fn pack_size(count: usize, datatype: &Datatype, _: &Comm, size: CountOut) -> Result<()> {
    store_size(count, datatype.size(), &size)
}

fn check_representation(name: &str) -> Result<()> {
    ensure!(name == "external32", UnsupportedDatarep, "datarep: {name:?} is unknown; give \"external32\"");
    Ok(())
}

fn external_bytes(data: &Buffer, datatype: &Datatype) -> usize {
    datatype.count_of(data.len()).unwrap_or(0) * datatype.external_size()
}

pub(crate) fn pack_external(
    representation: &str,
    data: Buffer,
    datatype: &Datatype,
    packed: Buffer,
    position: CountOut,
) -> Result<()> {
    check_representation(representation)?;
    advance(&packed, &position, external_bytes(&data, datatype), |stretch| {
        external32::pack(&data, datatype, 0..data.len(), &stretch)
    })
}

pub(crate) fn unpack_external(
    representation: &str,
    packed: Buffer,
    position: CountOut,
    data: Buffer,
    datatype: &Datatype,
) -> Result<()> {
    check_representation(representation)?;
    advance(&packed, &position, external_bytes(&data, datatype), |stretch| {
        external32::unpack(&data, datatype, 0..data.len(), &stretch)
    })
}

pub(crate) fn pack_external_size(
    representation: &str,
    count: usize,
    datatype: &Datatype,
    size: CountOut,
) -> Result<()> {
    check_representation(representation)?;
    store_size(count, datatype.external_size(), &size)
}

/// The stretch of `data` from `offset` that fits in `room` bytes, whose length it stores in `done`.
fn range(data: &Buffer, datatype: &Datatype, offset: usize, room: usize, split: i32, done: Out<i64>) -> Result<Buffer> {
    ensure!(
        matches!(split, SPLIT_BYTES | SPLIT_ELEMENTS),
        Arg,
        "split: {split} is not allowed; give MPIX_SPLIT_BYTES or MPIX_SPLIT_ELEMENTS"
    );
    ensure!(offset <= data.len(), Arg, "offset: {offset} lies beyond the data; give at most {}", data.len());
    let end = offset + room.min(data.len() - offset);
    let bytes = if split == SPLIT_ELEMENTS { datatype.element_edge(end) } else { end }.saturating_sub(offset);
    done.set(bytes as i64);
    Ok(data.slice(offset, bytes))
}

pub(crate) fn mpix_pack_range(
    data: Buffer,
    datatype: &Datatype,
    offset: usize,
    packed: Buffer,
    split: i32,
    done: Out<i64>,
) -> Result<()> {
    copy(&range(&data, datatype, offset, packed.len(), split, done)?, &packed)
}

pub(crate) fn mpix_unpack_range(
    data: Buffer,
    datatype: &Datatype,
    offset: usize,
    packed: Buffer,
    split: i32,
    done: Out<i64>,
) -> Result<()> {
    copy(&packed, &range(&data, datatype, offset, packed.len(), split, done)?)
}
