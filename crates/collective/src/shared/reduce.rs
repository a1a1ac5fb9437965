//! Reductions on the board.

use super::board::Draft;
use super::exchange::Seats;
use super::rooted::flowing_piece;
use crate::call::{Call, Collective, Root};
use crate::link::Link;
use crate::memory::{Slices, Span, clip, piece_length, pieces};
use crate::order::fold;
use std::ops::Range;
use tutti_base::Result;

/// The one rank that wants the result, if there is only one.
#[inline(always)]
fn reader(call: &Call) -> Option<usize> {
    if let Root::Rank(root) = call.root { Some(root) } else { None }
}

/// Room for `piece` of the input. An input with gaps is packed only once, so its post is also this rank's operand.
#[inline(always)]
fn draft_input<'a>(link: &'a impl Link, call: &Call, piece: &Range<usize>) -> impl Future<Output = Draft<'a>> {
    link.board().draft_for(piece.len(), call.input().contiguous().is_none())
}

/// Posts `piece` of the input, and gives this rank's operand: not the post if that can be helped, because a line that
/// peers have read may have left this core's cache.
#[inline(always)]
fn post_input<'a>(link: &impl Link, draft: Draft<'a>, call: &'a Call, piece: &Range<usize>) -> Span<'a> {
    let posted = link.board().write(draft.room, call.input(), piece.clone());
    link.board().post(link, draft, call.bytes, reader(call));
    Span::within(call.input(), piece.clone()).unwrap_or(posted)
}

/// Allreduce: every rank posts its vector and reduces all of them.
pub async fn flat_allreduce(link: &impl Link, call: &Call) -> Result<()> {
    let (board, rank, reduction) = (link.board(), link.rank(), call.reduction());
    for piece in pieces(call.bytes, board.piece_length(call.bytes, reduction.unit())) {
        let own = post_input(link, draft_input(link, call, &piece).await, call, &piece);
        let result = board.stage().output(call.output(), piece.clone());
        for peer in link.peers() {
            board.expect(link, peer, call.bytes).await?;
        }
        fold(reduction, link.size(), |at| if at == rank { own } else { board.posted(at) }, board.spare(), result);
        result.store(call.output(), piece.start);
        board.finish_together(link);
    }
    Ok(())
}

/// Reduce: every other rank posts its vector, and the root reduces them.
pub async fn flat_reduce(link: &impl Link, call: &Call) -> Result<()> {
    let (board, rank, reduction) = (link.board(), link.rank(), call.reduction());
    for piece in pieces(call.bytes, flowing_piece(link, call.bytes, reduction.unit())) {
        if rank == call.root_rank() {
            let own = board.stage().input(call.input(), piece.clone());
            let result = board.stage().output(call.output(), piece.clone());
            for peer in link.peers() {
                board.expect(link, peer, call.bytes).await?;
            }
            fold(reduction, link.size(), |at| if at == rank { own } else { board.posted(at) }, board.spare(), result);
            result.store(call.output(), piece.start);
        } else {
            post_input(link, draft_input(link, call, &piece).await, call, &piece);
        }
        board.finish(link);
    }
    Ok(())
}

/// Scan and exscan: every rank but the last posts its vector, and each reduces those of the ranks below.
pub async fn flat_scan(link: &impl Link, call: &Call) -> Result<()> {
    let (board, rank, reduction) = (link.board(), link.rank(), call.reduction());
    let step = piece_length(flowing_piece(link, call.bytes, reduction.unit()), board.capacity() / 3, reduction.unit());
    for piece in pieces(call.bytes, step) {
        let own = if rank + 1 < link.size() {
            post_input(link, draft_input(link, call, &piece).await, call, &piece)
        } else {
            board.stage().after(2 * piece.len()).input(call.input(), piece.clone())
        };
        board.look_ahead(rank + 1 < link.size(), 0..rank);
        for peer in 0..rank {
            board.expect(link, peer, call.bytes).await?;
        }
        // Rank 0 of an exscan may have no output.
        let result = board.stage().after(piece.len()).output(call.output(), clip(&piece, call.output().len()));
        let mut prefix = (call.collective == Collective::Scan).then_some(own.first(piece.len()));
        // The same blocks, in the same order, as recursive doubling adds: one for each bit of the rank.
        let mut end = rank;
        while end != 0 {
            let first = end & (end - 1);
            let mut block = board.posted(first).first(piece.len());
            if end - first > 1 {
                block = if prefix.is_some() { board.stage().first(piece.len()) } else { result };
                fold(reduction, end - first, |at| board.posted(first + at), board.spare(), block);
            }
            prefix.inspect(|&right| result.combine(reduction, block, right));
            (prefix, end) = (Some(if prefix.is_some() { result } else { block }), first);
        }
        prefix.inspect(|prefix| prefix.store(call.output(), piece.start));
        board.finish(link);
    }
    Ok(())
}

