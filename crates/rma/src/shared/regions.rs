//! The memory attached to a dynamic window: a sorted table that neighbours search without writing anything.

use super::{Shareable, spin_until};
use crate::access::Place;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize, fence};
use tutti_base::{Result, ensure, error};
use tutti_engine::{Engine, Process, SharedAddress, SharedBlock};

/// One attached stretch of its owner's memory.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub start: usize,
    end: usize,
    /// Where it starts in its owner's shared heap, if it lies there.
    pub shared: Option<SharedAddress>,
}

#[repr(C)]
struct Entry {
    start: AtomicUsize,
    end: AtomicUsize,
    shared: AtomicU64,
}

// SAFETY: it is made of atomic integers.
unsafe impl Shareable for Entry {}

impl Entry {
    fn get(&self) -> Region {
        let shared = SharedAddress::from_bits(self.shared.load(Relaxed));
        Region { start: self.start.load(Relaxed), end: self.end.load(Relaxed), shared }
    }

    fn set(&self, region: Region) {
        self.start.store(region.start, Relaxed);
        self.end.store(region.end, Relaxed);
        self.shared.store(region.shared.map_or(0, SharedAddress::to_bits), Relaxed);
    }
}

/// How many entries start at or before `address`.
fn count_up_to(entries: &[Entry], address: usize) -> usize {
    entries.partition_point(|entry| entry.start.load(Relaxed) <= address)
}

/// Where the table is.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Directory {
    /// Odd while the table changes. A search counts only if this was even, and the same, before and after.
    version: AtomicU64,
    table: AtomicU64,
    count: AtomicUsize,
    /// Not 0 once some of the window's memory, attached or not, is on a GPU.
    device_memory: AtomicUsize,
}

impl Directory {
    pub(crate) fn note_device_memory(&self) {
        self.device_memory.store(1, Release);
    }

    /// If so, only its owner can reach the window's private memory.
    pub(crate) fn has_device_memory(&self) -> bool {
        self.device_memory.load(Acquire) != 0
    }

    fn entries(&self, engine: &'static Engine, owner: Process) -> Result<&'static [Entry]> {
        let table = SharedAddress::from_bits(self.table.load(Relaxed));
        table.map_or(Ok(&[]), |table| Entry::array_at(engine, owner, table, self.count.load(Relaxed)))
    }

    /// The region that holds all of `bytes` from `address` on.
    pub(crate) fn find(
        &self,
        engine: &'static Engine,
        owner: Process,
        address: usize,
        bytes: usize,
    ) -> Result<Option<Region>> {
        let mut found = Ok(None);
        spin_until(|| {
            let version = self.version.load(Acquire);
            found = self.entries(engine, owner).map(|all| all[..count_up_to(all, address)].last().map(Entry::get));
            fence(Acquire);
            version.is_multiple_of(2) && self.version.load(Relaxed) == version
        });
        Ok(found?.filter(|region| address.saturating_add(bytes) <= region.end))
    }

    /// Whether every byte of `place` is attached, in however many regions.
    pub(crate) fn covers(&self, engine: &'static Engine, owner: Process, place: Place<'_>) -> Result<bool> {
        let mut known = 0..0;
        for (mut address, bytes) in place.regions(0, place.bytes) {
            let end = address.saturating_add(bytes);
            loop {
                if !known.contains(&address) {
                    let Some(region) = self.find(engine, owner, address, 1)? else { return Ok(false) };
                    known = region.start..region.end;
                }
                if end <= known.end {
                    break;
                }
                address = known.end;
            }
        }
        Ok(true)
    }

    fn change(&self, count: usize, edit: impl FnOnce()) {
        self.version.fetch_add(1, Relaxed);
        fence(Release);
        edit();
        self.count.store(count, Relaxed);
        self.version.fetch_add(1, Release);
    }
}

/// The owner's side of a [`Directory`].
#[derive(Default)]
pub(crate) struct Attachments {
    table: Option<SharedBlock>,
    room: &'static [Entry],
    /// Regions of no bytes, which may lie anywhere and so stay out of the table.
    empty: Vec<usize>,
}

impl Attachments {
    pub(crate) fn attach(
        &mut self,
        engine: &'static Engine,
        directory: &Directory,
        base: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        let (start, count) = (base.expose_provenance(), directory.count.load(Relaxed));
        let end = start.checked_add(bytes).ok_or_else(|| error!(Size, "size: {bytes} bytes end beyond any address"))?;
        if bytes == 0 {
            self.empty.push(start);
            return Ok(());
        }
        let position = count_up_to(&self.room[..count], end - 1);
        if let Some(before) = self.room[..position].last().map(Entry::get) {
            let other = before.start;
            ensure!(before.end <= start, RmaAttach, "base: it overlaps the memory attached at {other:#x}; detach that");
        }
        if count == self.room.len() {
            self.grow(engine, directory)?;
        }
        directory.change(count + 1, || {
            (position..count).rev().for_each(|index| self.room[index + 1].set(self.room[index].get()));
            self.room[position].set(Region { start, end, shared: engine.shared_address_of(base, bytes) });
        });
        Ok(())
    }

    fn grow(&mut self, engine: &'static Engine, directory: &Directory) -> Result<()> {
        let capacity = (2 * self.room.len()).max(16);
        let table = engine.allocate_shared_unzeroed(capacity * size_of::<Entry>())?;
        let room = Entry::array_at(engine, engine.me(), table.address(), capacity)?;
        room.iter().zip(self.room).for_each(|(new, old)| new.set(old.get()));
        directory.change(self.room.len(), || directory.table.store(table.address().to_bits(), Relaxed));
        (self.table, self.room) = (Some(table), room);
        Ok(())
    }

    pub(crate) fn detach(&mut self, directory: &Directory, start: usize) -> Result<()> {
        if let Some(position) = self.empty.iter().rposition(|&empty| empty == start) {
            self.empty.swap_remove(position);
            return Ok(());
        }
        let entries = &self.room[..directory.count.load(Relaxed)];
        let position = entries.binary_search_by_key(&start, |entry| entry.get().start).map_err(|_| {
            error!(Base, "base: no attached memory starts at {start:#x}; give the address that MPI_Win_attach got")
        })?;
        let close_gap = || entries[position..].windows(2).for_each(|pair| pair[0].set(pair[1].get()));
        directory.change(entries.len() - 1, close_gap);
        Ok(())
    }
}
