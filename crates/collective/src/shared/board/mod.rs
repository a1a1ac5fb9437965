//! A team's shared memory.
//!
//! The team's calls use the board one after another, in the order in which they were made, and each takes a number of
//! *steps* that all ranks can work out. In a step, each rank may *post* once, to a cell that only it writes:
//!
//! ```text
//! | stamp | note | up to 112 bytes, or 1,072 for two ranks     the first 48 in the stamp's cache line
//! ```
//!
//! A longer post lies in a larger cell instead. Cells are taken in turn from rings, so a rank that only posts can
//! run ahead of its readers. Each rank publishes the last step that it has finished, and a writer looks at those lines
//! only when every cell that would do might still be read. Two ranks also [trade](super::trade) cells.

mod posting;
mod reading;

pub use posting::Draft;

use super::crowd::MOST_WATCHED;
use super::geometry::{APART, Geometry, LINE, PREAMBLE, RINGS, Ring, TRADED, TRADED_CELL};
use super::trade::Hand;
use crate::link::Link;
use crate::memory::{Scratch, Span, even_piece_length};
use crate::order::fold_spare;
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering, fence};
use tutti_base::Result;
use tutti_datatype::Publisher;
use tutti_engine::Line;

const HEADER: usize = 16;
/// About a microsecond, in which most posts arrive.
const SPINS: u32 = 48;
/// The turns that the other ranks of a core get before the engine takes over the waiting.
const YIELDS: u32 = 3;
/// The steps that pass while a line travels between far cores.
const LOOK_AHEAD: u64 = 4;
/// The low bits of a stamp say where the post is: 0 beside it, then in each ring, then in each traded cell.
const PLACE_BITS: u32 = 4;
const FIRST_TRADED: usize = 1 + RINGS;
const _: () = assert!(FIRST_TRADED + TRADED <= 1 << PLACE_BITS);

#[repr(C)]
struct Header {
    /// The step, above the place of the post. Storing it publishes the post.
    stamp: AtomicU64,
    note: AtomicU64,
}

/// One rank's view of the board.
pub struct Board {
    start: *mut u8,
    stamps: *mut u8,
    rings: [Ring; RINGS],
    capacity: usize,
    hand: Hand,
    /// Whether the latest draft is in a traded cell.
    is_trading: Cell<bool>,
    /// The bytes of a stamp's cell and of a row of them, and one less than the number of rows.
    stamp_cell: usize,
    row_bytes: usize,
    last_row: u64,
    /// How many steps this rank may be ahead of the slowest.
    lead: u64,
    /// How far the latest post that lay beside a stamp reached into its cell. The next one is likely to be as long.
    reach: Cell<usize>,
    /// Whether no process outside the team is likely to want its cores.
    owns_cores: Cell<bool>,
    geometry: Geometry,
    rank: usize,
    /// The step that this rank is in. The first is 1.
    step: Cell<u64>,
    /// That step's stamps.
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

impl Board {
    /// # Safety
    /// `start` must be [`Geometry::bytes`] of memory, aligned to a cache line, that outlive the board and that only
    /// the team's boards use. One of them must [clear](Board::clear) it before any is used.
    pub unsafe fn new(start: *mut u8, geometry: Geometry, rank: usize) -> Result<Self> {
        Ok(Self {
            start,
            stamps: start.wrapping_add(geometry.stamps()),
            rings: geometry.rings(),
            capacity: geometry.capacity(),
            hand: if geometry.ranks == 2 { Hand::dealt(rank) } else { Hand::default() },
            is_trading: Cell::new(false),
            stamp_cell: geometry.stamp_cell(),
            row_bytes: geometry.ranks * geometry.stamp_cell(),
            last_row: geometry.rows() - 1,
            lead: geometry.rows() - geometry.early_rows(),
            reach: Cell::new(0),
            owns_cores: Cell::new(false),
            geometry,
            rank,
            step: Cell::new(1),
            row: Cell::new(start.wrapping_add(geometry.stamps() + geometry.ranks * geometry.stamp_cell())),
            finished_by_all: Cell::new(0),
            spins: Cell::new(0),
            patience: if tutti_profile::is_on() {
                0
            } else if geometry.crowded {
                YIELDS
            } else {
                SPINS
            },
            private: Scratch::new(geometry.capacity() + fold_spare(geometry.ranks))?,
            publisher: Publisher::default(),
        })
    }

    /// Resets every stamp and counter.
    pub fn clear(&self) {
        [self.departures(), self.awaited()].into_iter().for_each(|counter| counter.store(0, Ordering::Relaxed));
        let counters = (0..self.geometry.ranks).flat_map(|rank| [self.finished(rank), self.waiting(rank)]);
        counters.for_each(|counter| counter.store(0, Ordering::Relaxed));
        for step in (1..=self.geometry.rows()).rev() {
            self.go_to(step);
            (0..self.geometry.ranks).for_each(|rank| self.header(rank).stamp.store(0, Ordering::Relaxed));
        }
    }

