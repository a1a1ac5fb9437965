//! Graphs that every process holds whole.

use super::store;
use crate::calls::communicators::{as_rank, deliver, naturals};
use crate::prelude::*;
use tutti_world::Graph;

fn read_graph(index: &[i32], edges: Lazy) -> Result<Graph> {
    let index = naturals("index", Class::Arg, index)?;
    // SAFETY: the last entry of `index` is the length of `edges`.
    let edges = unsafe { edges.slice(index.last().map_or(0, |&total| total)) }?;
    Graph::new(index, naturals("edges", Class::Topology, edges)?)
}

pub(crate) fn graph_create(comm: &Comm, index: &[i32], edges: Lazy, _: bool, made: New<Communicator>) -> Result<()> {
    deliver(read_graph(index, edges).and_then(|graph| comm.create_graph(graph)), None, made)
}

pub(crate) fn graph_map(comm: &Comm, index: &[i32], edges: Lazy, rank: Out<Option<usize>>) -> Result<()> {
    comm.rank_in_graph(&read_graph(index, edges)?).map(|mapped| rank.set(mapped))
}

pub(crate) fn graphdims_get(comm: &Comm, nodes: Out<usize>, edges: Out<usize>) -> Result<()> {
    let graph = comm.graph()?;
    nodes.set(graph.index().len());
    edges.set(graph.edges().len());
    Ok(())
}

pub(crate) fn graph_get(comm: &Comm, index: &mut [i32], edges: &mut [i32]) -> Result<()> {
    let graph = comm.graph()?;
    store(index, graph.index().iter().copied());
    store(edges, graph.edges().iter().copied());
    Ok(())
}

pub(crate) fn graph_neighbors_count(comm: &Comm, rank: i32, count: Out<usize>) -> Result<()> {
    comm.graph()?.neighbors_of(as_rank("rank", rank)?).map(|found| count.set(found.len()))
}

pub(crate) fn graph_neighbors(comm: &Comm, rank: i32, neighbors: &mut [i32]) -> Result<()> {
    comm.graph()?.neighbors_of(as_rank("rank", rank)?).map(|found| store(neighbors, found.iter().copied()))
}
