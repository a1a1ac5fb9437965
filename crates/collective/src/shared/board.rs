//! A team's shared memory.
//!
//! The team's calls use the board one after another, in the order in which they were made, and each takes a number of
//! *steps* that all ranks can work out. In a step, each rank may *post* once, to a cell that only it writes:
//!
//! ```text
//! | stamp | note | up to 1,072 bytes ...      the first 48 in the stamp's cache line
//! ```
//!
//! A longer post lies in a large cell instead. Cells are taken in turn from two rings, so a rank that only posts can
//! run ahead of its readers. Each rank publishes the last step that it has finished, and a writer looks at those lines
//! only when it comes round to a cell that might still be read.

use crate::link::{Link, mismatch};
use crate::memory::{Scratch, Span};
use crate::order::fold_spare;
use std::cell::Cell;
use std::future::poll_fn;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::Poll;
use tutti_base::Result;
use tutti_datatype::{Buffer, Publisher};

/// The largest team that gets a board: a large cell then has a cache line for each peer.
pub const MOST_RANKS: usize = 1024;
/// The least that a large cell holds.
pub const SMALLEST_CELL: usize = 64 << 10;

/// Up to this many ranks, memory is spent on longer cells, which copy faster.
const FEW_RANKS: usize = 16;
/// Two cache lines, which processors fetch together.
const APART: usize = 128;
const HEADER: usize = 16;
/// An odd number of lines, so that a ring's stamps spread over the cache's sets.
const SMALL_CELL: usize = 17 * 64;
const SMALL_ROOM: usize = SMALL_CELL - HEADER;
const SMALL_DEPTH: u64 = 64;
/// About a microsecond, in which most posts arrive.
const SPINS: u32 = 48;
const PAGE: usize = 4096;

/// The sizes of a board, which all its ranks must agree on.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub ranks: usize,
    /// Whether the ranks take turns on the cores, so that every wait costs a context switch.
    pub crowded: bool,
}

impl Geometry {
    fn large_cell(self) -> usize {
        if self.crowded || self.ranks <= FEW_RANKS { 4 * SMALLEST_CELL } else { SMALLEST_CELL }
    }

    fn large_depth(self) -> u64 {
        if self.crowded { 2 } else { 8 }
    }

    /// The first line counts the ranks that have left; then comes each rank's finished step.
    fn small_ring(self) -> usize {
        (1 + self.ranks) * APART
    }

    fn large_ring(self) -> usize {
        (self.small_ring() + SMALL_DEPTH as usize * self.ranks * SMALL_CELL).next_multiple_of(PAGE)
    }

    /// The size of the whole board. Pages that are never posted to take no memory.
    pub fn bytes(self) -> usize {
        self.large_ring() + self.large_depth() as usize * self.ranks * self.large_cell()
    }
}

#[repr(C)]
struct Header {
    /// Twice the step, plus 1 if the post is in the large cell. Storing it publishes the post.
    stamp: AtomicU64,
    note: AtomicU64,
}

/// One rank's view of the board.
pub struct Board {
    start: *mut u8,
    small_ring: *mut u8,
    large_ring: *mut u8,
    large_cell: usize,
    large_depth: u64,
    geometry: Geometry,
    rank: usize,
    /// The step that this rank is in. The first is 1.
    step: Cell<u64>,
    /// A step that every rank is known to have finished.
    finished_by_all: Cell<u64>,
    /// How often a wait for a post looks at the stamp alone, before it leaves the waiting to the engine.
    spins: Cell<u32>,
    private: Scratch,
    publisher: Publisher,
}

/// Room in which to write a post.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub room: Span<'a>,
    large: bool,
}

impl Board {
    /// # Safety
    /// `start` must be [`Geometry::bytes`] of memory, aligned to a cache line, that outlive the board and that only
    /// the team's boards use. One of them must [clear](Board::clear) it before any is used.
    pub unsafe fn new(start: *mut u8, geometry: Geometry, rank: usize) -> Result<Self> {
        Ok(Self {
            start,
            small_ring: start.wrapping_add(geometry.small_ring()),
            large_ring: start.wrapping_add(geometry.large_ring()),
            large_cell: geometry.large_cell(),
            large_depth: geometry.large_depth(),
            geometry,
            rank,
            step: Cell::new(1),
            finished_by_all: Cell::new(0),
            spins: Cell::new(0),
            private: Scratch::new(geometry.large_cell() + fold_spare(geometry.ranks))?,
            publisher: Publisher::default(),
        })
    }

    /// Resets every stamp and counter.
    pub fn clear(&self) {
        self.departures().store(0, Ordering::Relaxed);
        for rank in 0..self.geometry.ranks {
            self.finished(rank).store(0, Ordering::Relaxed);
            (0..SMALL_DEPTH).for_each(|step| self.header_at(step, rank).stamp.store(0, Ordering::Relaxed));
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
        self.spins.set(if blocking && !self.geometry.crowded { SPINS } else { 0 });
    }

    /// The most bytes in one post.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.large_cell
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.geometry.crowded
    }

