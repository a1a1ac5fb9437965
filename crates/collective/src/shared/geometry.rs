//! Where things lie on a board: the counters, the ring of small cells, and two rings for longer posts.

/// The largest team that gets a board: a large cell then has a cache line for each peer.
pub const MOST_RANKS: usize = 1024;
/// The least that a large cell holds.
pub const SMALLEST_CELL: usize = 64 << 10;
/// What a medium cell holds, where there are some.
pub const MEDIUM_CELL: usize = 32 << 10;

pub const LINE: usize = 64;
/// Two cache lines, which processors fetch together.
pub const APART: usize = 2 * LINE;
/// An odd number of lines, so that a ring's stamps spread over the cache's sets.
pub const SMALL_CELL: usize = 17 * LINE;
pub const SMALL_DEPTH: u64 = 64;

/// Up to this many ranks, memory is spent on longer cells, which copy faster.
const FEW_RANKS: usize = 16;
const PAGE: usize = 4096;

/// The sizes of a board, which all its ranks must agree on.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub ranks: usize,
    /// Whether the ranks take turns on the cores, so that every wait costs a context switch.
    pub crowded: bool,
}

/// For each rank, a power of two of cells that are used in turn.
#[derive(Clone, Copy)]
pub struct Ring {
    offset: usize,
    pub cell: usize,
    pub depth: u64,
}

impl Geometry {
    /// The first line holds the team's two counters; then comes each rank's finished step.
    pub fn small_ring(self) -> usize {
        (1 + self.ranks) * APART
    }

    /// The rings of medium and of large cells.
    ///
    /// Two ranks trade cells on every lap, since lines that a core has just read are the cheapest for it to write.
    /// Only they have medium cells, whose lap is so short that a reply lands where the message was.
    pub fn rings(self) -> [Ring; 2] {
        let offset = (self.small_ring() + SMALL_DEPTH as usize * self.ranks * SMALL_CELL).next_multiple_of(PAGE);
        let medium = Ring { offset, cell: if self.ranks == 2 { MEDIUM_CELL } else { 0 }, depth: 2 };
        let cell = if self.crowded || self.ranks <= FEW_RANKS { 4 * SMALLEST_CELL } else { SMALLEST_CELL };
        [medium, Ring { offset: self.end_of(medium), cell, depth: if self.crowded { 2 } else { 8 } }]
    }

    /// The size of the whole board. Pages that are never posted to take no memory.
    pub fn bytes(self) -> usize {
        self.end_of(self.rings()[1])
    }

    /// Where the cell of `rank` for `step` starts.
    #[inline(always)]
    pub fn cell(self, ring: &Ring, rank: usize, step: u64) -> usize {
        let column = if self.ranks == 2 { rank ^ usize::from(step & ring.depth != 0) } else { rank };
        ring.offset + (column * ring.depth as usize + (step & (ring.depth - 1)) as usize) * ring.cell
    }

    fn end_of(self, ring: Ring) -> usize {
        ring.offset + ring.depth as usize * self.ranks * ring.cell
    }
}
