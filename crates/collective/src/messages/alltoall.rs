//! Alltoall.

use super::WINDOW;
use crate::call::Call;
use crate::link::{Batch, Link, wrap};
use crate::memory::{piece_length, pieces};
use tutti_base::Result;
use tutti_datatype::Buffer;

/// Every block goes straight to its peer, a window of peers at a time.
pub async fn linear(link: &impl Link, call: &Call) -> Result<()> {
    in_windows(link, |peer| call.send.get(peer), |peer| call.receive.get(peer)).await;
    if link.remote_size() == 0 {
        call.copy_own_block(link);
    }
    Ok(())
}

/// Exchanges a block with every other peer, in an order that spreads the load.
pub async fn in_windows(link: &impl Link, outgoing: impl Fn(usize) -> Buffer, incoming: impl Fn(usize) -> Buffer) {
    let (count, first) = link.others();
    let (rank, ring) = (link.rank(), count.max(link.size()));
    let is_peer = |peer: &usize| *peer < count && first + peer != rank;
    let mut batch = Batch::new(link);
    for window in pieces(ring, WINDOW) {
        let sources = window.clone().map(|distance| wrap(rank + ring - distance, ring)).filter(is_peer);
        sources.for_each(|peer| batch.receive(&incoming(peer), first + peer));
        let targets = window.map(|distance| wrap(rank + distance, ring)).filter(is_peer);
        targets.for_each(|peer| batch.send(&outgoing(peer), first + peer));
        batch.finish().await;
    }
}

/// In each round the ranks pair up and swap their blocks.
pub async fn pairwise(link: &impl Link, call: &Call) -> Result<()> {
    if call.in_place {
        return swap_in_place(link, call, 0).await;
    }
    call.copy_own_block(link);
    for peer in partners(link) {
        link.exchange(call.send.get(peer), peer, call.receive.get(peer), peer).await;
    }
    Ok(())
}

fn partners(link: &impl Link) -> impl Iterator<Item = usize> {
    let (rank, size) = (link.rank(), link.size());
    (0..size).map(move |round| wrap(round + size - rank, size)).filter(move |&peer| peer != rank)
}

/// Swaps the blocks of more than `above` bytes, a segment at a time.
pub async fn swap_in_place(link: &impl Link, call: &Call, above: usize) -> Result<()> {
    let step = link.segment().min(call.receive.longest());
    let scratch = link.scratch(2 * step)?;
    let [outgoing, spare] = scratch.split();
    for peer in partners(link).filter(|&peer| call.receive.length(peer) > above) {
        let block = call.receive.get(peer);
        for piece in pieces(block.len(), step) {
            let incoming = spare.output(&block, piece.clone());
            link.exchange(outgoing.load(&block, piece.clone()), peer, incoming, peer).await;
            incoming.store(&block, piece.start);
        }
    }
    Ok(())
}

/// Each block hops 1, 2, 4, ... places ahead, as the bits of its distance say.
pub async fn bruck(link: &impl Link, call: &Call) -> Result<()> {
    let (size, total) = (link.size(), call.bytes);
    call.copy_own_block(link);
    let step = piece_length(total, link.segment() / size, 1);
    let scratch = link.scratch(2 * size * step)?;
    let [blocks, bundles] = scratch.split();
    for piece in pieces(total, step) {
        let len = piece.len();
        (1..size).for_each(|at| _ = blocks.nth(at, len).load(&call.send.get(link.ahead(at)), piece.clone()));
        let mut hop = 1;
        while hop < size {
            let travellers = (hop..size).filter(|distance| distance & hop != 0);
            let bytes = travellers.clone().count() * len;
            let (outgoing, incoming) = (bundles.nth(0, bytes), bundles.nth(1, bytes));
            let seats = travellers.enumerate();
            seats.clone().for_each(|(seat, at)| _ = outgoing.nth(seat, len).copy_from(blocks.nth(at, len)));
            link.exchange(outgoing, link.ahead(hop), incoming, link.behind(hop)).await;
            seats.for_each(|(seat, at)| _ = blocks.nth(at, len).copy_from(incoming.nth(seat, len)));
            hop *= 2;
        }
        (1..size).for_each(|at| blocks.nth(at, len).store(&call.receive.get(link.behind(at)), piece.start));
    }
    Ok(())
}
