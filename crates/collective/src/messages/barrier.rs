//! Barrier.

use crate::call::Call;
use crate::link::Link;
use tutti_base::Result;
use tutti_datatype::Buffer;

/// Each rank signals the ranks 1, 2, 4, ... places ahead.
pub async fn dissemination(link: &impl Link, _: &Call) -> Result<()> {
    let mut distance = 1;
    while distance < link.size() {
        signal(link, link.ahead(distance), link.behind(distance)).await;
        distance *= 2;
    }
    Ok(())
}

/// Sends one empty message and waits for one.
pub async fn signal(link: &impl Link, to: usize, from: usize) {
    let sent = link.start_send(&Buffer::empty(), to);
    link.finish(link.start_receive(&Buffer::empty(), from)).await;
    link.finish(sent).await;
}
