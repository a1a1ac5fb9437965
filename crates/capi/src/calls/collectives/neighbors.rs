//! The neighbourhood collectives.

use super::{PerPeer, perform};
use crate::prelude::*;
use tutti_collective as collective;

/// `send` is given the number of destinations.
fn exchange(
    send: impl FnOnce(usize) -> Result<collective::Blocks>,
    receive: impl PerPeer,
    comm: &Comm,
    form: Form,
) -> Result<()> {
    let neighbors = comm.neighbors()?;
    // SAFETY: there is a block for each source.
    let receive = unsafe { receive.for_peers(neighbors.sources.len()) }?;
    perform(comm, collective::Call::neighbor(send(neighbors.destinations.len())?, receive, neighbors.clone()), form)
}

fn allgather_any(send: Block, receive: impl PerPeer, comm: &Comm, form: Form) -> Result<()> {
    let same =
        |count| if count == 0 { Ok(collective::Blocks::empty()) } else { send.buffer().map(collective::Blocks::same) };
    exchange(same, receive, comm, form)
}

fn alltoall_any<P: PerPeer>(send: P, receive: P, comm: &Comm, form: Form) -> Result<()> {
    // SAFETY: there is a block for each destination.
    exchange(|count| unsafe { send.for_peers(count) }, receive, comm, form)
}

pub(crate) fn neighbor_allgather(send: Block, receive: Block, comm: &Comm, form: Form) -> Result<()> {
    allgather_any(send, receive, comm, form)
}

pub(crate) fn neighbor_allgatherv(send: Block, receive: Blocks, comm: &Comm, form: Form) -> Result<()> {
    allgather_any(send, receive, comm, form)
}

pub(crate) fn neighbor_alltoall(send: Block, receive: Block, comm: &Comm, form: Form) -> Result<()> {
    alltoall_any(send, receive, comm, form)
}

pub(crate) fn neighbor_alltoallv(send: Blocks, receive: Blocks, comm: &Comm, form: Form) -> Result<()> {
    alltoall_any(send, receive, comm, form)
}

pub(crate) fn neighbor_alltoallw(send: Blocks, receive: Blocks, comm: &Comm, form: Form) -> Result<()> {
    alltoall_any(send, receive, comm, form)
}
