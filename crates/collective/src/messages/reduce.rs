//! Reductions that pass whole vectors: the fewest messages, for short ones.

use super::partial::{Partial, Workspace};
use crate::call::Call;
use crate::link::Link;
use crate::order::Pairing;
use tutti_base::Result;

/// Reduce: partial results climb a binomial tree.
pub async fn binomial(link: &impl Link, call: &Call) -> Result<()> {
    let workspace = Workspace::new(link, call)?;
    for piece in workspace.pieces() {
        let mut partial = workspace.begin(&piece);
        if up_tree(link, &mut partial, call.root_rank()).await {
            partial.value.store(call.output(), piece.start);
        }
    }
    Ok(())
}

/// Brings the reduction of all ranks to `root`, in rank order whichever rank that is. Says if it is this one.
pub(super) async fn up_tree(link: &impl Link, partial: &mut Partial<'_>, root: usize) -> bool {
    let pairing = Pairing::new(link.size());
    let node = pairing.node_of(link.rank());
    let mut active = partial.merge_twins(link, pairing, root).await;
    let mut width = 1;
    while active && width < pairing.nodes {
        let peer = pairing.leader((node ^ width) & !(width - 1), width, root);
        active = partial.merge(link, peer, pairing.leader(node & !(2 * width - 1), 2 * width, root)).await;
        width *= 2;
    }
    active
}

/// Allreduce: nodes that differ in one bit swap their partial results.
pub async fn recursive_doubling(link: &impl Link, call: &Call) -> Result<()> {
    let pairing = Pairing::new(link.size());
    let (node, twin) = (pairing.node_of(link.rank()), pairing.twin(link.rank()));
    let workspace = Workspace::new(link, call)?;
    for piece in workspace.pieces() {
        let mut partial = workspace.begin(&piece);
        if partial.merge_twins(link, pairing, 0).await {
            for bit in 0..pairing.nodes.ilog2() {
                let peer = pairing.leader(node ^ (1 << bit), 1, 0);
                link.exchange(partial.value, peer, partial.incoming, peer).await;
                partial.absorb(link, peer);
            }
            if let Some(twin) = twin {
                link.send(partial.value, twin).await;
            }
        } else {
            partial.value = workspace.output(&piece);
            link.receive(partial.value, link.rank() ^ 1).await;
        }
        partial.value.store(call.output(), piece.start);
    }
    Ok(())
}
