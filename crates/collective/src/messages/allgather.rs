//! Allgather, with blocks of any lengths.

use crate::call::Call;
use crate::link::Link;
use crate::memory::{clip, piece_length, pieces};
use std::ops::Range;
use tutti_base::Result;

/// Each block travels round the ring, straight from one receive buffer to the next.
pub async fn ring(link: &impl Link, call: &Call) -> Result<()> {
    call.copy_own_block(link);
    for round in 0..link.size() - 1 {
        let (outgoing, incoming) = (call.receive.get(link.behind(round)), call.receive.get(link.behind(round + 1)));
        link.exchange(outgoing, link.ahead(1), incoming, link.behind(1)).await;
    }
    Ok(())
}

/// A rank that has the blocks of the next `n` ranks gets `n` more from the rank `n` places ahead.
pub async fn bruck(link: &impl Link, call: &Call) -> Result<()> {
    doubling(link, call, |index| link.ahead(index), |distance| (link.behind(distance), link.ahead(distance))).await
}

/// Ranks that differ in one bit swap all that they have.
pub async fn recursive_doubling(link: &impl Link, call: &Call) -> Result<()> {
    let partner = |distance| link.rank() ^ distance;
    // Partners list their blocks in matching orders when a block's index is its rank exclusive-or one's own.
    doubling(link, call, partner, |distance| (partner(distance), partner(distance))).await
}

/// Doubles a packed list of blocks in each round. `owner` names the rank of each block in the list, and `peers` the
/// ranks to send to and receive from.
async fn doubling(
    link: &impl Link,
    call: &Call,
    owner: impl Fn(usize) -> usize,
    peers: impl Fn(usize) -> (usize, usize),
) -> Result<()> {
    let size = link.size();
    call.copy_own_block(link);
    let step = piece_length(call.receive.longest(), link.segment() / size, 1);
    let part = |index, piece: &Range<usize>| clip(piece, call.receive.length(owner(index)));
    let bytes = |indices: Range<usize>, piece: &Range<usize>| indices.map(|index| part(index, piece).len()).sum();
    let scratch = link.scratch(bytes(0..size, &(0..step)))?;
    for piece in pieces(call.receive.longest(), step) {
        let own = scratch.span().load(&call.receive.get(link.rank()), part(0, &piece)).len();
        let (mut held, mut filled) = (1, own);
        while held < size {
            let (more, (to, from)) = (held.min(size - held), peers(held));
            let incoming = scratch.span().after(filled).first(bytes(held..held + more, &piece));
            link.exchange(scratch.span().first(bytes(0..more, &piece)), to, incoming, from).await;
            (held, filled) = (held + more, filled + incoming.len());
        }
        (1..size).fold(scratch.span().after(own), |rest, index| {
            let len = part(index, &piece).len();
            rest.first(len).store(&call.receive.get(owner(index)), piece.start);
            rest.after(len)
        });
    }
    Ok(())
}
