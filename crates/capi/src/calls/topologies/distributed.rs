//! Graphs of which each process holds only its own edges.
#![expect(clippy::too_many_arguments, reason = "the standard's")]

use super::store;
use crate::calls::communicators::{deliver, naturals};
use crate::prelude::*;
use std::iter::repeat_n;
use tutti_world::{DistributedGraph, Edge, Neighbor};

/// The array `name` of ranks with their weights, and whether there are weights.
fn ends(name: &str, ranks: &[i32], weights: Weights) -> Result<(Vec<Neighbor>, bool)> {
    // SAFETY: there is a weight for each rank.
    let weights =
        unsafe { weights.get(ranks.len()) }?.map(|given| naturals("weights", Class::Arg, given)).transpose()?;
    let end =
        |(index, rank)| Neighbor { rank, weight: weights.as_ref().map_or(1, |all: &Vec<usize>| all[index] as u32) };
    Ok((naturals(name, Class::Rank, ranks)?.into_iter().enumerate().map(end).collect(), weights.is_some()))
}

pub(crate) fn dist_graph_create_adjacent(
    comm: &Comm,
    sources: &[i32],
    source_weights: Weights,
    destinations: &[i32],
    destination_weights: Weights,
    info: Option<&Info>,
    _reorder: bool,
    made: New<Communicator>,
) -> Result<()> {
    let (sources, weighted_in) = ends("sources", sources, source_weights)?;
    let (destinations, weighted_out) = ends("destinations", destinations, destination_weights)?;
    // A side with no edges may have been given any pointer.
    let weighted = match (sources.is_empty(), destinations.is_empty()) {
        (true, false) => weighted_out,
        (false, true) => weighted_in,
        _ => weighted_in && weighted_out,
    };
    deliver(comm.create_adjacent_graph(DistributedGraph { sources, destinations, weighted }), info, made)
}

pub(crate) fn dist_graph_create(
    comm: &Comm,
    sources: &[i32],
    degrees: &[i32],
    destinations: Lazy,
    weights: Weights,
    info: Option<&Info>,
    _reorder: bool,
    made: New<Communicator>,
) -> Result<()> {
    let degrees = naturals("degrees", Class::Arg, degrees)?;
    // SAFETY: the sum of `degrees` is the length of `destinations`.
    let (destinations, weighted) = ends("destinations", unsafe { destinations.slice(degrees.iter().sum()) }?, weights)?;
    let sources = naturals("sources", Class::Rank, sources)?.into_iter().zip(degrees);
    let edges = sources.flat_map(|(source, degree)| repeat_n(source, degree)).zip(destinations);
    let edges: Vec<_> = edges.map(|(source, destination)| Edge { source, destination }).collect();
    deliver(comm.create_distributed_graph(&edges, weighted), info, made)
}

pub(crate) fn dist_graph_neighbors_count(
    comm: &Comm,
    sources: Out<usize>,
    destinations: Out<usize>,
    weighted: Out<bool>,
) -> Result<()> {
    let graph = comm.distributed_graph()?;
    sources.set(graph.sources.len());
    destinations.set(graph.destinations.len());
    weighted.set(graph.weighted);
    Ok(())
}

pub(crate) fn dist_graph_neighbors(
    comm: &Comm,
    sources: &mut [i32],
    source_weights: &mut [i32],
    destinations: &mut [i32],
    destination_weights: &mut [i32],
) -> Result<()> {
    let graph = comm.distributed_graph()?;
    let sides = [(&graph.sources, sources, source_weights), (&graph.destinations, destinations, destination_weights)];
    for (ends, ranks, weights) in sides {
        store(ranks, ends.iter().map(|end| end.rank));
        if graph.weighted {
            store(weights, ends.iter().map(|end| end.weight as usize));
        }
    }
    Ok(())
}
