//! Grids and graphs of ranks.

use super::Communicator;
use tutti_base::Result;
use tutti_world::{Axis, Cartesian, DistributedGraph, Edge, Graph, dims_create};

impl<F> Communicator<F> {
    /// Arranges all ranks in the squarest grid with one axis for each entry of `periodic`. It is collective.
    ///
    /// ```
    /// let grid = tutti::init()?.balanced_grid(&[true, false])?;
    /// let [above, below] = grid.shift(0, 1)?;
    /// let mut theirs = 0;
    /// grid.exchange(&grid.rank(), below, &mut theirs, above, 0)?;
    /// assert_eq!(Some(theirs), above);
    /// # tutti::Result::<()>::Ok(())
    /// ```
    pub fn balanced_grid(&self, periodic: &[bool]) -> Result<Communicator> {
        self.construct_for_all("balanced_grid", |comm| {
            let mut lengths = vec![0; periodic.len()];
            dims_create(comm.size() as u32, &mut lengths)?;
            let axes =
                lengths.iter().zip(periodic).map(|(&length, &periodic)| Axis { length: length as usize, periodic });
            Ok(comm.create_cartesian(Cartesian::new(axes.collect())?, true)?.expect("the grid has every rank"))
        })
    }

    /// Arranges the first ranks as `grid`; the rest get no communicator. With `reorder`, ranks may change so that fewer
    /// neighbours are on different machines. It is collective.
    pub fn with_grid(&self, grid: Cartesian, reorder: bool) -> Result<Option<Communicator>> {
        self.construct("with_grid", |comm| comm.create_cartesian(grid, reorder))
    }

    /// Its grid.
    pub fn grid(&self) -> Result<&Cartesian> {
        self.core.inner.cartesian()
    }

    /// This rank's place in its grid.
    pub fn coordinates(&self) -> Result<Vec<usize>> {
        Ok(self.grid()?.coordinates(self.rank())?.collect())
    }

    /// The ranks `distance` steps before and after this one along `axis`. Past an end there is none, and sends and
    /// receives take that as nobody.
    pub fn shift(&self, axis: usize, distance: i32) -> Result<[Option<usize>; 2]> {
        self.grid()?.shift(self.rank(), axis, distance)
    }

    /// The grid through this rank along the axes to `keep`. It is collective.
    pub fn subgrid(&self, keep: &[bool]) -> Result<Communicator> {
        self.construct_for_all("subgrid", |comm| comm.cartesian_slice(keep))
    }

    /// Arranges the first ranks as a graph that every rank gives whole. It is collective.
    pub fn with_graph(&self, graph: Graph) -> Result<Option<Communicator>> {
        self.construct("with_graph", |comm| comm.create_graph(graph))
    }

    /// Arranges the ranks as a graph of which each gives its own edges. It is collective.
    pub fn with_neighbors(&self, own: DistributedGraph) -> Result<Communicator> {
        self.construct_for_all("with_neighbors", |comm| comm.create_adjacent_graph(own))
    }

    /// Arranges the ranks as a graph of which each gives any edges. It is collective.
    pub fn with_edges(&self, edges: &[Edge]) -> Result<Communicator> {
        self.construct_for_all("with_edges", |comm| comm.create_distributed_graph(edges, true))
    }

    /// The ranks that a neighbourhood collective receives from, in the order of its blocks.
    pub fn sources(&self) -> Result<&[Option<usize>]> {
        Ok(&self.core.inner.neighbors()?.sources)
    }

    /// The ranks that a neighbourhood collective sends to, in the order of its blocks.
    pub fn destinations(&self) -> Result<&[Option<usize>]> {
        Ok(&self.core.inner.neighbors()?.destinations)
    }
}
