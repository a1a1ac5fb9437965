//! The edges of a rank in a topology.

/// The ranks that a neighbourhood collective receives from and sends to. `None` is `MPI_PROC_NULL`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Neighbors {
    /// Who fills each block of the receive buffer.
    pub sources: Vec<Option<usize>>,
    /// Who gets each block of the send buffer.
    pub destinations: Vec<Option<usize>>,
    /// Whether the lists hold the lower and then the upper neighbour of each dimension of a grid.
    pub cartesian: bool,
}

impl Neighbors {
    /// Each receive block and its source, in the order in which one source's messages arrive. On a grid, what is sent
    /// downwards arrives from above, which matters when both neighbours are the same rank.
    pub fn in_arrival_order(&self) -> impl Iterator<Item = (usize, usize)> {
        let indices = (0..self.sources.len()).map(|index| index ^ usize::from(self.cartesian));
        indices.filter_map(|index| Some((index, self.sources[index]?)))
    }
}
