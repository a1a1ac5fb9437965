//! Sends, in their four modes and three forms. A ready send is a standard one.

use crate::prelude::*;
use tutti_world::SendMode;

type Rank = Option<usize>;

#[inline(always)]
pub(crate) fn send(buffer: Buffer, to: Rank, tag: i32, comm: &Comm) -> Result<()> {
    comm.send(SendMode::Standard, &buffer, to, tag)
}

#[inline(always)]
pub(crate) fn ssend(buffer: Buffer, to: Rank, tag: i32, comm: &Comm) -> Result<()> {
    comm.send(SendMode::Synchronous, &buffer, to, tag)
}

pub(crate) fn bsend(buffer: Buffer, to: Rank, tag: i32, comm: &Comm) -> Result<()> {
    comm.send(SendMode::Buffered, &buffer, to, tag)
}

#[inline(always)]
pub(crate) fn isend(buffer: Buffer, to: Rank, tag: i32, comm: &Comm, request: Out<Request>) -> Result<()> {
    comm.start_send(SendMode::Standard, &buffer, to, tag).map(|started| request.set(started))
}

pub(crate) fn issend(buffer: Buffer, to: Rank, tag: i32, comm: &Comm, request: Out<Request>) -> Result<()> {
    comm.start_send(SendMode::Synchronous, &buffer, to, tag).map(|started| request.set(started))
}

pub(crate) fn ibsend(buffer: Buffer, to: Rank, tag: i32, comm: &Comm, request: Out<Request>) -> Result<()> {
    comm.start_send(SendMode::Buffered, &buffer, to, tag).map(|started| request.set(started))
}

fn persistent(mode: SendMode, buffer: Buffer, to: Rank, tag: i32, comm: &Comm, request: &Out<Request>) -> Result<()> {
    let own = Communicator::clone(comm);
    request.set_persistent(comm.context(), move || own.start_send(mode, &buffer, to, tag))
}

pub(crate) fn send_init(buffer: Buffer, to: Rank, tag: i32, comm: &Comm, request: Out<Request>) -> Result<()> {
    persistent(SendMode::Standard, buffer, to, tag, comm, &request)
}

pub(crate) fn ssend_init(buffer: Buffer, to: Rank, tag: i32, comm: &Comm, request: Out<Request>) -> Result<()> {
    persistent(SendMode::Synchronous, buffer, to, tag, comm, &request)
}

pub(crate) fn bsend_init(buffer: Buffer, to: Rank, tag: i32, comm: &Comm, request: Out<Request>) -> Result<()> {
    persistent(SendMode::Buffered, buffer, to, tag, comm, &request)
}
