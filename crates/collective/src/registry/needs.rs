//! The preconditions of algorithms, and the facts about a call against which they are checked.

use crate::call::{Call, Collective};
use crate::hierarchy::Spread;
use crate::order::FOLD_BLOCK;
use crate::shared::{MOST_RANKS, SMALLEST_CELL};

/// The facts about a call that are the same on all its ranks, and so the only ones that may steer a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The collective.
    pub collective: Collective,
    /// The number of ranks. Between two groups, those of both.
    pub ranks: usize,
    /// The packed length of the longest block, or 0 where not all ranks know it.
    pub bytes: usize,
    /// Whether the operation, if there is one, commutes.
    pub commutative: bool,
    /// Whether it is an alltoall in place.
    pub in_place: bool,
    /// Whether all ranks share memory, and are few enough for one board.
    pub one_node: bool,
    /// Whether it runs between two groups.
    pub two_groups: bool,
    small_elements: bool,
    spread: Spread,
}

impl Shape {
    #[inline]
    pub(crate) fn new(call: &Call, size: usize, remote_size: usize, spread: Spread) -> Self {
        let reduction = call.reduction.as_ref();
        let unit = reduction.map_or(1, |reduction| reduction.unit());
        Self {
            collective: call.collective,
            ranks: size + remote_size,
            bytes: if remote_size == 0 { call.bytes } else { 0 },
            commutative: remote_size != 0 || reduction.is_none_or(|reduction| reduction.is_commutative()),
            in_place: call.in_place && matches!(call.collective, Collective::Alltoall | Collective::Alltoallv),
            one_node: spread == Spread::OneNode,
            spread,
            two_groups: remote_size != 0,
            small_elements: unit <= FOLD_BLOCK && unit * size <= SMALLEST_CELL,
        }
    }
}

/// A precondition of an algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// An intracommunicator.
    OneGroup,
    /// An intercommunicator.
    TwoGroups,
    /// An operation that commutes.
    Commutative,
    /// A power of two of ranks.
    PowerOfTwo,
    /// Not `MPI_IN_PLACE` in an alltoall.
    SeparateBuffers,
    /// One group whose ranks all share memory.
    SharedMemory,
    /// Elements of which a post holds one for each rank.
    SmallElements,
    /// One group on several nodes, with several ranks on one of them.
    Nodes,
    /// Each node's ranks consecutive.
    NodesInOrder,
    /// That, or an operation that commutes.
    NodesInOrderOrCommutative,
}

impl Need {
    /// Whether it holds.
    pub fn is_met(self, shape: &Shape) -> bool {
        match self {
            Self::OneGroup => !shape.two_groups,
            Self::TwoGroups => shape.two_groups,
            Self::Commutative => shape.commutative,
            Self::PowerOfTwo => shape.ranks.is_power_of_two(),
            Self::SeparateBuffers => !shape.in_place,
            Self::SharedMemory => shape.one_node,
            Self::SmallElements => shape.small_elements,
            Self::Nodes => matches!(shape.spread, Spread::Blocks | Spread::Scattered),
            Self::NodesInOrder => shape.spread == Spread::Blocks,
            Self::NodesInOrderOrCommutative => shape.spread == Spread::Blocks || shape.commutative,
        }
    }

    /// Words that follow "it needs".
    pub fn words(self) -> &'static str {
        const { assert!(MOST_RANKS == 1024 && FOLD_BLOCK == 4 << 10 && SMALLEST_CELL == 64 << 10) };
        match self {
            Self::OneGroup => "an intracommunicator",
            Self::TwoGroups => "an intercommunicator",
            Self::Commutative => "an operation that commutes",
            Self::PowerOfTwo => "a power of two of ranks",
            Self::SeparateBuffers => "a send buffer other than MPI_IN_PLACE",
            Self::SharedMemory => "one group of at most 1,024 ranks that share memory",
            Self::SmallElements => "elements of at most 4 KiB, and 64 KiB over the number of ranks",
            Self::Nodes => "one group of one job on several nodes, with several ranks on one of them",
            Self::NodesInOrder => "consecutive ranks on each node",
            Self::NodesInOrderOrCommutative => "consecutive ranks on each node, or an operation that commutes",
        }
    }
}
