//! Inclusive and exclusive scans.

use super::partial::Workspace;
use crate::call::{Call, Collective};
use crate::link::Link;
use tutti_base::Result;

/// Ranks that differ in one bit swap the totals of their blocks, and the higher one extends its prefix.
pub async fn recursive_doubling(link: &impl Link, call: &Call) -> Result<()> {
    let (rank, size) = (link.rank(), link.size());
    let workspace = Workspace::new(link, call)?;
    for piece in workspace.pieces() {
        let (mut total, prefix) = (workspace.begin(&piece), workspace.spare().first(piece.len()));
        let mut started = call.collective == Collective::Scan;
        if started {
            prefix.copy_from(total.value);
        }
        let peers = (0..size.next_power_of_two().ilog2()).map(|bit| rank ^ (1 << bit));
        for peer in peers.filter(|&peer| peer < size) {
            link.exchange(total.value, peer, total.incoming, peer).await;
            if peer < rank && started {
                prefix.combine(call.reduction(), total.incoming, prefix);
            } else if peer < rank {
                prefix.copy_from(total.incoming);
                started = true;
            }
            total.absorb(link, peer);
        }
        if started {
            prefix.store(call.output(), piece.start);
        }
    }
    Ok(())
}