    /// Private memory as long as a post.
    #[inline]
    pub fn stage(&self) -> Span<'_> {
        self.private.span().first(self.large_cell)
    }

    /// Private memory for [`fold`](crate::order::fold).
    #[inline]
    pub fn spare(&self) -> Span<'_> {
        self.private.span().after(self.large_cell)
    }

    /// Waits for room to post at least `bytes`, at most the capacity, in this step.
    #[inline]
    pub fn draft(&self, bytes: usize) -> impl Future<Output = Draft<'_>> {
        let large = bytes > SMALL_ROOM;
        let needed = self.step.get().saturating_sub(if large { self.large_depth } else { SMALL_DEPTH });
        poll_fn(move |_| {
            if self.finished_by_all.get() < needed && !self.all_have_finished(needed) {
                return Poll::Pending;
            }
            Poll::Ready(Draft { room: self.room(self.rank, large), large })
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

    /// Publishes what was written to `draft`, with a number whose meaning is up to the algorithm.
    #[inline]
    pub fn post(&self, link: &impl Link, draft: Draft<'_>, note: usize) {
        let header = self.header(self.rank);
        header.note.store(note as u64, Ordering::Relaxed);
        header.stamp.store(self.step.get() << 1 | u64::from(draft.large), Ordering::Release);
        link.wake();
    }

    /// Waits for the post of `rank` in this step, and gives its note.
    #[inline]
    pub fn arrival(&self, rank: usize) -> impl Future<Output = usize> {
        let (header, step) = (self.header(rank), self.step.get());
        let mut spins = self.spins.get();
        poll_fn(move |_| {
            while header.stamp.load(Ordering::Acquire) >> 1 != step {
                let Some(fewer) = spins.checked_sub(1) else { return Poll::Pending };
                spins = fewer;
                std::hint::spin_loop();
            }
            Poll::Ready(header.note.load(Ordering::Relaxed) as usize)
        })
    }

    /// Waits for the post of `rank`, whose note must be the length of the call. If it is not, the step ends.
    #[inline]
    pub async fn expect(&self, link: &impl Link, rank: usize, bytes: usize) -> Result<Span<'_>> {
        let note = self.arrival(rank).await;
        if note != bytes {
            self.finish(link);
            return Err(mismatch(rank, note, bytes));
        }
        Ok(self.posted(rank))
    }

    /// The post of `rank` in this step, which must have arrived.
    #[inline]
    pub fn posted(&self, rank: usize) -> Span<'_> {
        self.room(rank, self.header(rank).stamp.load(Ordering::Relaxed) & 1 == 1)
    }

    /// Ends this step: its posts are no longer read here.
    #[inline]
    pub fn finish(&self, link: &impl Link) {
        self.finished(self.rank).store(self.step.get(), Ordering::Release);
        self.step.set(self.step.get() + 1);
        link.wake();
    }

    /// Ends a step whose posts depend on every rank's, which shows for free that all have finished the one before.
    #[inline]
    pub fn finish_together(&self, link: &impl Link) {
        self.finished_by_all.set(self.step.get() - 1);
        self.finish(link);
    }

    fn all_have_finished(&self, step: u64) -> bool {
        let least = (0..self.geometry.ranks).try_fold(u64::MAX, |least, rank| {
            Some(least.min(self.finished(rank).load(Ordering::Acquire))).filter(|&least| least >= step)
        });
        least.inspect(|&least| self.finished_by_all.set(least)).is_some()
    }

    fn departures(&self) -> &AtomicU64 {
        // SAFETY: the first line is aligned and is only used atomically.
        unsafe { AtomicU64::from_ptr(self.start.cast()) }
    }

    #[inline]
    fn finished(&self, rank: usize) -> &AtomicU64 {
        // SAFETY: callers pass a rank of the team, whose line is aligned and is only used atomically.
        unsafe { AtomicU64::from_ptr(self.start.add((1 + rank) * APART).cast()) }
    }

    #[inline]
    fn header(&self, rank: usize) -> &Header {
        self.header_at(self.step.get(), rank)
    }

    #[inline]
    fn header_at(&self, step: u64, rank: usize) -> &Header {
        // SAFETY: a cell starts with an aligned header that is only used atomically.
        unsafe { &*self.small_cell(step, rank).cast() }
    }

    #[inline]
    fn small_cell(&self, step: u64, rank: usize) -> *mut u8 {
        assert!(rank < self.geometry.ranks);
        self.small_ring.wrapping_add(((step % SMALL_DEPTH) as usize * self.geometry.ranks + rank) * SMALL_CELL)
    }

    #[inline]
    fn room(&self, rank: usize, large: bool) -> Span<'_> {
        let step = self.step.get();
        let small = self.small_cell(step, rank);
        // Two ranks trade large cells on every lap: lines that a core has just read are the cheapest for it to write.
        let column = if self.geometry.ranks == 2 { rank ^ usize::from(step & self.large_depth != 0) } else { rank };
        let index = column * self.large_depth as usize + (step & (self.large_depth - 1)) as usize;
        // SAFETY: the rank was checked, so both cells lie within the board.
        unsafe {
            if large {
                Span::new(self.large_ring.add(index * self.large_cell), self.large_cell)
            } else {
                Span::new(small.add(HEADER), SMALL_ROOM)
            }
        }
    }
}
