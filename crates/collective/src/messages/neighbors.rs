//! The neighbourhood collectives.

use crate::call::Call;
use crate::link::{Batch, Link};
use tutti_base::Result;

/// Every block goes straight along its edge. Edges between the same two ranks match in the order of the lists.
pub async fn linear(link: &impl Link, call: &Call) -> Result<()> {
    let Some(neighbors) = call.neighbors() else { return Ok(()) };
    let mut batch = Batch::new(link);
    for (index, destination) in neighbors.destinations.iter().enumerate() {
        if let Some(to) = *destination {
            batch.send(&call.send.get(index), to);
        }
    }
    neighbors.in_arrival_order().for_each(|(index, from)| batch.receive(&call.receive.get(index), from));
    batch.finish().await;
    Ok(())
}
