//! Work that an origin hands to a neighbour whose memory is private.
//!
//! A neighbour that is inside MPI does it in a fraction of the time of a system call. If it does not begin at once, the
//! origin takes the work back, and offers no more until the neighbour has looked at its tray. An errand that has begun
//! ends without further progress on either side, so a target that computes never holds an origin up.

use super::Place;
use super::place::read_layout;
use super::work::{Action, Order, Work, part};
use crate::shared::{Apart, Control, Shareable, spin_until};
use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};
use tutti_base::{Result, error};
use tutti_datatype::{Buffer, Publisher};
use tutti_engine::{Engine, Process, SharedAddress, SharedBlock};

/// The most of its target that one errand reaches.
const LONGEST_ERRAND: usize = 256 << 10;
/// A longer errand goes in parts, so that one side copies while the other does.
const PART: usize = 8 << 10;
/// The input, the output, and the longest description of a layout.
const ROOM: usize = 3 * LONGEST_ERRAND;
/// A few polls of a waiter, and about two of the system calls that an errand saves.
const PATIENCE: Duration = Duration::from_micros(3);
/// Looks at the tray between looks at the clock.
const LOOKS: u32 = 32;

/// A process has one tray, for all of its windows. Origins that find it in use go through the kernel, side by side.
#[repr(C)]
pub(crate) struct Tray {
    is_taken: Apart<AtomicU32>,
    /// Twice the last stamp whose errand was begun, plus 1 if its origin took it back. Apart from the stamp, it stays
    /// in the owner's cache.
    claim: Apart<AtomicU64>,
    /// Of an errand in parts, the bytes of the target for which the input is there, and those for which the output is.
    given: Apart<AtomicUsize>,
    returned: Apart<AtomicUsize>,
    /// Odd while an errand is on the tray. A short errand and its result share this cache line.
    stamp: AtomicU64,
    /// Where the owner keeps its [`Control`] of the window.
    control: AtomicU64,
    order: UnsafeCell<Order>,
    /// The input, the output, and then any layout, after the offset in its stream.
    room: UnsafeCell<[u8; ROOM]>,
}

// SAFETY: it is made of atomic integers, and cells of plain ones.
unsafe impl Shareable for Tray {}
// SAFETY: the stamp and the claim give the cells to one thread at a time.
unsafe impl Sync for Tray {}

thread_local! {
    /// An input or an output is written over lines that the neighbour has read, which may be dear.
    static PUBLISHER: Publisher = Publisher::default();
}

