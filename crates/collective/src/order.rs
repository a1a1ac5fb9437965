//! The one order in which reductions associate, so that the choice of algorithm does not change a result's bits.
//!
//! The lowest ranks pair up until a power of two is left. Those *nodes* are the leaves of a perfect binary tree.

use crate::memory::{Span, piece_length, pieces};
use std::ops::Range;
use tutti_datatype::Reduction;

/// How the ranks of a team map to nodes.
#[derive(Clone, Copy)]
pub struct Pairing {
    /// The number of nodes, a power of two.
    pub nodes: usize,
    pairs: usize,
}

impl Pairing {
    pub fn new(ranks: usize) -> Self {
        let nodes = 1 << ranks.ilog2();
        Self { nodes, pairs: ranks - nodes }
    }

    pub fn node_of(self, rank: usize) -> usize {
        rank - self.pairs.min(rank.div_ceil(2))
    }

    /// The ranks of `count` nodes, starting with node `first`.
    pub fn ranks(self, first: usize, count: usize) -> Range<usize> {
        let start = |node: usize| node + node.min(self.pairs);
        start(first)..start(first + count)
    }

    /// The rank that acts for `count` nodes: `root` if it is among them, or else the lowest.
    pub fn leader(self, first: usize, count: usize, root: usize) -> usize {
        let ranks = self.ranks(first, count);
        if ranks.contains(&root) { root } else { ranks.start }
    }

    /// The other rank of the same node.
    pub fn twin(self, rank: usize) -> Option<usize> {
        (rank < 2 * self.pairs).then_some(rank ^ 1)
    }
}

/// The bytes that [`fold`] takes through the whole tree at once, so that partial results stay in the first cache.
pub const FOLD_BLOCK: usize = 4096;

/// The spare bytes that [`fold`] needs for so many operands.
pub fn fold_spare(operands: usize) -> usize {
    FOLD_BLOCK * (operands.ilog2() as usize + 2)
}

/// Reduces `count` operands into `out`, which may be one of them. Each operand is at least as long as `out`.
#[inline(always)]
pub fn fold<'a>(
    reduction: &Reduction,
    count: usize,
    operand: impl Fn(usize) -> Span<'a>,
    spare: Span<'a>,
    out: Span<'a>,
) {
    match count {
        1 => _ = out.copy_from(operand(0).first(out.len())),
        2 => out.combine(reduction, operand(0), operand(1)),
        _ => fold_many(reduction, count, &operand, spare, out),
    }
}

#[inline(never)]
fn fold_many<'a>(
    reduction: &Reduction,
    count: usize,
    operand: &dyn Fn(usize) -> Span<'a>,
    spare: Span<'a>,
    out: Span<'a>,
) {
    let pairing = Pairing::new(count);
    for block in pieces(out.len(), piece_length(out.len(), FOLD_BLOCK, reduction.unit())) {
        let tree = Tree { reduction, pairing, operand: &|index| operand(index).part(block.clone()) };
        let [target, spare] = [spare.first(block.len()), spare.after(FOLD_BLOCK)];
        tree.evaluate(0, pairing.nodes, out.part(block.clone()), target, spare);
    }
}

struct Tree<'a, 'b> {
    reduction: &'b Reduction,
    pairing: Pairing,
    operand: &'b dyn Fn(usize) -> Span<'a>,
}

impl<'a> Tree<'a, '_> {
    /// The value of `count` nodes. `out` is written last; `right` may be the same memory and holds the upper half.
    fn evaluate(&self, first: usize, count: usize, out: Span<'a>, right: Span<'a>, spare: Span<'a>) -> Span<'a> {
        let ranks = self.pairing.ranks(first, count);
        let (left, right) = match ranks.len() {
            1 => return (self.operand)(ranks.start),
            2 => ((self.operand)(ranks.start), (self.operand)(ranks.start + 1)),
            _ => {
                let (half, left) = (count / 2, spare.first(out.len()));
                let right = self.evaluate(first + half, half, right, right, spare);
                (self.evaluate(first, half, left, left, spare.after(FOLD_BLOCK)), right)
            }
        };
        out.combine(self.reduction, left, right);
        out
    }
}
