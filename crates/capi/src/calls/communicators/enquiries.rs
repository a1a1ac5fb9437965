//! What a communicator is, and its hints.

use super::groups::deliver_group;
use super::likeness_constant;
use crate::prelude::*;

#[inline]
pub(crate) fn comm_rank(comm: &Comm, rank: Out<usize>) -> Result<()> {
    rank.set(comm.rank());
    Ok(())
}

#[inline]
pub(crate) fn comm_size(comm: &Comm, size: Out<usize>) -> Result<()> {
    size.set(comm.size());
    Ok(())
}

pub(crate) fn comm_test_inter(comm: &Comm, is_inter: Out<bool>) -> Result<()> {
    is_inter.set(comm.is_inter());
    Ok(())
}

pub(crate) fn comm_remote_size(comm: &Comm, size: Out<usize>) -> Result<()> {
    comm.remote().map(|remote| size.set(remote.len()))
}

pub(crate) fn comm_group(call: &Call, comm: &Comm, group: New<Group>) -> Result<()> {
    deliver_group(call, comm.group(), group)
}

pub(crate) fn comm_remote_group(call: &Call, comm: &Comm, group: New<Group>) -> Result<()> {
    deliver_group(call, comm.remote_group()?, group)
}

pub(crate) fn comm_compare(left: &Comm, right: &Comm, result: Out<Constant>) -> Result<()> {
    result.set(likeness_constant(left.compare(right)));
    Ok(())
}

pub(crate) fn comm_set_info(comm: &Comm, info: Option<&Info>) -> Result<()> {
    info.map_or(Ok(()), |info| comm.set_info(info))
}

pub(crate) fn comm_get_info(comm: &Comm, info: New<SharedInfo>) -> Result<()> {
    info.create(comm.info()).map(drop)
}

pub(crate) fn get_hw_resource_info(info: New<SharedInfo>) -> Result<()> {
    info.create(tutti_world::hardware_info()).map(drop)
}
