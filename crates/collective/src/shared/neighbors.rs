//! The neighbourhood collectives on the board: each rank posts a list of its blocks, in which its readers find theirs.

use crate::call::Call;
use crate::link::{Batch, Link, mismatch};
use crate::memory::Span;
use smallvec::{SmallVec, smallvec};
use tutti_base::Result;

/// Each entry of a list starts with a word: the block's length, above its reader, above whether it follows.
const WORD: usize = size_of::<u64>();
const READER_BITS: u32 = super::MOST_RANKS.ilog2();
/// Unless the ranks take turns on the cores, a longer block gains from a message's overlapping copies.
const LONGEST_POSTED: usize = 8 << 10;
/// The note of a rank with more edges than a post can list. All its blocks go as messages.
const NO_LIST: usize = usize::MAX;

/// A block that is too long to be posted is announced in the list and sent as a message.
pub async fn listed(link: &impl Link, call: &Call) -> Result<()> {
    let (board, Some(neighbors)) = (link.board(), call.neighbors()) else { return Ok(()) };
    let edges = || neighbors.destinations.iter().enumerate().filter_map(|(index, to)| Some((index, (*to)?)));
    let (mut bytes, mut long) = (WORD * neighbors.destinations.len(), Batch::new(link));
    let room_each = (board.capacity() / neighbors.destinations.len().max(1) / WORD * WORD).checked_sub(WORD);
    let limit = room_each.map(|room| if board.is_crowded() { room } else { room.min(LONGEST_POSTED) });
    let follows = |length: usize| limit.is_some_and(|limit| length <= limit);
    let mut is_own_reader = false;
    for (index, to) in edges() {
        let length = call.send.length(index);
        is_own_reader |= to == link.rank();
        if follows(length) { bytes += length.next_multiple_of(WORD) } else { long.send(&call.send.get(index), to) }
    }

    let (draft, mut end) = (board.draft_for(limit.map_or(0, |_| bytes), is_own_reader).await, 0);
    for (index, to) in edges().take_while(|_| limit.is_some()) {
        let (block, entry) = (call.send.get(index), draft.room.after(end));
        let posted = if follows(block.len()) { block.len() } else { 0 };
        entry.set_number((block.len() << READER_BITS | to) << 1 | usize::from(posted == block.len()));
        board.write(entry.after(WORD), &block, 0..posted);
        end += WORD + posted.next_multiple_of(WORD);
    }
    board.post(link, draft, limit.map_or(NO_LIST, |_| end), None);

    let mut passed: SmallVec<[usize; 16]> = smallvec![0; link.size()];
    for (index, from) in neighbors.in_arrival_order() {
        let block = call.receive.get(index);
        match board.arrival(from, WORD + block.len()).await {
            NO_LIST => long.receive(&block, from),
            end => match next_entry(board.posted(from).first(end), &mut passed[from], link.rank()) {
                Some(Some(posted)) => link.copy(&posted.into(), &block, from),
                Some(None) => long.receive_announced(&block, from),
                None => link.fail(mismatch(from, 0, block.len())),
            },
        }
    }
    board.finish(link);
    long.finish().await;
    Ok(())
}

/// The next entry for `reader` after the `passed` bytes of `list`, with its block if that is there.
#[inline(always)]
fn next_entry<'a>(list: Span<'a>, passed: &mut usize, reader: usize) -> Option<Option<Span<'a>>> {
    while *passed < list.len() {
        let (entry, word) = (list.after(*passed), list.after(*passed).number());
        let block = (word & 1 != 0).then(|| entry.after(WORD).first(word >> (1 + READER_BITS)));
        *passed += WORD + block.map_or(0, |block| block.len().next_multiple_of(WORD));
        if (word >> 1) % (1 << READER_BITS) == reader {
            return Some(block);
        }
    }
    None
}