    /// Says that the team is all of its job on this machine.
    pub fn claim_cores(&self) {
        self.owns_cores.set(self.geometry.ranks <= MOST_WATCHED);
    }

    /// The step that this rank is in.
    pub fn step(&self) -> u64 {
        self.step.get()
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
        self.capacity
    }

    /// The length of the pieces in which every rank both writes and reads `total` bytes of whole `unit`s.
    #[inline(always)]
    pub fn piece_length(&self, total: usize, unit: usize) -> usize {
        even_piece_length(total, self.exchanged(), unit)
    }

    /// The longest post that is worth making when every rank makes one.
    #[inline(always)]
    pub fn exchanged(&self) -> usize {
        if self.geometry.ranks == 2 { TRADED_CELL } else { self.capacity }
    }

    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.geometry.crowded
    }

    /// Private memory as long as a post.
    #[inline(always)]
    pub fn stage(&self) -> Span<'_> {
        self.private.span().first(self.capacity)
    }

    /// Private memory for [`fold`](crate::order::fold).
    #[inline(always)]
    pub fn spare(&self) -> Span<'_> {
        self.private.span().after(self.capacity)
    }

    /// Ends this step: its posts are no longer read here.
    #[inline(always)]
    pub fn finish(&self, link: &impl Link) {
        self.finished(self.rank).store(self.step.get(), Ordering::Release);
        if link.must_wake() {
            self.wake_writers(link);
        }
        self.hand.collect();
        self.go_to(self.step.get() + 1);
        // The lines of this rank's next post are taken from their readers while this call returns and the next begins.
        let next = self.row.get().wrapping_add(self.rank * self.stamp_cell);
        Line::at(next).prefetch_to_write();
        further_lines(next, self.reach.get(), Line::prefetch_to_write);
    }

    /// Where posts only ever flow one way, a writer runs ahead, and the lines of later steps can travel meanwhile:
    /// to this rank if it `posts`, and from each of its `writers`.
    #[inline(always)]
    pub fn look_ahead(&self, posts: bool, writers: impl Iterator<Item = usize>) {
        let line = |steps, rank| Line::at(self.row_of(self.step.get() + steps).wrapping_add(rank * self.stamp_cell));
        if posts {
            line(2 * LOOK_AHEAD, self.rank).prefetch_to_write();
        }
        writers.for_each(|writer| line(LOOK_AHEAD, writer).prefetch_to_read());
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
        unsafe { AtomicU64::from_ptr(self.start.add(PREAMBLE + rank * APART).cast()) }
    }

    /// The latest step in which `rank` has waited in a crowd.
    fn waiting(&self, rank: usize) -> &AtomicU64 {
        // SAFETY: as for `finished`, whose second line this is.
        unsafe { AtomicU64::from_ptr(self.start.add(PREAMBLE + rank * APART + LINE).cast()) }
    }

    #[inline(always)]
    fn header(&self, rank: usize) -> &Header {
        // SAFETY: a cell starts with an aligned header that is only used atomically.
        unsafe { &*self.small_cell(rank).cast() }
    }

    #[inline(always)]
    fn small_cell(&self, rank: usize) -> *mut u8 {
        assert!(rank < self.geometry.ranks);
        self.row.get().wrapping_add(rank * self.stamp_cell)
    }

    #[inline(always)]
    fn go_to(&self, step: u64) {
        self.step.set(step);
        self.row.set(self.row_of(step));
    }

    #[inline(always)]
    fn row_of(&self, step: u64) -> *mut u8 {
        self.stamps.wrapping_add((step & self.last_row) as usize * self.row_bytes)
    }

    #[inline(always)]
    fn room(&self, rank: usize, place: usize) -> Span<'_> {
        let small = self.small_cell(rank);
        // SAFETY: the rank was checked, and the place is one that a draft had, so the cell lies within the board.
        unsafe {
            let (offset, length) = match place {
                0 => return Span::new(small.add(HEADER), self.stamp_cell - HEADER),
                1..FIRST_TRADED => {
                    let ring = &self.rings[place - 1];
                    (ring.cell_start(rank, self.step.get()), ring.cell)
                }
                _ => (self.rings[RINGS - 1].traded_cell(place - FIRST_TRADED), TRADED_CELL),
            };
            Span::new(self.start.add(offset), length)
        }
    }
}

/// Does `fetch` to the lines of the first `reach` bytes of a stamp's `cell`, but for the stamp's own.
#[inline(always)]
fn further_lines(cell: *const u8, reach: usize, fetch: fn(Line)) {
    let mut at = LINE;
    while at < reach {
        fetch(Line::at(cell.wrapping_add(at)));
        at += LINE;
    }
}
