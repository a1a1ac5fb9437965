//! Barrier, allgather and alltoall on the board: every rank posts, and then reads every other's post.

use super::geometry::LINE;
use crate::call::Call;
use crate::link::{Batch, Link, mismatch, wrap};
use crate::memory::{Span, clip, even_piece_length, pieces};
use crate::messages::alltoall::swap_in_place;
use tutti_base::Result;
use tutti_datatype::{Buffer, stream_bytes};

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
        Self::within(link, wanted, unit, link.board().exchanged())
    }

    /// The same in a post of at most `capacity` bytes.
    #[inline(always)]
    pub fn within(link: &impl Link, wanted: usize, unit: usize, capacity: usize) -> Self {
        let ranks = link.size();
        let fit = wanted.saturating_mul(ranks - 1) <= capacity && wanted <= capacity;
        Self {
            width: if fit {
                wanted
            } else {
                even_piece_length(wanted, capacity / (ranks - 1).max(1) / LINE * LINE, unit)
            },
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

/// Like [`Span::store`], but a block too long for any cache is written past them, and so is not first read.
#[inline(always)]
fn deliver(piece: Span<'_>, block: &Buffer, offset: usize) {
    const UNCACHED: usize = 16 << 20;
    let is_huge = block.len() >= UNCACHED && piece.len() > 0;
    match is_huge.then(|| Span::within(block, offset..offset + piece.len())).flatten() {
        // SAFETY: both spans are valid for that length, and a call's buffers do not overlap.
        Some(target) => unsafe { stream_bytes(piece.start(), target.start(), piece.len()) },
        None => piece.store(block, offset),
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
    for piece in pieces(call.bytes, board.piece_length(call.bytes, 1)) {
        let own = clip(&piece, target.len());
        let source = if direct { call.input() } else { &target };
        let draft = board.draft_for(own.len(), direct && source.contiguous().is_none()).await;
        let posted = board.write(draft.room, source, own.clone());
        board.post(link, draft, call.bytes, None);
        if direct {
            deliver(Span::within(source, own).unwrap_or(posted), &target, piece.start);
        }
        for peer in link.peers() {
            let post = board.expect(link, peer, call.bytes).await?;
            let block = call.receive.get(peer);
            deliver(post.first(clip(&piece, block.len()).len()), &block, piece.start);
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
            deliver(board.stage().input(&call.send.get(rank), piece.clone()), &call.receive.get(rank), piece.start);
        }
        for peer in link.peers() {
            let post = board.expect(link, peer, call.bytes).await?;
            deliver(seats.of(post, peer, rank).first(piece.len()), &call.receive.get(peer), piece.start);
        }
        board.finish_together(link);
    }
    Ok(())
}

/// Alltoall with blocks of any lengths. One that is too long for its seat is announced there and sent as a message,
/// but in a small crowd, where the kernel would copy that, it follows in pieces.
pub async fn alltoall_varied(link: &impl Link, call: &Call) -> Result<()> {
    let board = link.board();
    let limit = deal_varied(link, call).await;
    let (mut long, by_messages) = (Batch::new(link), !board.geometry().is_small_crowd());
    if by_messages && !call.in_place && call.send.longest() > limit {
        link.peers()
            .filter(|&peer| call.send.length(peer) > limit)
            .for_each(|peer| long.send(&call.send.get(peer), peer));
    }
    call.copy_own_block(link);
    let (mut longest, mut announced) = (call.send.longest(), Vec::new());
    for peer in link.peers() {
        let (note, block) = (board.arrival(peer, PREFIX + call.receive.length(peer)).await, call.receive.get(peer));
        longest = longest.max(note);
        match take_varied(link, peer, note, &block) {
            Some(length) if !by_messages => announced.push((peer, length)),
            Some(_) if !call.in_place => long.receive_announced(&block, peer),
            _ => {}
        }
    }
    board.finish_together(link);
    long.finish().await;
    if by_messages && call.in_place && call.send.longest() > limit {
        Box::pin(swap_in_place(link, call, limit)).await?;
    } else if !by_messages && PREFIX + longest > varied_seats(link, longest).width {
        Box::pin(swap_in_pieces(link, call, limit, longest, announced)).await;
    }
    Ok(())
}

/// Posts the blocks of more than `above` bytes, and reads those whose writers and lengths were `announced`.
async fn swap_in_pieces(link: &impl Link, call: &Call, above: usize, longest: usize, announced: Vec<(usize, usize)>) {
    let (board, rank, seats) = (link.board(), link.rank(), Seats::new(link, longest, 1));
    for &(peer, length) in announced.iter().filter(|&&(peer, length)| length > call.receive.length(peer)) {
        link.fail(mismatch(peer, length, call.receive.length(peer)));
    }
    for piece in pieces(longest, seats.width) {
        let draft = board.draft(seats.bytes()).await;
        for peer in link.peers().filter(|&peer| call.send.length(peer) > above) {
            board.write(seats.of(draft.room, rank, peer), &call.send.get(peer), clip(&piece, call.send.length(peer)));
        }
        board.post(link, draft, 0, None);
        for peer in link.peers() {
            board.arrival(peer, seats.bytes()).await;
        }
        for &(peer, length) in &announced {
            let (block, part) = (call.receive.get(peer), clip(&piece, length.min(call.receive.length(peer))));
            seats.of(board.posted(peer), peer, rank).first(part.len()).store(&block, part.start);
        }
        board.finish_together(link);
    }
}

/// The seats of a rank whose longest block has that length.
#[inline(always)]
fn varied_seats(link: &impl Link, longest: usize) -> Seats {
    Seats::new(link, (PREFIX + longest).next_multiple_of(PREFIX), PREFIX)
}

/// Posts the length of every block, and the blocks that fit in a seat. Returns the length up to which they do.
#[inline]
pub async fn deal_varied(link: &impl Link, call: &Call) -> usize {
    let (board, seats) = (link.board(), varied_seats(link, call.send.longest()));
    let (draft, limit) = (board.draft(seats.bytes()).await, seats.width - PREFIX);
    for peer in link.peers() {
        let (seat, block) = (seats.of(draft.room, link.rank(), peer), call.send.get(peer));
        seat.set_number(block.len());
        if block.len() <= limit {
            board.write(seat.after(PREFIX), &block, 0..block.len());
        }
    }
    board.post(link, draft, call.send.longest(), None);
    limit
}

/// Fills `block` from what `writer` dealt with that `note`. If it was too long to be there, gives its length.
#[inline(always)]
pub fn take_varied(link: &impl Link, writer: usize, note: usize, block: &Buffer) -> Option<usize> {
    let seat = varied_seats(link, note).of(link.board().posted(writer), writer, link.rank());
    if PREFIX + seat.number() > seat.len() {
        return Some(seat.number());
    }
    link.copy(&seat.after(PREFIX).first(seat.number()).into(), block, writer);
    None
}
