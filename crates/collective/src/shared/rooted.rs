//! Broadcast, gather and scatter on the board. Whoever only posts does not wait for its readers.

use super::exchange::{Seats, deal_varied, take_varied};
use super::geometry::{LINE, TRADED, TRADED_CELL};
use crate::call::Call;
use crate::link::{Batch, Link};
use crate::memory::{piece_length, pieces};
use tutti_base::Result;

/// Below this, a step's stamp costs more than overlapping the two copies gains.
const SHORTEST_PIECE: usize = 2 << 10;

/// The length of the pieces in which `total` bytes flow one way, so that readers copy while the writer does.
#[inline]
pub fn flowing_piece(link: &impl Link, total: usize, unit: usize) -> usize {
    let limit = match link.size() {
        _ if total <= SHORTEST_PIECE => return total,
        _ if link.board().is_crowded() => total,
        // Few enough for the cells that two ranks trade, so that a reply lands where the message was.
        2 if total <= TRADED * TRADED_CELL => {
            total.div_ceil(4).clamp(total.div_ceil(2).min(TRADED_CELL / 4), TRADED_CELL)
        }
        _ => total.div_ceil(8),
    };
    piece_length(total, limit.next_multiple_of(LINE).clamp(SHORTEST_PIECE, link.board().capacity()), unit)
}

/// The root posts each piece once.
pub async fn broadcast(link: &impl Link, call: &Call) -> Result<()> {
    let (board, buffer, root) = (link.board(), call.output(), call.root_rank());
    for piece in pieces(call.bytes, flowing_piece(link, call.bytes, 1)) {
        if link.rank() == root {
            let draft = board.draft_alone(piece.len()).await;
            board.write(draft.room, buffer, piece);
            board.post(link, draft, call.bytes, None);
        } else {
            board.expect(link, root, call.bytes).await?.first(piece.len()).store(buffer, piece.start);
        }
        if link.size() == 2 && link.rank() != root { board.finish_together(link) } else { board.finish(link) }
    }
    Ok(())
}

/// Every other rank posts its block, and the root reads them.
pub async fn gather(link: &impl Link, call: &Call) -> Result<()> {
    let (board, is_root) = (link.board(), link.rank() == call.root_rank());
    if is_root {
        call.copy_own_block(link);
    }
    for piece in pieces(call.bytes, flowing_piece(link, call.bytes, 1)) {
        if is_root {
            for peer in link.peers() {
                board
                    .expect(link, peer, call.bytes)
                    .await?
                    .first(piece.len())
                    .store(&call.receive.get(peer), piece.start);
            }
        } else {
            let draft = board.draft(piece.len()).await;
            board.write(draft.room, call.input(), piece);
            board.post(link, draft, call.bytes, Some(call.root_rank()));
        }
        board.finish(link);
    }
    Ok(())
}

/// The same with blocks of any lengths. One that is too long for a post is announced there and sent as a message.
pub async fn gather_varied(link: &impl Link, call: &Call) -> Result<()> {
    let (board, root) = (link.board(), call.root_rank());
    let fits = |len| len <= board.capacity();
    let mut long = Batch::new(link);
    if link.rank() == root {
        call.copy_own_block(link);
        for peer in link.peers() {
            let (len, block) = (board.arrival(peer, call.receive.length(peer)).await, call.receive.get(peer));
            if fits(len) {
                link.copy(&board.posted(peer).first(len).into(), &block, peer);
            } else {
                long.receive_announced(&block, peer);
            }
        }
    } else {
        let len = call.input().len();
        let posted = if fits(len) { len } else { 0 };
        let draft = board.draft(posted).await;
        board.write(draft.room, call.input(), 0..posted);
        board.post(link, draft, len, Some(root));
        if !fits(len) {
            long.send(call.input(), root);
        }
    }
    board.finish(link);
    long.finish().await;
    Ok(())
}

/// The root posts a piece of every block.
pub async fn scatter(link: &impl Link, call: &Call) -> Result<()> {
    let (board, root) = (link.board(), call.root_rank());
    let room = board.capacity() * if board.is_crowded() { link.size() } else { 1 };
    let seats = Seats::within(link, flowing_piece(link, call.bytes, 1), 1, room);
    for piece in pieces(call.bytes, seats.width) {
        if link.rank() == root {
            let draft = board.draft_alone(seats.bytes()).await;
            link.peers().for_each(|peer| {
                _ = board.write(seats.of(draft.room, root, peer), &call.send.get(peer), piece.clone())
            });
            board.post(link, draft, call.bytes, None);
        } else {
            let post = board.expect(link, root, call.bytes).await?;
            seats.of(post, root, link.rank()).first(piece.len()).store(call.output(), piece.start);
        }
        board.finish(link);
    }
    if link.rank() == root {
        call.copy_own_block(link);
    }
    Ok(())
}

/// The same with blocks of any lengths, of which the long ones go as messages.
pub async fn scatter_varied(link: &impl Link, call: &Call) -> Result<()> {
    let (board, root) = (link.board(), call.root_rank());
    let mut long = Batch::new(link);
    if link.rank() == root {
        let limit = deal_varied(link, call).await;
        let blocks = link.peers().filter(|&peer| call.send.length(peer) > limit);
        blocks.for_each(|peer| long.send(&call.send.get(peer), peer));
        call.copy_own_block(link);
    } else if take_varied(link, root, board.arrival(root, call.output().len()).await, call.output()).is_some() {
        long.receive_announced(call.output(), root);
    }
    board.finish(link);
    long.finish().await;
    Ok(())
}
