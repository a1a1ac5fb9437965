//! A queue of frames in shared memory, with one reader and either one writer (a ring) or many (an inbox).
//!
//! Headers go round an array of cache lines, and payloads round an array of bytes beside it. A header's line holds
//! the stamp that publishes it, so a short frame costs one transfer of one line. A ring's payload may also lie on one
//! of the pair's [`Pallets`]. Zeroed memory is an empty channel.

use super::pallets::{Pallet, Pallets, WATCHED_PAYLOAD};
use crate::Line;
use crate::frame::{Frame, Header, SHORT_PAYLOAD};
use crate::sync::{AtomicU32, AtomicU64, Plain};
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub(crate) const CELLS: u32 = if cfg!(test) { 2 } else { 256 };
pub(crate) const LINE: u32 = 64;
/// The reader returns credit when it owes this much. A quarter of the smallest window, so no writer waits for ever.
const CREDIT_BATCH: Position = if cfg!(test) { Position::new(1, LINE) } else { Position::new(CELLS / 4, 16 << 10) };

/// How many cells ahead a writer takes ownership: clear of the one that the reader watches.
const WRITER_LEAD: u32 = 8;
/// How many cells ahead a reader fetches in a burst: clear of those that the writer is taking.
const READER_LEAD: u32 = 4;

/// A cell's stamp, from the lowest bit: the lap's parity, this flag, the kind (6), the length (24), the sender (32).
const SHORT: u64 = 2;

/// Keeps a word clear of its neighbours, and of the line that some processors fetch along with it.
#[derive(Default)]
#[repr(C, align(128))]
pub(crate) struct Apart<T>(pub T);

#[derive(Default)]
#[repr(C, align(64))]
struct Cell {
    stamp: AtomicU64,
    /// The header's two words, then a short payload, or else four details, where the channel's bytes end, and a pallet.
    body: Plain<[u64; 7]>,
}

/// The part of a channel that comes before its payload bytes.
#[repr(C, align(4096))]
pub(crate) struct Head {
    /// How far the reader has come.
    credit: Apart<AtomicU64>,
    /// How far an inbox's writers have come.
    reserved: Apart<AtomicU64>,
    /// Set by a writer that goes to sleep for want of room.
    starved: Apart<AtomicU32>,
    cells: [Cell; CELLS as usize],
}

#[cfg(test)]
impl Default for Head {
    fn default() -> Self {
        let (credit, reserved, starved, cells) = Default::default();
        Self { credit, reserved, starved, cells }
    }
}

/// Cells and bytes used since the start. Both wrap.
#[derive(Clone, Copy, Default)]
struct Position {
    cells: u32,
    bytes: u32,
}

impl Position {
    const fn new(cells: u32, bytes: u32) -> Self {
        Self { cells, bytes }
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self::new(bits as u32, (bits >> 32) as u32)
    }

    #[inline(always)]
    fn to_bits(self) -> u64 {
        u64::from(self.cells) | u64::from(self.bytes) << 32
    }

    #[inline(always)]
    fn since(self, earlier: Self) -> Self {
        Self::new(self.cells.wrapping_sub(earlier.cells), self.bytes.wrapping_sub(earlier.bytes))
    }

    /// The parity that publishes the cell here. It starts at 1, since memory starts at 0.
    #[inline(always)]
    fn lap(self) -> u64 {
        u64::from(!(self.cells / CELLS) & 1)
    }
}

/// Where a channel lies.
#[derive(Clone, Copy)]
pub(crate) struct Channel {
    head: &'static Head,
    bytes: *mut u8,
    /// A power of two.
    capacity: u32,
}

// SAFETY: the memory is shared by design, and the protocol orders every access to it.
unsafe impl Send for Channel {}

impl Channel {
    /// The memory that a channel with `capacity` payload bytes takes.
    pub(crate) const fn footprint(capacity: u32) -> usize {
        size_of::<Head>() + capacity as usize
    }

    /// # Safety
    /// `start` is page-aligned and has `footprint(capacity)` bytes, which stay mapped and serve only this channel.
    pub(crate) unsafe fn at(start: *mut u8, capacity: u32) -> Self {
        // SAFETY: as the caller promises; any bytes are a valid `Head`.
        unsafe { Self { head: &*start.cast(), bytes: start.add(size_of::<Head>()), capacity } }
    }

    #[inline(always)]
    fn cell(&self, position: Position) -> &'static Cell {
        &self.head.cells[(position.cells % CELLS) as usize]
    }

    #[inline(always)]
    fn cell_line(&self, position: Position, ahead: u32) -> Line {
        Line::at(self.cell(Position::new(position.cells.wrapping_add(ahead), 0)))
    }

    #[inline(always)]
    fn payload(&self, end: u32, length: usize) -> *mut u8 {
        self.bytes.wrapping_add((end.wrapping_sub(whole_lines(length)) & (self.capacity - 1)) as usize)
    }
}

#[inline(always)]
fn whole_lines(length: usize) -> u32 {
    (length as u32 + (LINE - 1)) & !(LINE - 1)
}

