//! Reductions that take one round for each rank and send the fewest bytes. They need an operation that commutes.

use super::partial::Workspace;
use crate::call::Call;
use crate::link::Link;
use crate::memory::{Slices, piece_length, pieces};
use tutti_base::Result;

/// Allreduce: each slice goes round the ring once to be reduced, and once more to be handed out.
pub async fn allreduce(link: &impl Link, call: &Call) -> Result<()> {
    let (size, next, previous) = (link.size(), link.ahead(1), link.behind(1));
    let workspace = Workspace::new(link, call)?;
    for piece in workspace.pieces() {
        let slices = Slices::new(piece.len(), size, call.reduction().unit());
        let slice = |round| slices.get(link.behind(round % size));
        let (own, result) = (workspace.begin(&piece), workspace.output(&piece));
        let mut outgoing = own.value.part(slice(0));
        for round in 1..size {
            let incoming = own.incoming.part(slice(round));
            link.exchange(outgoing, next, incoming, previous).await;
            outgoing = result.part(slice(round));
            outgoing.combine(call.reduction(), incoming, own.value.part(slice(round)));
        }
        result.part(slice(size - 1)).copy_from(outgoing);
        for round in size..2 * size - 1 {
            link.exchange(result.part(slice(round - 1)), next, result.part(slice(round)), previous).await;
        }
        result.store(call.output(), piece.start);
    }
    Ok(())
}

/// Reduce-scatter: every share goes straight to its owner.
pub async fn pairwise(link: &impl Link, call: &Call) -> Result<()> {
    let step = piece_length(call.bytes, link.segment(), call.reduction().unit());
    let workspace = Workspace::with_room(link, call, step)?;
    for piece in pieces(call.bytes, step) {
        // A copy, because in place the share may overlap the output.
        let mut partial =
            workspace.begin_with(workspace.stage().load(call.input(), call.share_part(link.rank(), &piece)));
        for distance in 1..link.size() {
            let (to, from) = (link.ahead(distance), link.behind(distance));
            let outgoing = workspace.spare().input(call.input(), call.share_part(to, &piece));
            link.exchange(outgoing, to, partial.incoming, from).await;
            partial.absorb(link, from);
        }
        partial.value.store(call.output(), piece.start);
    }
    Ok(())
}
