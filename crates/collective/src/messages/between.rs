//! Collectives between the two groups of an intercommunicator, through rank 0 of each, its leader.

use super::barrier::{dissemination, signal};
use super::broadcast::down_tree;
use super::partial::Workspace;
use super::reduce::up_tree;
use crate::call::{Call, Collective, Root};
use crate::link::Link;
use crate::memory::{Span, piece_length, pieces};
use std::ops::Range;
use tutti_base::Result;

pub async fn barrier(link: &impl Link, call: &Call) -> Result<()> {
    dissemination(link, call).await?;
    if link.rank() == 0 {
        signal(link, link.size(), link.size()).await;
    }
    dissemination(link, call).await
}

pub async fn broadcast(link: &impl Link, call: &Call) -> Result<()> {
    match call.root {
        Root::Elsewhere => {}
        Root::Here => link.send(call.output().clone(), link.size()).await,
        Root::Rank(root) => {
            if link.rank() == 0 {
                link.receive(call.output().clone(), link.size() + root).await;
            }
            down_tree(link, call.output(), 0, 2).await;
        }
    }
    Ok(())
}

pub async fn reduce(link: &impl Link, call: &Call) -> Result<()> {
    if call.root == Root::Elsewhere {
        return Ok(());
    }
    let workspace = Workspace::new(link, call)?;
    for piece in workspace.pieces() {
        if let Root::Rank(root) = call.root {
            let mut partial = workspace.begin(&piece);
            if up_tree(link, &mut partial, 0).await {
                link.send(partial.value, link.size() + root).await;
            }
        } else {
            let result = workspace.output(&piece);
            link.receive(result, link.size()).await;
            result.store(call.output(), piece.start);
        }
    }
    Ok(())
}

/// Allreduce and reduce-scatter: the leaders swap their groups' results and hand them out.
pub async fn swap_results(link: &impl Link, call: &Call) -> Result<()> {
    let total = call.input().len();
    let step = piece_length(total, link.segment(), call.reduction().unit());
    let workspace = Workspace::with_room(link, call, step)?;
    for piece in pieces(total, step) {
        let (mut partial, result) = (workspace.begin(&piece), workspace.spare().first(piece.len()));
        if up_tree(link, &mut partial, 0).await {
            link.exchange(partial.value, link.size(), result, link.size()).await;
        }
        if call.collective == Collective::Allreduce {
            down_tree(link, &result.into(), 0, 2).await;
            result.store(call.output(), piece.start);
        } else {
            hand_out_shares(link, call, result, &piece).await;
        }
    }
    Ok(())
}

/// Gives each rank what `result`, which is `piece` of the leader's whole vector, holds of its share.
async fn hand_out_shares(link: &impl Link, call: &Call, result: Span<'_>, piece: &Range<usize>) {
    let within = |byte: usize| byte.clamp(piece.start, piece.end) - piece.start;
    let part = |rank| result.part(within(call.share(rank).start)..within(call.share(rank).end));
    if link.rank() == 0 {
        for rank in 1..link.size() {
            link.send(part(rank), rank).await;
        }
    } else {
        link.receive(part(link.rank()), 0).await;
    }
    part(link.rank()).store(call.output(), piece.start.saturating_sub(call.share(link.rank()).start));
}
