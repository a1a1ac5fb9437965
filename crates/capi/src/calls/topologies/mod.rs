//! Virtual topologies.

pub(crate) mod cartesian;
pub(crate) mod distributed;
pub(crate) mod graph;

use crate::prelude::*;
use tutti_world::Topology;

pub(crate) fn topo_test(comm: &Comm, kind: Out<Constant>) -> Result<()> {
    kind.set(match comm.topology() {
        Some(Topology::Cartesian(_)) => MPI_CART,
        Some(Topology::Graph(_)) => MPI_GRAPH,
        Some(Topology::Distributed(_)) => MPI_DIST_GRAPH,
        None => MPI_UNDEFINED,
    });
    Ok(())
}

/// Stores as many of `values` as fit. Each came from an `int`, or is a rank.
fn store(array: &mut [i32], values: impl IntoIterator<Item = usize>) {
    array.iter_mut().zip(values).for_each(|(entry, value)| *entry = value as i32);
}