/// The writing end.
pub(crate) struct Writer {
    channel: Channel,
    /// The payload bytes in use, up to the capacity. Those past it are never touched, and so cost no memory.
    window: u32,
    position: Position,
    credit: Position,
    sender: u32,
    exclusive: bool,
    pallets: Option<&'static Pallets>,
}

impl Writer {
    /// A ring's only writer.
    pub(crate) fn exclusive(channel: Channel, window: u32, sender: u32, pallets: Option<&'static Pallets>) -> Self {
        let (position, credit) = Default::default();
        Self { channel, window, position, credit, sender, exclusive: true, pallets }
    }

    /// One of an inbox's writers.
    pub(crate) fn shared(channel: Channel, sender: u32) -> Self {
        Self { exclusive: false, ..Self::exclusive(channel, channel.capacity, sender, None) }
    }

    #[inline(always)]
    pub(crate) fn is_exclusive(&self) -> bool {
        self.exclusive
    }

    pub(crate) fn window(&self) -> u32 {
        self.window
    }

    /// Where a ring's next header will go, and where a payload of `length` bytes will start if it is a watched one.
    #[inline(always)]
    pub(crate) fn next_lines(&self, length: usize) -> Option<[Line; 2]> {
        let header = self.channel.cell_line(self.position, 0);
        let payload = Line::at(self.channel.payload(self.position.bytes, 0));
        self.exclusive
            .then_some([header, if (SHORT_PAYLOAD + 1..=WATCHED_PAYLOAD).contains(&length) { payload } else { header }])
    }

    /// Puts the whole capacity to use.
    pub(crate) fn widen(&mut self) {
        self.window = self.channel.capacity;
    }

    /// Asks the reader to wake this process when it makes room.
    pub(crate) fn starve(&self) {
        // Not a store: the reader that clears this must see the announcements of all who set it.
        self.channel.head.starved.0.swap(1, Release);
    }

    /// The position after a frame at `position`. A payload never wraps: it skips to the next lap.
    #[inline(always)]
    fn after(&self, position: Position, room: u32) -> Position {
        let offset = position.bytes & (self.channel.capacity - 1);
        let skip = if room > 0 && offset + room > self.window { self.channel.capacity - offset } else { 0 };
        Position::new(position.cells.wrapping_add(1), position.bytes.wrapping_add(skip + room))
    }

    #[inline(always)]
    fn is_within_credit(&self, next: Position, room: u32) -> bool {
        let used = next.since(self.credit);
        used.cells <= CELLS && (room == 0 || used.bytes <= self.channel.capacity)
    }

    /// Other writers may take an inbox's room at any time.
    #[inline]
    pub(crate) fn has_room(&mut self, length: usize) -> bool {
        let (head, room) = (self.channel.head, whole_lines(length));
        if self.exclusive && self.is_within_credit(self.after(self.position, room), room) {
            return true;
        }
        self.credit = Position::from_bits(head.credit.0.load(Acquire));
        let position = if self.exclusive { self.position } else { Position::from_bits(head.reserved.0.load(Relaxed)) };
        self.is_within_credit(self.after(position, room), room)
    }

    /// Takes a cell and `room` bytes. Gives the cell's position and where the bytes end.
    #[inline(always)]
    fn reserve(&mut self, room: u32) -> Option<Position> {
        let next = self.after(self.position, room);
        if !(self.exclusive && self.is_within_credit(next, room)) {
            return self.reserve_slowly(room);
        }
        Some(Position::new(std::mem::replace(&mut self.position, next).cells, next.bytes))
    }

    #[inline(never)]
    fn reserve_slowly(&mut self, room: u32) -> Option<Position> {
        let head = self.channel.head;
        self.credit = Position::from_bits(head.credit.0.load(Acquire));
        let step = |from| Some(self.after(from, room)).filter(|&next| self.is_within_credit(next, room));
        let start = if self.exclusive {
            self.position
        } else {
            let update = |bits| step(Position::from_bits(bits)).map(Position::to_bits);
            Position::from_bits(head.reserved.0.try_update(Relaxed, Relaxed, update).ok()?)
        };
        self.position = step(start)?;
        Some(Position::new(start.cells, self.position.bytes))
    }

    #[inline(always)]
    fn publish(&self, place: Position, header: Header, flags: u64, length: usize, rest: impl FnOnce(*mut [u64; 5])) {
        let cell = self.channel.cell(place);
        let body = cell.body.for_writing().cast::<[u64; 2]>();
        // SAFETY: the reservation makes the cell ours until the stamp is stored.
        unsafe { body.write(header.words) };
        rest(body.wrapping_add(1).cast());
        let stamp = place.lap() | flags | u64::from(header.kind) << 2 | (length as u64) << 8;
        cell.stamp.store(stamp | u64::from(self.sender) << 32, Release);
        if self.exclusive {
            // In a burst, stores would otherwise queue behind one line transfer after another.
            self.channel.cell_line(place, WRITER_LEAD).prefetch_to_write();
        }
    }

