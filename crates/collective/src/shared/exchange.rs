//! Barrier, allgather and alltoall on the board: every rank posts, and then reads every other's post.

use super::geometry::LINE;
use crate::call::Call;
use crate::link::{Batch, Link, wrap};
use crate::memory::{Span, clip, piece_length, pieces};
use crate::messages::alltoall::swap_in_place;
use tutti_base::Result;
use tutti_datatype::Buffer;

/// The bytes before a block of private length, which hold that length.
const PREFIX: usize = size_of::<u64>();

/// A post divided into one seat for each other rank. The writer's next rank sits first, beside the stamp.
#[derive(Clone, Copy)]
pub struct Seats {
    pub width: usize,
    ranks: usize,
}

impl Seats {
    /// Seats of `wanted` bytes, or of as many whole units as fit.
    #[inline(always)]
    pub fn new(link: &impl Link, wanted: usize, unit: usize) -> Self {
        let (ranks, capacity) = (link.size(), link.board().capacity());
        let fit = wanted.saturating_mul(ranks - 1) <= capacity && wanted <= capacity;
        Self {
            width: if fit { wanted } else { piece_length(wanted, capacity / (ranks - 1).max(1) / LINE * LINE, unit) },
            ranks,
        }
    }

    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.width * (self.ranks - 1)
    }

    #[inline(always)]
    pub fn of(self, post: Span<'_>, writer: usize, reader: usize) -> Span<'_> {
        post.nth(wrap(reader + self.ranks - writer, self.ranks) - 1, self.width)
    }
}

pub async fn barrier(link: &impl Link, _: &Call) -> Result<()> {
    let board = link.board();
    board.post(link, board.draft(0).await, 0, None);
    for peer in link.peers() {
        board.arrival(peer, 0).await;
    }
    board.finish_together(link);
    Ok(())
}

pub async fn allgather(link: &impl Link, call: &Call) -> Result<()> {
    let (board, target) = (link.board(), call.receive.get(link.rank()));
    // An input that is shorter than its place is padded by what the place holds.
    let direct = !call.in_place && call.input().len() == target.len();
    if !direct {
        call.copy_own_block(link);
    }
    for piece in pieces(call.bytes, board.capacity()) {
        let own = clip(&piece, target.len());
        let draft = board.draft(own.len()).await;
        let source = if direct { call.input() } else { &target };
        let posted = board.write(draft.room, source, own.clone());
        board.post(link, draft, call.bytes, None);
        if direct {
            Span::within(source, own).unwrap_or(posted).store(&target, piece.start);
        }
        for peer in link.peers() {
            let post = board.expect(link, peer, call.bytes).await?;
            let block = call.receive.get(peer);
            post.first(clip(&piece, block.len()).len()).store(&block, piece.start);
        }
        board.finish_together(link);
    }
    Ok(())
}

pub async fn alltoall(link: &impl Link, call: &Call) -> Result<()> {
    let (board, rank) = (link.board(), link.rank());
    let seats = Seats::new(link, call.bytes, 1);
    for piece in pieces(call.bytes, seats.width) {
        let draft = board.draft(seats.bytes()).await;
        for peer in link.peers() {
            board.write(seats.of(draft.room, rank, peer), &call.send.get(peer), piece.clone());
        }
        board.post(link, draft, call.bytes, None);
        if !call.in_place {
            board.stage().input(&call.send.get(rank), piece.clone()).store(&call.receive.get(rank), piece.start);
        }
        for peer in link.peers() {
            let post = board.expect(link, peer, call.bytes).await?;
            seats.of(post, peer, rank).first(piece.len()).store(&call.receive.get(peer), piece.start);
        }
        board.finish_together(link);
    }
    Ok(())
}

/// Alltoall with blocks of any lengths. One that is too long for its seat is announced there and sent as a message.
pub async fn alltoall_varied(link: &impl Link, call: &Call) -> Result<()> {
    let board = link.board();
    let limit = deal_varied(link, call).await;
    let mut long = Batch::new(link);
    if !call.in_place && call.send.longest() > limit {
        link.peers()
            .filter(|&peer| call.send.length(peer) > limit)
            .for_each(|peer| long.send(&call.send.get(peer), peer));
    }
    call.copy_own_block(link);
    for peer in link.peers() {
        let (width, block) = (board.arrival(peer, PREFIX + call.receive.length(peer)).await, call.receive.get(peer));
        if !take_varied(link, peer, width, &block) && !call.in_place {
            long.receive_announced(&block, peer);
        }
    }
    board.finish_together(link);
    long.finish().await;
    if call.in_place && call.send.longest() > limit {
        Box::pin(swap_in_place(link, call, limit)).await?;
    }
    Ok(())
}

/// Posts the length of every block, and the blocks that fit in a seat. Returns the length up to which they do.
#[inline]
pub async fn deal_varied(link: &impl Link, call: &Call) -> usize {
    let board = link.board();
    let seats = Seats::new(link, (PREFIX + call.send.longest()).next_multiple_of(PREFIX), PREFIX);
    let (draft, limit) = (board.draft(seats.bytes()).await, seats.width - PREFIX);
    for peer in link.peers() {
        let (seat, block) = (seats.of(draft.room, link.rank(), peer), call.send.get(peer));
        seat.set_number(block.len());
        if block.len() <= limit {
            board.write(seat.after(PREFIX), &block, 0..block.len());
        }
    }
    board.post(link, draft, seats.width, None);
    limit
}

/// Fills `block` from what `writer` dealt in seats of `width` bytes. Says whether the block was there.
#[inline(always)]
pub fn take_varied(link: &impl Link, writer: usize, width: usize, block: &Buffer) -> bool {
    let seat = Seats { width, ranks: link.size() }.of(link.board().posted(writer), writer, link.rank());
    let fits = seat.number() <= width - PREFIX;
    if fits {
        link.copy(&seat.after(PREFIX).first(seat.number()).into(), block, writer);
    }
    fits
}
