//! Gather, and scatter, which is the same backwards.

use super::WINDOW;
use super::tree::Tree;
use crate::call::{Call, Collective, Root};
use crate::link::{Batch, Link};
use crate::memory::{piece_length, pieces};
use tutti_base::Result;
use tutti_datatype::Buffer;

/// Every block goes straight between its rank and the root.
pub async fn linear<L: Link>(link: &L, call: &Call) -> Result<()> {
    let gathers = matches!(call.collective, Collective::Gather | Collective::Gatherv);
    let (count, first) = link.others();
    let mut batch = Batch::new(link);
    match call.root {
        Root::Elsewhere => {}
        Root::Rank(root) if first + root != link.rank() && gathers => batch.send(call.input(), first + root),
        Root::Rank(root) if first + root != link.rank() => batch.receive(call.output(), first + root),
        _ => {
            for window in pieces(count, WINDOW) {
                batch.finish().await;
                for peer in window.filter(|peer| first + peer != link.rank()) {
                    if gathers {
                        batch.receive(&call.receive.get(peer), first + peer);
                    } else {
                        batch.send(&call.send.get(peer), first + peer);
                    }
                }
            }
            if first == 0 {
                call.copy_own_block(link);
            }
        }
    }
    batch.finish().await;
    Ok(())
}

/// Each rank collects the blocks of its subtree and passes them up.
pub async fn binomial_gather(link: &impl Link, call: &Call) -> Result<()> {
    let tree = Tree::new(link, call.root_rank(), 2);
    let (places, total) = (tree.subtree(), call.bytes);
    let step = piece_length(total, link.segment() / link.size(), 1);
    let scratch = link.scratch(places.len() * step)?;
    let mut batch = Batch::new(link);
    for piece in pieces(total, step) {
        let blocks =
            |first, end| scratch.span().part((first - tree.place) * piece.len()..(end - tree.place) * piece.len());
        tree.children().for_each(|(child, below)| batch.receive(&blocks(below.start, below.end).into(), child));
        batch.finish().await;
        if let Some(parent) = tree.parent() {
            scratch.span().load(call.input(), piece.clone());
            link.send(blocks(places.start, places.end), parent).await;
        } else {
            (1..places.end).for_each(|at| blocks(at, at + 1).store(&call.receive.get(tree.rank_at(at)), piece.start));
        }
    }
    if tree.parent().is_none() {
        call.copy_own_block(link);
    }
    Ok(())
}

/// Each rank gets the blocks of its subtree and passes them down.
pub async fn binomial_scatter(link: &impl Link, call: &Call) -> Result<()> {
    let tree = Tree::new(link, call.root_rank(), 2);
    let (places, total) = (tree.subtree(), call.bytes);
    let step = piece_length(total, link.segment() / link.size(), 1);
    let scratch = link.scratch(places.len() * step)?;
    let mut batch = Batch::new(link);
    for piece in pieces(total, step) {
        let blocks =
            |first, end| scratch.span().part((first - tree.place) * piece.len()..(end - tree.place) * piece.len());
        if let Some(parent) = tree.parent() {
            link.receive(blocks(places.start, places.end), parent).await;
            scratch.span().first(piece.len()).store(call.output(), piece.start);
        } else {
            (1..places.end).for_each(|at| _ = blocks(at, at + 1).load(&call.send.get(tree.rank_at(at)), piece.clone()));
        }
        tree.children().for_each(|(child, below)| batch.send(&Buffer::from(blocks(below.start, below.end)), child));
        batch.finish().await;
    }
    if tree.parent().is_none() {
        call.copy_own_block(link);
    }
    Ok(())
}