static OWN: OnceLock<(SharedBlock, &'static Tray)> = OnceLock::new();

/// Where this process's tray is. It is made on first use.
pub(crate) fn own_tray(engine: &'static Engine) -> Result<SharedAddress> {
    if let Some((block, _)) = OWN.get() {
        return Ok(block.address());
    }
    let block = engine.allocate_shared_unzeroed(size_of::<Tray>())?;
    let tray = Tray::at(engine, engine.me(), block.address())?;
    tray.is_taken.store(0, Relaxed);
    tray.claim.store(0, Relaxed);
    tray.stamp.store(0, Relaxed);
    Ok(OWN.get_or_init(|| (block, tray)).0.address())
}

/// Runs the errand on this process's tray, if there is one.
#[inline]
pub(crate) fn run_errand(engine: &'static Engine) {
    if let Some((_, tray)) = OWN.get() {
        let stamp = tray.stamp.load(Acquire);
        if stamp % 2 == 1 {
            tray.answer(engine, stamp);
        }
    }
}

impl Tray {
    /// Gives the errand to the first who asks, or else says who that was.
    fn claim(&self, stamp: u64, is_origin: bool) -> Result<u64, u64> {
        self.claim.try_update(Relaxed, Relaxed, |claim| (claim < 2 * stamp).then_some(2 * stamp + u64::from(is_origin)))
    }

    /// The input and the output of the errand that `order` describes, and what follows them.
    ///
    /// # Safety
    /// The caller must have the cells for as long as it uses the results.
    unsafe fn divide(&self, order: &Order) -> [Buffer; 3] {
        // SAFETY: the caller's promise is passed on.
        let room = unsafe { Buffer::from_raw(self.room.get().cast(), ROOM) };
        let (middle, end) = (order.input_bytes, order.input_bytes + order.output_bytes);
        [0..middle, middle..end, end..end + order.layout_bytes as usize].map(|range| part(&room, &range))
    }

    #[inline(never)]
    fn answer(&self, engine: &'static Engine, stamp: u64) {
        match self.claim(stamp, false) {
            Ok(_) => {
                // SAFETY: the claim gives this thread the cells, and the origin has checked the place.
                unsafe { self.run(engine) }.unwrap_or_else(|error| engine.fail(&error));
                self.stamp.store(stamp + 1, Release);
            }
            Err(claim) if claim == 2 * stamp + 1 => _ = self.stamp.compare_exchange(stamp, stamp + 1, Relaxed, Relaxed),
            Err(_) => return,
        }
        // More are likely to follow, so this is no time to fall asleep.
        engine.note_activity();
    }

    unsafe fn run(&self, engine: &'static Engine) -> Result<()> {
        let control = SharedAddress::from_bits(self.control.load(Relaxed));
        let control = Control::at(engine, engine.me(), control.ok_or_else(|| error!(Intern, "an errand is damaged"))?)?;
        // SAFETY: the caller has the cells, and vouches for the place.
        unsafe {
            let order = *self.order.get();
            let (action, [input, output, rest]) = (order.action()?, self.divide(&order));
            let rest = rest.contiguous().map_or(&[][..], |start| std::slice::from_raw_parts(start, rest.len()));
            let (offset, layout) = rest.split_first_chunk().unwrap_or((&[0; 8], &[]));
            let (offset, layout) = (usize::from_ne_bytes(*offset), read_layout(layout)?);
            let bytes = action.reach(input.len(), output.len());
            let whole = Place { address: order.address, bytes: offset + bytes, layout: layout.as_ref() }.buffer(0)?;
            let (work, target) = (Work { action, input, output }, whole.slice(offset, bytes));
            if bytes <= PART {
                work.apply_guarded(&target, &control.guard, [])
            } else {
                self.run_in_parts(&work, &target, control)
            }
        }
    }

    fn run_in_parts(&self, work: &Work, target: &Buffer, control: &Control) -> Result<()> {
        let mut given = if work.input.is_empty() { usize::MAX } else { 0 };
        parts(work.action, target.len()).try_for_each(|range| {
            if given < range.end {
                spin_until(|| (given = self.given.load(Acquire), given >= range.end).1);
            }
            let (piece, target) = (work.piece(&range), part(target, &range));
            if work.action == Action::Copy && work.reads() {
                publish(&target, &piece.output);
            } else {
                piece.apply_guarded(&target, &control.guard, [])?;
            }
            if !work.output.is_empty() {
                self.returned.store(range.end, Release);
            }
            Ok(())
        })
    }
}

/// The ranges in which both sides take an errand that reaches `bytes` of its target.
fn parts(action: Action, bytes: usize) -> impl Iterator<Item = Range<usize>> {
    action.cut(0..bytes, (bytes / 4).next_multiple_of(PART).max(PART))
}

/// Copies `source` to `room`, which is on a tray.
fn publish(source: &Buffer, room: &Buffer) {
    if let Some(start) = room.contiguous() {
        // SAFETY: both have that many bytes.
        PUBLISHER.with(|publisher| unsafe { publisher.pack(source, 0, start, source.len().min(room.len())) });
    }
}

/// The way to one neighbour's tray, for one window.
pub(crate) struct Errands {
    pub tray: &'static Tray,
    pub control: SharedAddress,
}

impl Errands {
    /// Has `owner` do as much of `work` as it is there for, and gives the bytes of the place that are done.
    pub(super) fn offer(&self, engine: &'static Engine, owner: Process, work: &Work, place: Place<'_>) -> usize {
        let tray = self.tray;
        if tray.stamp.load(Relaxed) % 2 == 1 {
            return 0;
        }
        let Ok(layout) = place.describe_layout() else { return 0 };
        if layout.len() + size_of::<usize>() > LONGEST_ERRAND || tray.is_taken.swap(1, Acquire) != 0 {
            return 0;
        }
        let ranges = work.action.cut(0..place.bytes, LONGEST_ERRAND);
        let done = ranges.take_while(|range| self.hand_over(engine, &work.piece(range), place, range, &layout)).last();
        tray.is_taken.store(0, Release);
        let done = done.map_or(0, |range| range.end);
        if done < place.bytes {
            // If it sleeps inside MPI, it can help with the next one.
            engine.wake_one(owner);
        }
        done
    }

    /// False if the owner did not do it. The caller must have taken the tray.
    fn hand_over(
        &self,
        engine: &'static Engine,
        work: &Work,
        place: Place,
        range: &Range<usize>,
        layout: &[u8],
    ) -> bool {
        let (tray, stamp) = (self.tray, self.tray.stamp.load(Acquire) + 1);
        let (address, described) = match place.layout {
            None => (place.address + range.start, 0),
            Some(_) => (place.address, size_of::<usize>() + layout.len()),
        };
        let Some(order) = Order::new(work, address, described).ok().filter(|_| stamp % 2 == 1) else { return false };
        // SAFETY: while the stamp is even, the cells are for whoever has taken the tray; the room holds all three parts.
        let [input, output, _] = unsafe {
            let rooms @ [.., rest] = &tray.divide(&order);
            if described > 0 {
                rest.unpack(0, range.start.to_ne_bytes().as_ptr(), size_of::<usize>());
                rest.unpack(size_of::<usize>(), layout.as_ptr(), layout.len());
            }
            rooms.clone()
        };
        let is_long = range.len() > PART;
        if is_long {
            tray.given.store(0, Relaxed);
            tray.returned.store(0, Relaxed);
        } else {
            publish(&work.input, &input);
        }
        // SAFETY: as above.
        unsafe { *tray.order.get() = order };
        tray.control.store(self.control.to_bits(), Relaxed);
        tray.stamp.store(stamp, Release);
        if is_long && !work.input.is_empty() {
            for range in parts(work.action, range.len()) {
                publish(&part(&work.input, &range), &part(&input, &range));
                tray.given.store(range.end, Release);
            }
        }

        let mut fetched = 0;
        let mut is_done = || {
            // The neighbour may at this moment be waiting for an errand of its own.
            run_errand(engine);
            let is_done = tray.stamp.load(Acquire) != stamp;
            let returned = if is_done {
                output.len()
            } else if is_long {
                tray.returned.load(Acquire)
            } else {
                0
            };
            if returned > fetched {
                let fresh = std::mem::replace(&mut fetched, returned)..returned;
                part(&work.output, &fresh).copy_from(&part(&output, &fresh), fresh.len());
            }
            is_done
        };
        let mut since = None;
        while !(0..LOOKS).any(|_| (std::hint::spin_loop(), is_done()).1) {
            if since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                if tray.claim(stamp, true).is_ok() {
                    return false;
                }
                spin_until(is_done);
                break;
            }
        }
        true
    }
}
