//! Reductions by recursive halving, in which each rank reduces only its share of the vector.
//!
//! Neighbours pair up first, which keeps rank order; so a node ends with the slice of its number's reversed bits.

use super::partial::{Partial, Workspace};
use crate::call::{Call, Root};
use crate::link::Link;
use crate::memory::{Slices, piece_length, pieces};
use crate::order::Pairing;
use std::ops::Range;
use tutti_base::Result;

/// The slice that `node` ends with, and also the node that ends with that slice.
fn reversed(node: usize, pairing: Pairing) -> usize {
    node.reverse_bits().checked_shr(usize::BITS - pairing.nodes.ilog2()).unwrap_or(0)
}

/// The bytes of the `count` aligned slices that include `slice`.
fn around(slice: usize, count: usize, cut: &impl Fn(usize) -> usize) -> Range<usize> {
    let first = slice & !(count - 1);
    cut(first)..cut(first + count)
}

/// Narrows `partial` to this node's slice, fully reduced. `cut` says where each slice starts.
async fn halve(link: &impl Link, partial: &mut Partial<'_>, root: usize, cut: impl Fn(usize) -> usize) {
    let pairing = Pairing::new(link.size());
    let node = pairing.node_of(link.rank());
    let (slice, mut start) = (reversed(node, pairing), 0);
    for bit in 0..pairing.nodes.ilog2() {
        let (peer, count) = (pairing.leader(node ^ (1 << bit), 1, root), pairing.nodes >> (bit + 1));
        let (kept, given) = (around(slice, count, &cut), around(slice ^ count, count, &cut));
        let outgoing = partial.value.part(given.start - start..given.end - start);
        partial.narrow(kept.start - start..kept.end - start);
        start = kept.start;
        link.exchange(outgoing, peer, partial.incoming, peer).await;
        partial.absorb(link, peer);
    }
}

/// Reduce and allreduce: halving, then the same steps backwards to collect the slices.
pub async fn rabenseifner(link: &impl Link, call: &Call) -> Result<()> {
    let (everywhere, root) = if let Root::Rank(root) = call.root { (false, root) } else { (true, 0) };
    let wanted = everywhere || link.rank() == root;
    let pairing = Pairing::new(link.size());
    let node = pairing.node_of(link.rank());
    let slice = reversed(node, pairing);
    let workspace = Workspace::new(link, call)?;
    for piece in workspace.pieces() {
        let slices = Slices::new(piece.len(), pairing.nodes, call.reduction().unit());
        let cut = |slice| slices.cut(slice);
        let result = if wanted { workspace.output(&piece) } else { workspace.spare() };
        let mut partial = workspace.begin(&piece);
        let active = partial.merge_twins(link, pairing, root).await;
        if active {
            halve(link, &mut partial, root, cut).await;
            result.part(slices.get(slice)).copy_from(partial.value);
            for bit in (0..pairing.nodes.ilog2()).rev() {
                let (peer, count) = (pairing.leader(node ^ (1 << bit), 1, root), pairing.nodes >> (bit + 1));
                let [own, other] = [slice, slice ^ count].map(|slice| result.part(around(slice, count, &cut)));
                if everywhere {
                    link.exchange(own, peer, other, peer).await;
                } else if (node ^ pairing.node_of(root)) >> bit == 0 {
                    link.receive(other, peer).await;
                } else {
                    link.send(own, peer).await;
                    break;
                }
            }
        }
        match pairing.twin(link.rank()).filter(|_| everywhere) {
            Some(twin) if active => link.send(result, twin).await,
            Some(twin) => link.receive(result, twin).await,
            None => {}
        }
        if wanted {
            result.store(call.output(), piece.start);
        }
    }
    Ok(())
}

/// Reduce-scatter: halving, over the shares in the order in which the nodes end with them.
pub async fn reduce_scatter(link: &impl Link, call: &Call) -> Result<()> {
    let (rank, size) = (link.rank(), link.size());
    let pairing = Pairing::new(size);
    let step = piece_length(call.bytes, link.segment() / size, call.reduction().unit());
    let workspace = Workspace::with_room(link, call, call.input().len().min(size * step))?;
    let mut cuts = vec![0; pairing.nodes + 1];
    for piece in pieces(call.bytes, step) {
        for slice in 0..pairing.nodes {
            cuts[slice + 1] = pairing.ranks(reversed(slice, pairing), 1).fold(cuts[slice], |end, owner| {
                end + workspace.stage().after(end).load(call.input(), call.share_part(owner, &piece)).len()
            });
        }
        let mut partial = workspace.begin_with(workspace.stage().first(cuts[pairing.nodes]));
        let own = call.share_part(rank, &piece).len();
        if partial.merge_twins(link, pairing, 0).await {
            halve(link, &mut partial, 0, |slice| cuts[slice]).await;
            link.send(partial.value.after(own), rank ^ 1).await;
        } else {
            link.receive(partial.value.first(own), rank ^ 1).await;
        }
        partial.value.first(own).store(call.output(), piece.start);
    }
    Ok(())
}
