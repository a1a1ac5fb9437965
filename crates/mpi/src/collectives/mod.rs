//! The collectives.

pub mod algorithm;
mod inferred;
mod movement;
mod operator;
mod reductions;

pub use operator::{
    BitAnd, BitOr, BitXor, Custom, Integer, Max, Min, Number, Operator, PredefinedOperator, Product, Sum, associative,
    commutative,
};

use crate::Communicator;
use tutti_base::{Result, ensure};
use tutti_collective::Root as Rooted;

/// The root of a collective. A rank converts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// This rank of the communicator, or of the other side if it joins two groups.
    Rank(usize),
    /// Between two groups: the caller.
    Here,
    /// Between two groups: another rank on the caller's side.
    Elsewhere,
}

impl From<usize> for Root {
    #[inline(always)]
    fn from(rank: usize) -> Self {
        Self::Rank(rank)
    }
}

/// What this rank is in a collective with a root.
#[derive(Clone, Copy)]
pub(crate) struct Role {
    pub root: Rooted,
    is_root: bool,
    /// Whether it exchanges a block with the root, as within one group the root itself does.
    is_served: bool,
}

impl<F> Communicator<F> {
    #[inline(always)]
    pub(crate) fn role(&self, root: Root) -> Result<Role> {
        let (is_inter, peers) = (self.is_inter(), self.peer_count());
        let Root::Rank(rank) = root else {
            ensure!(is_inter, Root, "{root:?} is only for a communicator of two groups; give a rank");
            let is_root = root == Root::Here;
            return Ok(Role {
                root: if is_root { Rooted::Here } else { Rooted::Elsewhere },
                is_root,
                is_served: false,
            });
        };
        ensure!(rank < peers, Root, "there is no rank {rank} to be the root; give one from 0 to {}", peers - 1);
        Ok(Role { root: Rooted::Rank(rank), is_root: !is_inter && rank == self.rank(), is_served: true })
    }
}
