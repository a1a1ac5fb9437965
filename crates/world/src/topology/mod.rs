//! Virtual topologies.

mod cartesian;
mod dims;
mod distributed;
mod graph;
mod placement;

pub use cartesian::{Axis, Cartesian};
pub use dims::dims_create;
pub use distributed::{DistributedGraph, Edge, Neighbor};
pub use graph::Graph;

use crate::Communicator;
use std::sync::{Arc, OnceLock};
use tutti_base::{Result, ensure, error};
use tutti_collective::Neighbors;
use tutti_engine::Members;

/// The shape in which a communicator's processes are arranged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Topology {
    /// A grid or torus.
    Cartesian(Cartesian),
    /// A graph that every process holds whole.
    Graph(Graph),
    /// A graph of which each process holds its own edges.
    Distributed(DistributedGraph),
}

/// A topology as one process of a communicator, and of its duplicates, has it.
pub(crate) struct Attached {
    topology: Topology,
    neighbors: OnceLock<Arc<Neighbors>>,
}

impl Communicator {
    /// Its topology, if it has one.
    pub fn topology(&self) -> Option<&Topology> {
        self.attached().get().map(|attached| &attached.topology)
    }

    /// This process's partners in neighbourhood collectives, in the standard's order.
    pub fn neighbors(&self) -> Result<&Arc<Neighbors>> {
        let attached = self.attached().get().ok_or_else(|| missing("a", "MPI_Cart_create or MPI_Dist_graph_create"))?;
        Ok(attached.neighbors.get_or_init(|| {
            Arc::new(match &attached.topology {
                Topology::Cartesian(grid) => grid.neighbors(self.rank()),
                Topology::Graph(graph) => graph.neighbors(self.rank()),
                Topology::Distributed(graph) => graph.neighbors(),
            })
        }))
    }

    /// The processes that a topology of `nodes` takes.
    fn first_members(&self, nodes: usize) -> Result<Members> {
        self.check_intra()?;
        let size = self.size();
        ensure!(nodes <= size, Arg, "the topology needs {nodes} processes, but comm has only {size}");
        Ok(self.members().iter().take(nodes).collect())
    }

    /// The communicator of `members`, with `topology`, if this process is one of them.
    fn arrange(&self, members: Members, topology: Topology) -> Option<Self> {
        self.narrow(members).map(|made| made.with_topology(topology))
    }

    fn with_topology(self, topology: Topology) -> Self {
        self.attached().get_or_init(|| Arc::new(Attached { topology, neighbors: OnceLock::new() }));
        self
    }
}

fn missing(kind: &str, constructor: &str) -> tutti_base::Error {
    error!(Topology, "comm lacks {kind} topology; give a communicator made by {constructor}")
}
