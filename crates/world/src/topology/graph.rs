//! Graphs that every process holds whole.

use super::{Topology, missing};
use crate::Communicator;
use tutti_base::{Result, ensure, error};
use tutti_collective::Neighbors;

/// Adjacency lists, back to back. Loops and repeated edges are allowed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    index: Vec<usize>,
    edges: Vec<usize>,
}

impl Graph {
    /// The neighbours of node `n` end before `edges[index[n]]`, and start where those of the node before it end.
    pub fn new(index: Vec<usize>, edges: Vec<usize>) -> Result<Self> {
        let (nodes, total) = (index.len(), index.last().map_or(0, |&total| total));
        ensure!(index.is_sorted(), Arg, "index decreases; give the running totals of the nodes' degrees");
        ensure!(total == edges.len(), Arg, "index ends at {total}, but there are {} edges", edges.len());
        match edges.iter().position(|&node| node >= nodes) {
            Some(at) => Err(error!(Topology, "edges[{at}] is {}, but the graph has {nodes} nodes", edges[at])),
            None => Ok(Self { index, edges }),
        }
    }

    /// For each node, where its neighbours end in [`Graph::edges`].
    pub fn index(&self) -> &[usize] {
        &self.index
    }

    /// The neighbours of all nodes.
    pub fn edges(&self) -> &[usize] {
        &self.edges
    }

    /// The neighbours of `rank`, in the order given.
    pub fn neighbors_of(&self, rank: usize) -> Result<&[usize]> {
        ensure!(rank < self.index.len(), Rank, "there is no rank {rank} in a graph of {}", self.index.len());
        Ok(&self.edges[rank.checked_sub(1).map_or(0, |before| self.index[before])..self.index[rank]])
    }

    pub(super) fn neighbors(&self, rank: usize) -> Neighbors {
        let ranks: Vec<_> = self.neighbors_of(rank).into_iter().flatten().copied().map(Some).collect();
        Neighbors { sources: ranks.clone(), destinations: ranks, cartesian: false }
    }
}

impl Communicator {
    /// Arranges the first processes as `graph`; the rest get no communicator. It is collective, but sends nothing.
    pub fn create_graph(&self, graph: Graph) -> Result<Option<Self>> {
        Ok(self.arrange(self.first_members(graph.index.len())?, Topology::Graph(graph)))
    }

    /// The rank that [`Communicator::create_graph`] would give this process, if any.
    pub fn rank_in_graph(&self, graph: &Graph) -> Result<Option<usize>> {
        Ok(self.first_members(graph.index.len())?.rank_of(self.engine().me()))
    }

    /// Its graph.
    pub fn graph(&self) -> Result<&Graph> {
        match self.topology() {
            Some(Topology::Graph(graph)) => Ok(graph),
            _ => Err(missing("a graph", "MPI_Graph_create")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_node_has_its_own_stretch_of_edges() -> Result<()> {
        let graph = Graph::new(vec![2, 2, 3], vec![2, 2, 0])?;
        assert_eq!([graph.neighbors_of(0)?, graph.neighbors_of(1)?, graph.neighbors_of(2)?], [&[2, 2][..], &[], &[0]]);
        assert!(graph.neighbors_of(3).is_err());
        Ok(())
    }

    #[test]
    fn malformed_graphs_are_refused() {
        for (index, edges) in [(vec![2, 1], vec![0]), (vec![1, 2], vec![0]), (vec![1, 2], vec![1, 2])] {
            assert!(Graph::new(index, edges).is_err());
        }
    }
}