/// Reduce and allreduce: each rank reduces one slice of all vectors, and posts it for those who want the result.
pub async fn sliced(link: &impl Link, call: &Call) -> Result<()> {
    let (board, rank, reduction) = (link.board(), link.rank(), call.reduction());
    let wanted = reader(call).is_none_or(|root| root == rank);
    for piece in pieces(call.bytes, piece_length(call.bytes, board.capacity(), reduction.unit())) {
        let slices = Slices::new(piece.len(), link.size(), reduction.unit());
        let slice = slices.get(rank);
        let absolute = |part: Range<usize>| piece.start + part.start..piece.start + part.end;

        let draft = board.draft(piece.len()).await;
        for part in [0..slice.start, slice.end..piece.len()] {
            board.write(draft.room.after(part.start), call.input(), absolute(part));
        }
        board.post(link, draft, call.bytes, None);
        let own = board.stage().input(call.input(), absolute(slice.clone()));
        let result = board.stage().first(slice.len());
        let result = if wanted { result.output(call.output(), absolute(slice.clone())) } else { result };
        for peer in link.peers() {
            board.expect(link, peer, call.bytes).await?;
        }
        let operand = |at| if at == rank { own } else { board.posted(at).after(slice.start) };
        fold(reduction, link.size(), operand, board.spare(), result);
        board.finish_together(link);

        if call.root != Root::Rank(rank) {
            let draft = board.draft(slice.len()).await;
            board.write(draft.room, &result.into(), 0..slice.len());
            board.post(link, draft, call.bytes, reader(call));
        }
        if wanted {
            result.store(call.output(), piece.start + slice.start);
            for peer in link.peers() {
                let part = absolute(slices.get(peer));
                board.expect(link, peer, call.bytes).await?.first(part.len()).store(call.output(), part.start);
            }
            board.finish_together(link);
        } else {
            board.finish(link);
        }
    }
    Ok(())
}

/// Reduce-scatter: every rank posts the others' shares and reduces its own.
pub async fn reduce_scatter(link: &impl Link, call: &Call) -> Result<()> {
    let (board, rank, reduction) = (link.board(), link.rank(), call.reduction());
    let seats = Seats::new(link, call.bytes, reduction.unit());
    for piece in pieces(call.bytes, seats.width) {
        let draft = board.draft(seats.bytes()).await;
        for peer in link.peers() {
            board.write(seats.of(draft.room, rank, peer), call.input(), call.share_part(peer, &piece));
        }
        board.post(link, draft, call.bytes, None);
        let (part, stage) = (call.share_part(rank, &piece), board.stage());
        // In place, the share may overlap the output without being the same bytes.
        let own = if call.in_place { stage.load(call.input(), part) } else { stage.input(call.input(), part) };
        let start = piece.start.min(call.output().len());
        let result = stage.output(call.output(), start..start + own.len());
        for peer in link.peers() {
            board.expect(link, peer, call.bytes).await?;
        }
        let operand = |at| if at == rank { own } else { seats.of(board.posted(at), at, rank) };
        fold(reduction, link.size(), operand, board.spare(), result);
        result.store(call.output(), start);
        board.finish_together(link);
    }
    Ok(())
}
