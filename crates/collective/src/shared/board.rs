//! A team's shared memory.
//!
//! The team's calls use the board one after another, in the order in which they were made, and each takes a number of
//! *steps* that all ranks can work out. In a step, each rank may *post* once, to a cell that only it writes:
//!
//! ```text
//! | stamp | note | up to 1,072 bytes ...      the first 48 in the stamp's cache line
//! ```
//!
//! A longer post lies in a larger cell instead. Cells are taken in turn from rings, so a rank that only posts can
//! run ahead of its readers. Each rank publishes the last step that it has finished, and a writer looks at those lines
//! only when it comes round to a cell that might still be read.

use super::geometry::{APART, Geometry, LINE, Ring, SMALL_CELL, SMALL_DEPTH};
use crate::link::{Link, mismatch};
use crate::memory::{Scratch, Span};
use crate::order::fold_spare;
use std::cell::Cell;
use std::future::poll_fn;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering, fence};
use std::task::{Poll, ready};
use tutti_base::{Error, Result};
use tutti_datatype::{Buffer, Publisher};

const HEADER: usize = 16;
const SMALL_ROOM: usize = SMALL_CELL - HEADER;
/// About a microsecond, in which most posts arrive.
const SPINS: u32 = 48;
/// The low bits of a stamp say where the post is: 0 in the small cell, and else one more than the index of its ring.
const PLACE_BITS: u32 = 2;

#[repr(C)]
struct Header {
    /// The step, above the place of the post. Storing it publishes the post.
    stamp: AtomicU64,
    note: AtomicU64,
}

/// One rank's view of the board.
pub struct Board {
    start: *mut u8,
    small_ring: *mut u8,
    rings: [Ring; 2],
    geometry: Geometry,
    rank: usize,
    /// The step that this rank is in. The first is 1.
    step: Cell<u64>,
    /// That step's small cells.
    row: Cell<*mut u8>,
    /// A step that every rank is known to have finished.
    finished_by_all: Cell<u64>,
    /// How often a wait for a post looks at the stamp alone, before it leaves the waiting to the engine.
    spins: Cell<u32>,
    /// The same for a blocking call. A profile times only the engine's waiting.
    patience: u32,
    private: Scratch,
    publisher: Publisher,
}

/// Room in which to write a post.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub room: Span<'a>,
    place: usize,
}

impl Board {
    /// # Safety
    /// `start` must be [`Geometry::bytes`] of memory, aligned to a cache line, that outlive the board and that only
    /// the team's boards use. One of them must [clear](Board::clear) it before any is used.
    pub unsafe fn new(start: *mut u8, geometry: Geometry, rank: usize) -> Result<Self> {
        Ok(Self {
            start,
            small_ring: start.wrapping_add(geometry.small_ring()),
            rings: geometry.rings(),
            geometry,
            rank,
            step: Cell::new(1),
            row: Cell::new(start.wrapping_add(geometry.small_ring() + geometry.ranks * SMALL_CELL)),
            finished_by_all: Cell::new(0),
            spins: Cell::new(0),
            patience: if geometry.crowded || tutti_profile::is_on() { 0 } else { SPINS },
            private: Scratch::new(geometry.rings()[1].cell + fold_spare(geometry.ranks))?,
            publisher: Publisher::default(),
        })
    }

    /// Resets every stamp and counter.
    pub fn clear(&self) {
        [self.departures(), self.awaited()].into_iter().for_each(|counter| counter.store(0, Ordering::Relaxed));
        (0..self.geometry.ranks).for_each(|rank| self.finished(rank).store(0, Ordering::Relaxed));
        for step in (1..=SMALL_DEPTH).rev() {
            self.go_to(step);
            (0..self.geometry.ranks).for_each(|rank| self.header(rank).stamp.store(0, Ordering::Relaxed));
        }
    }

    /// Says that this rank will never touch the board again.
    pub fn leave(&self) {
        self.departures().fetch_add(1, Ordering::Release);
    }

