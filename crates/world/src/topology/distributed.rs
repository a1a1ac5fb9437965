//! Graphs of which each process holds only its own edges.

use super::{Topology, missing};
use crate::Communicator;
use crate::communicator::Link;
use bytemuck::{Pod, Zeroable};
use tutti_base::Result;
use tutti_collective::Neighbors;

/// The far end of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Neighbor {
    /// Its rank.
    pub rank: usize,
    /// The edge's weight, which means nothing in an unweighted graph.
    pub weight: u32,
}

/// An edge between any two processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// Where it starts.
    pub source: usize,
    /// Where it ends, and its weight.
    pub destination: Neighbor,
}

/// The edges into and out of one process. Loops and repeated edges are allowed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DistributedGraph {
    /// The edges into it.
    pub sources: Vec<Neighbor>,
    /// The edges out of it.
    pub destinations: Vec<Neighbor>,
    /// Whether the weights mean anything.
    pub weighted: bool,
}

impl DistributedGraph {
    pub(super) fn neighbors(&self) -> Neighbors {
        let ranks = |ends: &[Neighbor]| ends.iter().map(|end| Some(end.rank)).collect();
        Neighbors { sources: ranks(&self.sources), destinations: ranks(&self.destinations), cartesian: false }
    }
}

/// Tells the process at one end of an edge about the other end.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Notice {
    addressee: u32,
    author: u32,
    neighbor: u32,
    weight: u32,
    is_outgoing: u32,
}

impl Communicator {
    /// The same processes with a graph of which each gives its own edges. It is collective, but sends nothing.
    pub fn create_adjacent_graph(&self, graph: DistributedGraph) -> Result<Self> {
        self.check_intra()?;
        let made = self.duplicate_groups();
        graph.sources.iter().chain(&graph.destinations).try_for_each(|end| self.peer(end.rank).map(drop))?;
        Ok(made.with_topology(Topology::Distributed(graph)))
    }

    /// The same processes with a graph of which each gives any edges. Neighbours come in the order of the ranks that
    /// gave them, and then in the order given.
    pub fn create_distributed_graph(&self, edges: &[Edge], weighted: bool) -> Result<Self> {
        self.check_intra()?;
        let made = self.duplicate_groups();
        let valid =
            edges.iter().try_for_each(|edge| self.peer(edge.source).and(self.peer(edge.destination.rank)).map(drop));
        let author = self.rank() as u32;
        let notices = |&Edge { source, destination: Neighbor { rank, weight } }: &Edge| {
            [(source as u32, rank as u32, 1), (rank as u32, source as u32, 0)]
                .map(|(addressee, neighbor, is_outgoing)| Notice { addressee, author, neighbor, weight, is_outgoing })
        };
        // A process with a bad edge still passes on the others' notices, so that nobody hangs.
        let mut notices = made.route(edges.iter().filter(|_| valid.is_ok()).flat_map(notices).collect())?;
        valid?;
        notices.sort_by_key(|notice| notice.author);
        let ends = |is_outgoing| {
            let notices = notices.iter().filter(|notice| notice.is_outgoing == is_outgoing);
            notices.map(|notice| Neighbor { rank: notice.neighbor as usize, weight: notice.weight }).collect()
        };
        let graph = DistributedGraph { sources: ends(0), destinations: ends(1), weighted };
        Ok(made.with_topology(Topology::Distributed(graph)))
    }

    /// Delivers everyone's notices in log2(size) rounds, with no array as long as the communicator. Each round moves
    /// a notice by one bit of the distance that it has left. Those with the same author and addressee stay in order.
    fn route(&self, mut notices: Vec<Notice>) -> Result<Vec<Notice>> {
        let (link, rank, size) = (Link::within(self, 0), self.rank(), self.size());
        for step in (0..).map(|bit| 1 << bit).take_while(|&step| step < size) {
            let moves = |notice: &mut Notice| ((notice.addressee as usize + size - rank) % size) & step != 0;
            let leaving: Vec<_> = notices.extract_if(.., moves).collect();
            notices.extend(link.exchange(&leaving, (rank + step) % size, (rank + size - step) % size)?);
        }
        Ok(notices)
    }

    /// This process's part of its distributed graph.
    pub fn distributed_graph(&self) -> Result<&DistributedGraph> {
        match self.topology() {
            Some(Topology::Distributed(graph)) => Ok(graph),
            _ => Err(missing("a distributed graph", "MPI_Dist_graph_create or MPI_Dist_graph_create_adjacent")),
        }
    }
}
