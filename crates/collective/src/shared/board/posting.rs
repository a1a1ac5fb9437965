//! Finding room for a post, and publishing it.

use super::{Board, FIRST_TRADED, HEADER, Header, PLACE_BITS};
use crate::link::Link;
use crate::memory::Span;
use crate::shared::geometry::{Ring, TRADED_CELL};
use std::future::poll_fn;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::task::{Poll, ready};
use tutti_datatype::{Buffer, Publisher, copy_bytes};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Given,
    Reread,
    Alone,
}

/// Room in which to write a post.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub room: Span<'a>,
    place: usize,
}

impl Board {
    /// Waits for room to post at least `bytes`, at most the capacity, in this step. Once posted, it is the readers'.
    #[inline(always)]
    pub fn draft(&self, bytes: usize) -> impl Future<Output = Draft<'_>> {
        self.draft_as(bytes, Use::Given)
    }

    /// The same, but if `is_reread` this rank too may read the post, until it finishes the step.
    #[inline(always)]
    pub fn draft_for(&self, bytes: usize, is_reread: bool) -> impl Future<Output = Draft<'_>> {
        self.draft_as(bytes, if is_reread { Use::Reread } else { Use::Given })
    }

    /// Like [`Board::draft`], for the only rank that posts in this step. It may ask for every rank's capacity.
    #[inline(always)]
    pub fn draft_alone(&self, bytes: usize) -> impl Future<Output = Draft<'_>> {
        self.draft_as(bytes, Use::Alone)
    }

    #[inline(always)]
    fn draft_as(&self, bytes: usize, usage: Use) -> impl Future<Output = Draft<'_>> {
        poll_fn(move |_| {
            if !self.is_free(self.lead) && !self.all_have_finished(self.step.get() - self.lead) {
                return Poll::Pending;
            }
            if bytes + HEADER > self.stamp_cell {
                return self.poll_cell(bytes, usage);
            }
            Poll::Ready(Draft { room: self.room(self.rank, 0), place: 0 })
        })
    }

    /// Whether this step's cell in a ring of that depth is known to be read no more.
    #[inline(always)]
    fn is_free(&self, depth: u64) -> bool {
        self.finished_by_all.get() + depth >= self.step.get()
    }

    /// Room for a post that does not fit beside its stamp.
    #[inline(never)]
    fn poll_cell(&self, bytes: usize, usage: Use) -> Poll<Draft<'_>> {
        let traded = if bytes <= TRADED_CELL && usage != Use::Reread { self.hand.take() } else { None };
        self.is_trading.set(traded.is_some());
        let place = match traded {
            Some(index) => FIRST_TRADED + index,
            None => 1 + ready!(self.poll_rings(bytes, &Ring::ORDERS[usize::from(usage == Use::Alone)])),
        };
        Poll::Ready(Draft { room: self.room(self.rank, place), place })
    }

    fn poll_rings(&self, bytes: usize, order: &[usize]) -> Poll<usize> {
        let fitting = || order.iter().copied().filter(|&ring| bytes <= self.rings[ring].cell);
        let free = || fitting().find(|&ring| self.is_free(self.rings[ring].depth));
        let deepest = || fitting().fold(0, |most, ring| self.rings[ring].depth.max(most));
        let freed = || self.all_have_finished(self.step.get() - deepest()).then(free).flatten();
        free().or_else(freed).map_or(Poll::Pending, Poll::Ready)
    }

    /// Packs bytes `range` of `buffer` into the start of `room`, which is in a draft, and returns that part.
    #[inline(always)]
    pub fn write<'a>(&self, room: Span<'a>, buffer: &Buffer, range: Range<usize>) -> Span<'a> {
        let Some(source) = Span::within(buffer, range.clone()) else { return room.load(buffer, range) };
        let target = room.first(source.len());
        // SAFETY: both spans are valid for that length, and only the board writes to the board.
        unsafe {
            // A traded cell is in this core's cache already.
            if source.len() < Publisher::SHORTEST || self.is_trading.get() {
                copy_bytes(source.start(), target.start(), source.len());
            } else {
                self.publisher.copy(source.start(), target.start(), source.len());
            }
        }
        target
    }

    /// Publishes what was written to `draft`, with a number whose meaning is up to the algorithm. It names its
    /// `reader` if there is only one, so that no other is woken.
    #[inline(always)]
    pub fn post(&self, link: &impl Link, draft: Draft<'_>, note: usize, reader: Option<usize>) {
        let header = self.header(self.rank);
        header.note.store(note as u64, Ordering::Relaxed);
        header.stamp.store(self.step.get() << PLACE_BITS | draft.place as u64, Ordering::Release);
        if link.must_wake() {
            link.wake(reader);
        }
    }

    /// Whether a call that posts `bytes` could use [`Board::post_early`].
    pub fn takes_early(&self, bytes: usize) -> bool {
        self.geometry.early_rows() > 0 && bytes + HEADER <= self.stamp_cell
    }

    /// Posts all of `buffer`, with its length as the note, in a later `step`, if that is near enough. It reads none of
    /// this rank's changing state, so another thread may have the turn.
    pub fn post_early(&self, link: &impl Link, step: u64, buffer: &Buffer) -> bool {
        let finished = |rank| self.finished(rank).load(Ordering::Acquire);
        let is_near = step <= finished(self.rank) + self.geometry.early_rows()
            && (0..self.geometry.ranks).all(|rank| step <= finished(rank) + self.lead);
        if is_near {
            let cell = self.row_of(step).wrapping_add(self.rank * self.stamp_cell);
            // SAFETY: the cell lies within the board and starts with a header, and its last readers have finished.
            let (header, room) = unsafe { (&*cell.cast::<Header>(), Span::new(cell, self.stamp_cell).after(HEADER)) };
            header.note.store(room.load(buffer, 0..buffer.len()).len() as u64, Ordering::Relaxed);
            header.stamp.store(step << PLACE_BITS, Ordering::Release);
            if link.must_wake() {
                link.wake(None);
            }
        }
        is_near
    }
}
