//! Broadcast.

use super::tree::Tree;
use crate::call::Call;
use crate::link::{Batch, Link, wrap};
use crate::memory::{Slices, piece_length, pieces};
use tutti_base::Result;
use tutti_datatype::Buffer;

pub async fn binomial(link: &impl Link, call: &Call) -> Result<()> {
    down_tree(link, call.output(), call.root_rank(), 2).await;
    Ok(())
}

pub async fn knomial(link: &impl Link, call: &Call) -> Result<()> {
    down_tree(link, call.output(), call.root_rank(), 4).await;
    Ok(())
}

/// Passes `buffer` from `root` down a tree whose radix is a power of two.
pub async fn down_tree(link: &impl Link, buffer: &Buffer, root: usize, radix: usize) {
    let tree = Tree::new(link, root, radix);
    let mut batch = Batch::new(link);
    if let Some(parent) = tree.parent() {
        batch.receive(buffer, parent);
        batch.finish().await;
    }
    tree.children().for_each(|(child, _)| batch.send(buffer, child));
    batch.finish().await;
}

/// Scatters a slice to each rank down a binomial tree, then passes the slices round a ring.
pub async fn scatter_allgather(link: &impl Link, call: &Call) -> Result<()> {
    let (buffer, root, size) = (call.output(), call.root_rank(), link.size());
    let tree = Tree::new(link, root, 2);
    let held = tree.subtree();
    let held_by_next = Tree::at(wrap(tree.place + 1, size), root, size, 2).subtree();
    let step = piece_length(buffer.len(), link.segment(), 1);
    let scratch = link.scratch(step)?;
    let mut batch = Batch::new(link);
    for piece in pieces(buffer.len(), step) {
        let slices = Slices::new(piece.len(), size, 1);
        let data = match tree.parent() {
            Some(_) => scratch.span().output(buffer, piece.clone()),
            None => scratch.span().input(buffer, piece.clone()),
        };
        let part = |first, end| Buffer::from(data.part(slices.cut(first)..slices.cut(end)));
        if let Some(parent) = tree.parent() {
            link.receive(part(held.start, held.end), parent).await;
        }
        tree.children().for_each(|(child, places)| batch.send(&part(places.start, places.end), child));
        batch.finish().await;
        for round in 0..size - 1 {
            let (outgoing, incoming) =
                (wrap(tree.place + size - round, size), wrap(tree.place + size - round - 1, size));
            let unless = |has: bool, slice| if has { Buffer::empty() } else { part(slice, slice + 1) };
            let outgoing = unless(held_by_next.contains(&outgoing), outgoing);
            link.exchange(outgoing, link.ahead(1), unless(held.contains(&incoming), incoming), link.behind(1)).await;
        }
        if tree.parent().is_some() {
            data.store(buffer, piece.start);
        }
    }
    Ok(())
}
