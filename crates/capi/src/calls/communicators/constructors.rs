//! Making and freeing communicators.

use super::{as_rank, deliver, hinted};
use crate::prelude::*;
use tutti_engine::Status;
use tutti_world::SplitType;

pub(crate) fn comm_dup(comm: &Comm, made: New<Communicator>) -> Result<()> {
    comm_dup_with_info(comm, None, made)
}

pub(crate) fn comm_dup_with_info(comm: &Comm, info: Option<&Info>, made: New<Communicator>) -> Result<()> {
    made.set_null();
    made.create_duplicate(hinted(comm.duplicate(), info)?, comm).map(drop)
}

pub(crate) fn comm_idup(comm: &Comm, made: New<Communicator>, request: Out<Request>) -> Result<()> {
    comm_idup_with_info(comm, None, made, request)
}

/// A duplicate needs no communication, so there is nothing left to wait for.
pub(crate) fn comm_idup_with_info(
    comm: &Comm,
    info: Option<&Info>,
    made: New<Communicator>,
    request: Out<Request>,
) -> Result<()> {
    comm_dup_with_info(comm, info, made)?;
    comm.engine().completed(comm.context(), Ok(Status::EMPTY)).map(|done| request.set(done))
}

pub(crate) fn comm_create(comm: &Comm, group: &Group, made: New<Communicator>) -> Result<()> {
    deliver(comm.create(group), None, made)
}

pub(crate) fn comm_create_group(comm: &Comm, group: &Group, tag: i32, made: New<Communicator>) -> Result<()> {
    deliver(comm.create_group(group, tag), None, made)
}

pub(crate) fn comm_create_from_group(
    group: &Group,
    tag: &str,
    info: Option<&Info>,
    _inherited: &Object<Errhandler>,
    made: New<Communicator>,
) -> Result<()> {
    deliver(Communicator::from_group(group, tag.as_bytes()), info, made)
}

pub(crate) fn comm_split(comm: &Comm, color: Option<usize>, key: i32, made: New<Communicator>) -> Result<()> {
    deliver(comm.split(color.map(|color| color as u32), key), None, made)
}

pub(crate) fn comm_split_type(comm: &Comm, kind: Choice, key: i32, info: Lazy, made: New<Communicator>) -> Result<()> {
    let hints = info.hints()?.unwrap_or_default();
    let kind = kind.select(&[
        (MPI_COMM_TYPE_SHARED, Ok(Some(SplitType::SharedMemory))),
        (MPI_COMM_TYPE_HW_GUIDED, Ok(SplitType::hardware_guided(&hints))),
        (MPI_COMM_TYPE_HW_UNGUIDED, Ok(Some(SplitType::Unguided))),
        (MPI_COMM_TYPE_RESOURCE_GUIDED, SplitType::resource_guided(&hints)),
        (MPI_UNDEFINED, Ok(None)),
    ])??;
    let part = comm.split_type(kind, key);
    if let (Some(SplitType::Unguided), Ok(Some(part)), Ok(info)) = (kind, &part, info.object::<SharedInfo>())
        && let Some(resource) = part.info().get(SplitType::RESOURCE_KEY)
    {
        lock(info).set(SplitType::RESOURCE_KEY, resource)?;
    }
    deliver(part, Some(&hints), made)
}

pub(crate) fn intercomm_create(
    local: &Comm,
    local_leader: i32,
    peer: Lazy,
    remote_leader: i32,
    tag: i32,
    made: New<Communicator>,
) -> Result<()> {
    let find_peer = || Ok((Communicator::clone(peer.object()?), as_rank("remote_leader", remote_leader)?));
    deliver(local.intercommunicator(as_rank("local_leader", local_leader)?, find_peer, tag), None, made)
}

#[expect(clippy::too_many_arguments, reason = "the standard's")]
pub(crate) fn intercomm_create_from_groups(
    local: &Group,
    local_leader: i32,
    remote: Lazy,
    remote_leader: i32,
    tag: &str,
    info: Option<&Info>,
    _inherited: &Object<Errhandler>,
    made: New<Communicator>,
) -> Result<()> {
    let remote = remote.object::<Group>().map(|group| &**group);
    let (local_leader, remote_leader) =
        (as_rank("local_leader", local_leader), as_rank("remote_leader", remote_leader));
    if local.is_empty() || remote.as_ref().is_ok_and(|group| group.is_empty()) {
        made.set_null();
        return Ok(());
    }
    let find_remote = || Ok((remote?.clone(), remote_leader?));
    deliver(Communicator::from_groups(local, local_leader?, find_remote, tag.as_bytes()), info, made)
}

pub(crate) fn intercomm_merge(comm: &Comm, high: bool, made: New<Communicator>) -> Result<()> {
    deliver(comm.merge(high), None, made)
}

pub(crate) fn comm_disconnect(comm: Owned<Communicator>) -> Result<()> {
    // Delete callbacks may still communicate, and `free` refuses a predefined communicator before anyone waits.
    comm.free()?.disconnect()
}

pub(crate) fn comm_free(comm: Owned<Communicator>) -> Result<()> {
    comm.free().map(drop)
}
