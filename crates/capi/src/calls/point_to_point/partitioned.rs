//! Partitioned communication, with equal partitions or a count or a datatype for each.
#![allow(clippy::too_many_arguments, reason = "the standard gives these calls this many")]

use crate::prelude::*;
use tutti_engine::{PartitionedSend, Partitions};

type Rank = Option<usize>;
type Stream = (Buffer, Partitions);

fn too_many() -> Error {
    error!(Count, "the partitions together are larger than any memory; give smaller counts")
}

fn buffer_at(address: Address, count: usize, datatype: &Datatype) -> Result<Buffer> {
    // SAFETY: the standard makes the caller vouch for all partitions while the request is active.
    unsafe { address.buffer(count, datatype) }
}

fn even(address: Address, partitions: usize, count: usize, datatype: &Type) -> Result<Stream> {
    let buffer = buffer_at(address, partitions.checked_mul(count).ok_or_else(too_many)?, datatype)?;
    let partitions = Partitions::even(partitions, buffer.len());
    Ok((buffer, partitions))
}

fn counted(address: Address, counts: Counts, datatype: &Type) -> Result<Stream> {
    let buffer = buffer_at(address, counts.iter().try_fold(0, usize::checked_add).ok_or_else(too_many)?, datatype)?;
    Ok((buffer, Partitions::uneven(counts.iter().map(|count| count * datatype.size()))?))
}

fn typed(address: Address, counts: Counts, displacements: &[i64], datatypes: &[&Type]) -> Result<Stream> {
    if let Some(index) = datatypes.iter().position(|datatype| !datatype.is_committed()) {
        return Err(error!(Type, "types[{index}]: it is not committed; call MPI_Type_commit first"));
    }
    let fields = || counts.iter().zip(displacements).zip(datatypes);
    let whole =
        Datatype::structure(fields().map(|((count, &at), &datatype)| (count as i64, at, Datatype::clone(datatype))))?;
    let partitions = Partitions::uneven(fields().map(|((count, _), datatype)| count * datatype.size()))?;
    Ok((buffer_at(address, 1, whole.try_commit()?)?, partitions))
}

fn prepare_send((buffer, partitions): Stream, to: Rank, tag: i32, comm: &Comm, request: &Out<Request>) -> Result<()> {
    let send = comm.partitioned_send(buffer, partitions, to, tag)?;
    request.set_lasting(Purpose::PartitionedSend(send), Some(comm.context())).map(drop)
}

fn prepare_receive(
    (buffer, partitions): Stream,
    from: Rank,
    tag: i32,
    comm: &Comm,
    request: &Out<Request>,
) -> Result<()> {
    let receive = comm.partitioned_receive(buffer, partitions, from, tag)?;
    request.set_lasting(Purpose::PartitionedReceive(receive), Some(comm.context())).map(drop)
}

pub(crate) fn psend_init(
    address: Address,
    partitions: usize,
    count: usize,
    datatype: &Type,
    to: Rank,
    tag: i32,
    comm: &Comm,
    _: Option<&Info>,
    request: Out<Request>,
) -> Result<()> {
    prepare_send(even(address, partitions, count, datatype)?, to, tag, comm, &request)
}

pub(crate) fn mpix_psendv_init(
    address: Address,
    counts: Counts,
    datatype: &Type,
    to: Rank,
    tag: i32,
    comm: &Comm,
    _: Option<&Info>,
    request: Out<Request>,
) -> Result<()> {
    prepare_send(counted(address, counts, datatype)?, to, tag, comm, &request)
}

pub(crate) fn mpix_psendw_init(
    address: Address,
    counts: Counts,
    displacements: &[i64],
    datatypes: Vec<&Type>,
    to: Rank,
    tag: i32,
    comm: &Comm,
    _: Option<&Info>,
    request: Out<Request>,
) -> Result<()> {
    prepare_send(typed(address, counts, displacements, &datatypes)?, to, tag, comm, &request)
}

pub(crate) fn precv_init(
    address: Address,
    partitions: usize,
    count: usize,
    datatype: &Type,
    from: Rank,
    tag: i32,
    comm: &Comm,
    _: Option<&Info>,
    request: Out<Request>,
) -> Result<()> {
    prepare_receive(even(address, partitions, count, datatype)?, from, tag, comm, &request)
}

pub(crate) fn mpix_precvv_init(
    address: Address,
    counts: Counts,
    datatype: &Type,
    from: Rank,
    tag: i32,
    comm: &Comm,
    _: Option<&Info>,
    request: Out<Request>,
) -> Result<()> {
    prepare_receive(counted(address, counts, datatype)?, from, tag, comm, &request)
}

pub(crate) fn mpix_precvw_init(
    address: Address,
    counts: Counts,
    displacements: &[i64],
    datatypes: Vec<&Type>,
    from: Rank,
    tag: i32,
    comm: &Comm,
    _: Option<&Info>,
    request: Out<Request>,
) -> Result<()> {
    prepare_receive(typed(address, counts, displacements, &datatypes)?, from, tag, comm, &request)
}

/// Runs `work` on the partitioned send that `request` must name.
#[inline(always)]
fn with_send(call: &Call, request: RequestHandle, work: impl FnOnce(&PartitionedSend) -> Result<()>) -> Result<()> {
    let result = match request {
        RequestHandle::Lasting(Lasting { purpose: Purpose::PartitionedSend(send), .. }) => work(send),
        _ => Err(error!(Request, "request: it is not a partitioned send; give one from MPI_Psend_init")),
    };
    if result.is_err() {
        request.blame(call);
    }
    result
}

/// A negative partition becomes one that no request has.
fn mark(send: &PartitionedSend, first: i32, last: i32) -> Result<()> {
    send.partitions().check(first as usize)?;
    send.ready(first as usize..last as usize + 1)
}

#[inline(always)]
pub(crate) fn pready(call: &Call, partition: i32, request: RequestHandle) -> Result<()> {
    with_send(
        call,
        request,
        #[inline(always)]
        |send| send.ready_one(partition as usize),
    )
}

pub(crate) fn pready_range(call: &Call, low: i32, high: i32, request: RequestHandle) -> Result<()> {
    with_send(call, request, |send| {
        ensure!(low <= high, Arg, "partition_low {low} is above partition_high {high}; the range includes both");
        mark(send, low, high)
    })
}

pub(crate) fn pready_list(call: &Call, partitions: &[i32], request: RequestHandle) -> Result<()> {
    let mut runs = partitions.chunk_by(|before, after| before.checked_add(1) == Some(*after));
    with_send(call, request, |send| runs.try_for_each(|run| mark(send, run[0], run[run.len() - 1])))
}

#[inline]
pub(crate) fn parrived(call: &Call, request: RequestHandle, partition: i32, flag: Out<bool>) -> Result<()> {
    match request {
        RequestHandle::Null => Ok(true),
        RequestHandle::Lasting(Lasting { purpose: Purpose::PartitionedReceive(receive), .. }) => {
            receive.has_arrived(partition as usize)
        }
        _ => Err(error!(Request, "request: it is not a partitioned receive; give one from MPI_Precv_init")),
    }
    .map(|has_arrived| flag.set(has_arrived))
    .inspect_err(|_| request.blame(call))
}
