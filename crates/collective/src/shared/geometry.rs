//! Where things lie on a board: the counters, the stamps, the rings for longer posts, and the cells that a pair trades.

/// The largest team that gets a board: a large cell then has a cache line for each peer.
pub const MOST_RANKS: usize = 1024;
/// The least that a large cell holds.
pub const SMALLEST_CELL: usize = 64 << 10;

pub const LINE: usize = 64;
/// Two cache lines, which processors fetch together.
pub const APART: usize = 2 * LINE;
/// Before the ranks' own counters lie the team's, and then the ranks' cores.
pub const PREAMBLE: usize = 2 * APART;
pub const RINGS: usize = 6;
/// How many cells two ranks trade, and what each holds.
pub const TRADED: usize = 8;
pub const TRADED_CELL: usize = 64 << 10;

const SHORT_CELL: usize = 1 << 10;
const QUEUED_CELL: usize = 4 << 10;
/// Up to this many ranks, memory is spent on longer cells, which copy faster.
const FEW_RANKS: usize = 16;

/// The sizes of a board, which all its ranks must agree on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Geometry {
    pub ranks: usize,
    /// Whether the ranks take turns on the cores, so that every wait costs a context switch.
    pub crowded: bool,
}

/// For each rank, a power of two of cells that are used in turn.
#[derive(Clone, Copy)]
pub struct Ring {
    offset: usize,
    /// The distance from one rank's cell to the next one's, and from one step's to the next one's.
    strides: [usize; 2],
    pub cell: usize,
    pub depth: u64,
}

/// The distance between cells: an odd number of lines, so that they spread over the cache's sets.
const fn stride(cell: usize) -> usize {
    cell + LINE
}

impl Geometry {
    /// Where the rows of stamps start.
    pub fn stamps(self) -> usize {
        PREAMBLE + self.ranks * APART
    }

    /// The bytes of a stamp and of the room beside it. Only a lone reader gains from watching many lines at once.
    pub fn stamp_cell(self) -> usize {
        if self.ranks == 2 { stride(SHORT_CELL) } else { APART }
    }

    /// The steps that have a row of stamps each. In a crowd, a rank does all that it can in one turn on a core.
    pub fn rows(self) -> u64 {
        if self.is_small_crowd() { 256 } else { 64 }
    }

    /// How many of those rows are kept for [early](super::early) posts.
    pub fn early_rows(self) -> u64 {
        if self.is_small_crowd() { 32 } else { 0 }
    }

    pub fn is_small_crowd(self) -> bool {
        self.crowded && self.ranks <= FEW_RANKS
    }

    /// The most bytes in one post.
    pub fn capacity(self) -> usize {
        if self.crowded || self.ranks <= FEW_RANKS { 4 * SMALLEST_CELL } else { SMALLEST_CELL }
    }

    /// The rings. Those of two cells stay in the caches, and serve ranks that keep in step; the deeper ones are touched
    /// only by a rank that runs ahead. The last two are the large ones again, with each whole row as one cell.
    pub fn rings(self) -> [Ring; RINGS] {
        // The ranks of a crowd share their caches, which long posts that wait there would overflow.
        let (large, lead) = (self.capacity(), if self.crowded { 0 } else { 8 });
        let mut offset = self.stamps() + self.rows() as usize * self.ranks * self.stamp_cell();
        let [short, large, queued, deep] =
            [(SHORT_CELL, 2), (large, 2), (QUEUED_CELL, 64), (large, lead)].map(|(cell, depth)| {
                let strides = [stride(cell), self.ranks * stride(cell)];
                let ring = Ring { offset, strides, cell: if depth == 0 { 0 } else { cell }, depth };
                offset = ring.end();
                ring
            });
        let whole = |ring: Ring| Ring { strides: [0, ring.strides[1]], cell: self.ranks * ring.cell, ..ring };
        [short, large, queued, deep, whole(large), whole(deep)]
    }

    /// The size of the whole board. Pages that are never posted to take no memory.
    pub fn bytes(self) -> usize {
        self.rings()[RINGS - 1].traded_cell(if self.ranks == 2 { TRADED } else { 0 })
    }
}

impl Ring {
    /// The rings that a rank tries, in order, and those that it tries when it is the step's only writer.
    pub const ORDERS: [[usize; 4]; 2] = [[0, 1, 2, 3], [0, 4, 2, 5]];

    /// Where the cell of `rank` for `step` starts.
    #[inline(always)]
    pub fn cell_start(&self, rank: usize, step: u64) -> usize {
        self.offset + rank * self.strides[0] + (step & (self.depth - 1)) as usize * self.strides[1]
    }

    /// Where traded cell `index` starts, if this is the last ring.
    #[inline(always)]
    pub fn traded_cell(&self, index: usize) -> usize {
        self.end() + index * stride(TRADED_CELL)
    }

    #[inline(always)]
    fn end(&self) -> usize {
        self.offset + self.depth as usize * self.strides[1]
    }
}