    /// Posts a frame whose payload `fill` writes into the header's line, if there is room.
    #[inline(always)]
    pub(crate) fn post_short(&mut self, header: Header, length: usize, fill: impl FnOnce(*mut u8)) -> bool {
        debug_assert!(length <= SHORT_PAYLOAD);
        let Some(place) = self.reserve(0) else { return false };
        self.publish(
            place,
            header,
            SHORT,
            length,
            #[inline(always)]
            |rest| fill(rest.cast()),
        );
        true
    }

    /// Posts a frame with up to a quarter of the window as payload, if there is room.
    /// `fill` also learns whether it writes to a pallet.
    #[inline(always)]
    pub(crate) fn post(
        &mut self,
        header: Header,
        details: [u64; 4],
        length: usize,
        fill: impl FnOnce(*mut u8, bool),
    ) -> bool {
        let pallet = self.pallets.and_then(|pallets| Some((pallets, pallets.take(length)?)));
        let Some(place) = self.reserve(if pallet.is_some() { 0 } else { whole_lines(length) }) else {
            if let Some((pallets, pallet)) = pallet {
                pallets.keep(pallet);
            }
            return false;
        };
        let held = pallet.and_then(|(pallets, pallet)| pallets.address(pallet));
        fill(held.unwrap_or_else(|| self.channel.payload(place.bytes, length)), held.is_some());
        let ([first, second, third, fourth], pallet) = (details, pallet.map_or(0, |(_, pallet)| pallet.to_bits()));
        let words = [first, second, third, fourth, u64::from(place.bytes) | u64::from(pallet) << 32];
        // SAFETY: `publish` passes the last five words of our cell.
        self.publish(place, header, 0, length, |rest| unsafe { rest.write(words) });
        true
    }
}

/// The reading end.
pub(crate) struct Reader {
    channel: Channel,
    position: Position,
    credited: Position,
    pallets: Option<&'static Pallets>,
}

impl Reader {
    pub(crate) fn new(channel: Channel, pallets: Option<&'static Pallets>) -> Self {
        Self { channel, position: Position::default(), credited: Position::default(), pallets }
    }

    #[inline(always)]
    pub(crate) fn prefetch_cells(&self) {
        self.channel.cell_line(self.position, READER_LEAD).prefetch_to_read();
    }

    /// Fetches the start of the next payload, so that it travels along with its header and not after it.
    #[inline(always)]
    pub(crate) fn prefetch_payload(&self, lines: u32) {
        let start = self.channel.payload(self.position.bytes, 0);
        (0..lines).for_each(|line| Line::at(start.wrapping_add((line * LINE) as usize)).prefetch_to_read());
    }

    /// Shows the next frame, if there is one, to `look`, and passes it if that returns `Some`.
    /// Calls `wake_writers` if the room so made is awaited.
    #[inline(always)]
    pub(crate) fn take<T>(
        &mut self,
        look: impl FnOnce(Frame<'_>) -> Option<T>,
        wake_writers: impl FnOnce(),
    ) -> Option<T> {
        let cell = self.channel.cell(self.position);
        let stamp = cell.stamp.load(Acquire);
        if stamp & 1 != self.position.lap() {
            return None;
        }
        let body = cell.body.for_reading();
        // SAFETY: the stamp published the cell, which stays as it is until we return its credit.
        let (words, end) = unsafe { ([(*body)[0], (*body)[1]], (*body)[6]) };
        let rest = body.cast::<u64>().wrapping_add(2);
        let length = (stamp as u32 >> 8) as usize;
        let (payload, bytes, pallet) = if stamp & SHORT == 0 {
            let pallet = self.pallets.zip(Pallet::from_bits((end >> 32) as u32));
            let held = pallet.and_then(|(pallets, pallet)| pallets.address(pallet));
            (held.unwrap_or_else(|| self.channel.payload(end as u32, length)).cast_const(), end as u32, pallet)
        } else {
            (rest.cast(), self.position.bytes, None)
        };
        let header = Header { kind: stamp as u8 >> 2, words };
        let from = (stamp >> 32) as usize;
        let result = look(Frame { header, from, details: rest.cast(), payload, length, lent: PhantomData })?;
        if let Some((pallets, pallet)) = pallet {
            pallets.keep(pallet);
        }
        self.position = Position::new(self.position.cells.wrapping_add(1), bytes);
        let owed = self.position.since(self.credited);
        if (owed.cells >= CREDIT_BATCH.cells || owed.bytes >= CREDIT_BATCH.bytes) && self.return_credit() {
            wake_writers();
        }
        Some(result)
    }

    /// Whether a writer sleeps on this credit.
    #[inline]
    fn return_credit(&mut self) -> bool {
        let head = self.channel.head;
        self.credited = self.position;
        head.credit.0.store(self.position.to_bits(), Release);
        super::fence::light();
        head.starved.0.load(Relaxed) != 0 && head.starved.0.swap(0, Acquire) != 0
    }
}
