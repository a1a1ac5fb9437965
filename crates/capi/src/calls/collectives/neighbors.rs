//! The neighbourhood collectives.

use super::{List, PerPeer, Room, lend, perform};
use crate::prelude::*;
use tutti_collective as collective;

/// `send` is given the number of destinations.
fn exchange(
    send: impl FnOnce(usize, List) -> Result<collective::Blocks>,
    receive: impl PerPeer,
    comm: &Comm,
    form: Form,
) -> Result<()> {
    let neighbors = comm.neighbors()?;
    let (mut outgoing, mut incoming) = (Room::uninit(), Room::uninit());
    // SAFETY: there is a block for each source.
    let receive = unsafe { receive.for_peers(neighbors.sources.len(), lend(&mut incoming, &form)) }?;
    perform(
        comm,
        collective::Call::neighbor(
            send(neighbors.destinations.len(), lend(&mut outgoing, &form))?,
            receive,
            neighbors.clone(),
        ),
        form,
    )
}

fn allgather_any(send: Block, receive: impl PerPeer, comm: &Comm, form: Form) -> Result<()> {
    let same = |count, _: List| {
        if count == 0 { Ok(collective::Blocks::empty()) } else { send.buffer().map(collective::Blocks::same) }
    };
    exchange(same, receive, comm, form)
}

fn alltoall_any<P: PerPeer>(send: P, receive: P, comm: &Comm, form: Form) -> Result<()> {
    // SAFETY: there is a block for each destination.
    exchange(|count, room| unsafe { send.for_peers(count, room) }, receive, comm, form)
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
