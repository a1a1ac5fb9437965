//! The collectives that only move data.

use super::{PerPeer, Role, Room, input, is_in_place, lend, perform};
use crate::prelude::*;
use tutti_collective::{Call, Root as Rooted};

#[inline(always)]
pub(crate) fn barrier(comm: &Comm, form: Form) -> Result<()> {
    perform(comm, Call::barrier(), form)
}

#[inline(never)]
pub(super) fn bcast(buffer: Block, root: Root, comm: &Comm, form: Form) -> Result<()> {
    let root = Role::new(root, comm).root;
    let buffer = if root == Rooted::Elsewhere { Buffer::empty() } else { buffer.buffer()? };
    perform(comm, Call::broadcast(buffer, root), form)
}

#[inline]
fn gather_any<P: PerPeer>(send: Block, receive: P, root: Root, comm: &Comm, form: Form) -> Result<()> {
    let (role, mut room) = (Role::new(root, comm), Room::uninit());
    perform(
        comm,
        Call::gather(role.block(send)?, role.blocks(receive, comm, lend(&mut room, &form))?, role.root, P::IS_VARIED),
        form,
    )
}

#[inline(never)]
pub(super) fn gather(send: Block, receive: Block, root: Root, comm: &Comm, form: Form) -> Result<()> {
    gather_any(send, receive, root, comm, form)
}

pub(crate) fn gatherv(send: Block, receive: Blocks, root: Root, comm: &Comm, form: Form) -> Result<()> {
    gather_any(send, receive, root, comm, form)
}

pub(crate) fn mpix_gatherw(send: Block, receive: Blocks, root: Root, comm: &Comm, form: Form) -> Result<()> {
    gatherv(send, receive, root, comm, form)
}

#[inline]
fn scatter_any<P: PerPeer>(send: P, receive: Block, root: Root, comm: &Comm, form: Form) -> Result<()> {
    let (role, mut room) = (Role::new(root, comm), Room::uninit());
    perform(
        comm,
        Call::scatter(role.blocks(send, comm, lend(&mut room, &form))?, role.block(receive)?, role.root, P::IS_VARIED),
        form,
    )
}

#[inline(never)]
pub(super) fn scatter(send: Block, receive: Block, root: Root, comm: &Comm, form: Form) -> Result<()> {
    scatter_any(send, receive, root, comm, form)
}

pub(crate) fn scatterv(send: Blocks, receive: Block, root: Root, comm: &Comm, form: Form) -> Result<()> {
    scatter_any(send, receive, root, comm, form)
}

pub(crate) fn mpix_scatterw(send: Blocks, receive: Block, root: Root, comm: &Comm, form: Form) -> Result<()> {
    scatterv(send, receive, root, comm, form)
}

#[inline(never)]
pub(super) fn allgather(send: Block, receive: Block, comm: &Comm, form: Form) -> Result<()> {
    let mut room = Room::uninit();
    perform(comm, Call::allgather(input(send, comm)?, receive.for_all(comm, lend(&mut room, &form))?), form)
}

pub(crate) fn allgatherv(send: Block, receive: Blocks, comm: &Comm, form: Form) -> Result<()> {
    let mut room = Room::uninit();
    perform(comm, Call::allgather(input(send, comm)?, receive.for_all(comm, lend(&mut room, &form))?), form)
}

pub(crate) fn mpix_allgatherw(send: Block, receive: Blocks, comm: &Comm, form: Form) -> Result<()> {
    allgatherv(send, receive, comm, form)
}

#[inline]
fn alltoall_any<P: PerPeer>(send: P, receive: P, comm: &Comm, form: Form) -> Result<()> {
    let (mut outgoing, mut incoming) = (Room::uninit(), Room::uninit());
    let send =
        if is_in_place(send.address(), comm) { None } else { Some(send.for_all(comm, lend(&mut outgoing, &form))?) };
    perform(comm, Call::alltoall(send, receive.for_all(comm, lend(&mut incoming, &form))?), form)
}

#[inline(never)]
pub(super) fn alltoall(send: Block, receive: Block, comm: &Comm, form: Form) -> Result<()> {
    alltoall_any(send, receive, comm, form)
}

pub(crate) fn alltoallv(send: Blocks, receive: Blocks, comm: &Comm, form: Form) -> Result<()> {
    alltoall_any(send, receive, comm, form)
}

pub(crate) fn alltoallw(send: Blocks, receive: Blocks, comm: &Comm, form: Form) -> Result<()> {
    alltoallv(send, receive, comm, form)
}