    /// Whether every rank has left, so that the memory may be freed.
    pub fn is_deserted(&self) -> bool {
        self.departures().load(Ordering::Acquire) == self.geometry.ranks as u64
    }

    /// Says whether the call whose turn it is has a thread that only waits for it.
    #[inline]
    pub fn set_blocking(&self, blocking: bool) {
        self.spins.set(if blocking { self.patience } else { 0 });
    }

    /// The most bytes in one post.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.rings[1].cell
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.geometry.crowded
    }

    /// Private memory as long as a post.
    #[inline(always)]
    pub fn stage(&self) -> Span<'_> {
        self.private.span().first(self.rings[1].cell)
    }

    /// Private memory for [`fold`](crate::order::fold).
    #[inline(always)]
    pub fn spare(&self) -> Span<'_> {
        self.private.span().after(self.rings[1].cell)
    }

    /// Waits for room to post at least `bytes`, at most the capacity, in this step.
    #[inline(always)]
    pub fn draft(&self, bytes: usize) -> impl Future<Output = Draft<'_>> {
        let (place, depth) = match self.rings {
            _ if bytes <= SMALL_ROOM => (0, SMALL_DEPTH),
            [medium, _] if bytes <= medium.cell => (1, medium.depth),
            [_, large] => (2, large.depth),
        };
        let needed = self.step.get().saturating_sub(depth);
        poll_fn(move |_| {
            if self.finished_by_all.get() < needed && !self.all_have_finished(needed) {
                return Poll::Pending;
            }
            Poll::Ready(Draft { room: self.room(self.rank, place), place })
        })
    }

    /// Packs bytes `range` of `buffer` into the start of `room`, which is in a draft, and returns that part.
    #[inline(always)]
    pub fn write<'a>(&self, room: Span<'a>, buffer: &Buffer, range: Range<usize>) -> Span<'a> {
        let Some(source) = Span::within(buffer, range.clone()) else { return room.load(buffer, range) };
        let target = room.first(source.len());
        // SAFETY: both spans are valid for that length, and only the board writes to the board.
        unsafe { self.publisher.copy(source.start(), target.start(), source.len()) };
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

    /// Waits for the post of `rank` in this step, which is thought to hold `bytes`, and gives its note.
    #[inline(always)]
    pub fn arrival(&self, rank: usize, bytes: usize) -> impl Future<Output = usize> {
        let mut spins = self.spins.get();
        poll_fn(move |_| self.poll_arrival(rank, bytes, &mut spins))
    }

    /// Waits for the post of `rank`, whose note must be the length of the call. If it is not, the step ends.
    #[inline(always)]
    pub fn expect(&self, link: &impl Link, rank: usize, bytes: usize) -> impl Future<Output = Result<Span<'_>>> {
        let mut spins = self.spins.get();
        poll_fn(move |_| {
            let note = ready!(self.poll_arrival(rank, bytes, &mut spins));
            Poll::Ready(if note == bytes { Ok(self.posted(rank)) } else { Err(self.refuse(link, rank, note, bytes)) })
        })
    }

    #[inline(always)]
    fn poll_arrival(&self, rank: usize, bytes: usize, spins: &mut u32) -> Poll<usize> {
        let (header, step) = (self.header(rank), self.step.get());
        // A lone reader fetches a short post's other lines beside the stamp, and not after it. Several would keep
        // taking them from the writer.
        let lines = if bytes <= SMALL_ROOM && self.geometry.ranks == 2 { (HEADER + bytes).div_ceil(LINE) } else { 0 };
        loop {
            (1..lines).for_each(|line| prefetch(self.small_cell(rank).wrapping_add(line * LINE)));
            if header.stamp.load(Ordering::Acquire) >> PLACE_BITS == step {
                return Poll::Ready(header.note.load(Ordering::Relaxed) as usize);
            }
            let Some(fewer) = spins.checked_sub(1) else { return Poll::Pending };
            *spins = fewer;
            std::hint::spin_loop();
        }
    }

    #[cold]
    fn refuse(&self, link: &impl Link, rank: usize, note: usize, bytes: usize) -> Error {
        self.finish(link);
        mismatch(rank, note, bytes)
    }

    /// The post of `rank` in this step, which must have arrived.
    #[inline(always)]
    pub fn posted(&self, rank: usize) -> Span<'_> {
        self.room(rank, self.header(rank).stamp.load(Ordering::Relaxed) as usize % (1 << PLACE_BITS))
    }

    /// Ends this step: its posts are no longer read here.
    #[inline(always)]
    pub fn finish(&self, link: &impl Link) {
        self.finished(self.rank).store(self.step.get(), Ordering::Release);
        if link.must_wake() {
            self.wake_writers(link);
        }
        self.go_to(self.step.get() + 1);
    }

    /// A writer says which step it waits for before it announces its sleep, which `must_wake` has seen.
    #[cold]
    fn wake_writers(&self, link: &impl Link) {
        fence(Ordering::Acquire);
        if self.awaited().load(Ordering::Relaxed) >= self.step.get() {
            link.wake(None);
        }
    }

    /// Ends a step whose posts depend on every rank's, which shows for free that all have finished the one before.
    #[inline(always)]
    pub fn finish_together(&self, link: &impl Link) {
        self.finished_by_all.set(self.step.get() - 1);
        self.finish(link);
    }

    #[inline(never)]
    fn all_have_finished(&self, step: u64) -> bool {
        let least = (0..self.geometry.ranks).try_fold(u64::MAX, |least, rank| {
            Some(least.min(self.finished(rank).load(Ordering::Acquire))).filter(|&least| least >= step)
        });
        if least.is_none() && self.awaited().load(Ordering::Relaxed) < step {
            self.awaited().fetch_max(step, Ordering::SeqCst);
        }
        least.inspect(|&least| self.finished_by_all.set(least)).is_some()
    }

    /// The latest step that a writer has had to wait for.
    fn awaited(&self) -> &AtomicU64 {
        // SAFETY: the first line is aligned and is only used atomically.
        unsafe { AtomicU64::from_ptr(self.start.cast::<u64>().add(1)) }
    }

    fn departures(&self) -> &AtomicU64 {
        // SAFETY: the first line is aligned and is only used atomically.
        unsafe { AtomicU64::from_ptr(self.start.cast()) }
    }

    #[inline(always)]
    fn finished(&self, rank: usize) -> &AtomicU64 {
        // SAFETY: callers pass a rank of the team, whose line is aligned and is only used atomically.
        unsafe { AtomicU64::from_ptr(self.start.add((1 + rank) * APART).cast()) }
    }

    #[inline(always)]
    fn header(&self, rank: usize) -> &Header {
        // SAFETY: a cell starts with an aligned header that is only used atomically.
        unsafe { &*self.small_cell(rank).cast() }
    }

    #[inline(always)]
    fn small_cell(&self, rank: usize) -> *mut u8 {
        assert!(rank < self.geometry.ranks);
        self.row.get().wrapping_add(rank * SMALL_CELL)
    }

    #[inline(always)]
    fn go_to(&self, step: u64) {
        self.step.set(step);
        self.row.set(self.small_ring.wrapping_add((step % SMALL_DEPTH) as usize * self.geometry.ranks * SMALL_CELL));
    }

    #[inline(always)]
    fn room(&self, rank: usize, place: usize) -> Span<'_> {
        let small = self.small_cell(rank);
        // SAFETY: the rank was checked, so the cell lies within the board.
        unsafe {
            let Some(ring) = self.rings.get(place.wrapping_sub(1)) else {
                return Span::new(small.add(HEADER), SMALL_ROOM);
            };
            Span::new(self.start.add(self.geometry.cell(ring, rank, self.step.get())), ring.cell)
        }
    }
}

#[inline(always)]
fn prefetch(_line: *const u8) {
    // SAFETY: a prefetch touches no memory.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_line.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}
