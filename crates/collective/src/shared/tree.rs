//! Barrier and allreduce for many ranks: posts climb a tree, and every rank reads the one at the top.

use crate::call::Call;
use crate::link::Link;
use crate::memory::{piece_length, pieces};
use crate::order::{Pairing, fold};
use std::ops::Range;
use tutti_base::Result;

/// The nodes whose posts one rank reads. The reads overlap, so a few cost little more than one.
const RADIX: usize = 8;

/// With ranks that take turns on the cores, each level would cost a turn.
fn radix(link: &impl Link, pairing: Pairing) -> usize {
    if link.board().is_crowded() { pairing.nodes.max(2) } else { RADIX }
}

/// The rank that reads this one's post. All read that of rank 0.
fn parent(link: &impl Link) -> Option<usize> {
    let pairing = Pairing::new(link.size());
    let (node, radix) = (pairing.node_of(link.rank()), radix(link, pairing));
    let widths = std::iter::successors(Some(radix), |&width| (width < pairing.nodes).then(|| width * radix));
    widths.map(|width| pairing.ranks(node & !(width - 1), 1).start).find(|&leader| leader != link.rank())
}

/// For each level at which this rank reads, the number of ranks there and the rank at each index. It is the first.
fn levels(link: &impl Link) -> impl Iterator<Item = (usize, impl Fn(usize) -> usize)> {
    let (rank, pairing) = (link.rank(), Pairing::new(link.size()));
    let radix = radix(link, pairing);
    let node = pairing.node_of(rank);
    let widths = std::iter::successors(Some(1), move |width| Some(width * radix).filter(|&next| next < pairing.nodes));
    let leads = move |width: &usize| node % (width * radix) == 0 && pairing.ranks(node, 1).start == rank;
    widths.take_while(leads).map(move |width| {
        let nodes = radix.min(pairing.nodes / width);
        let count = if width == 1 { pairing.ranks(node, nodes).len() } else { nodes };
        (count, move |index| if width == 1 { rank + index } else { pairing.ranks(node + index * width, 1).start })
    })
}

pub async fn barrier(link: &impl Link, _: &Call) -> Result<()> {
    let board = link.board();
    for (count, rank_at) in levels(link) {
        for index in 1..count {
            board.arrival(rank_at(index), 0).await;
        }
    }
    board.post(link, board.draft(0).await, 0, parent(link));
    board.arrival(0, 0).await;
    board.finish_together(link);
    Ok(())
}

pub async fn allreduce(link: &impl Link, call: &Call) -> Result<()> {
    let board = link.board();
    for piece in pieces(call.bytes, piece_length(call.bytes, board.capacity(), call.reduction().unit())) {
        climb(link, call, &piece).await?;
        board.expect(link, 0, call.bytes).await?.first(piece.len()).store(call.output(), piece.start);
        board.finish_together(link);
    }
    Ok(())
}

/// Posts the reduction of `piece` over this rank's subtree.
async fn climb(link: &impl Link, call: &Call, piece: &Range<usize>) -> Result<()> {
    let board = link.board();
    let draft = board.draft_for(piece.len(), true).await;
    let sum = draft.room.load(call.input(), piece.clone());
    for (count, rank_at) in levels(link) {
        for index in 1..count {
            board.expect(link, rank_at(index), call.bytes).await?;
        }
        let operand = |index| if index == 0 { sum } else { board.posted(rank_at(index)) };
        fold(call.reduction(), count, operand, board.spare(), sum);
    }
    board.post(link, draft, call.bytes, parent(link));
    Ok(())
}
