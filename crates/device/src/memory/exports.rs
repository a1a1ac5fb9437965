//! The allocations that this process has shown to others, and which of them it has freed since.
//!
//! Freed memory goes back to the device only when every process has unmapped it. Nothing tells Tutti of a free, so it
//! looks at a few of its exports at every transfer, and passes on what it finds with the next.

use super::Allocation;
use crate::driver::{Address, Driver, IpcHandle};
use crate::gpu::Gpu;
use bytemuck::{Pod, Zeroable};
use std::collections::BTreeMap;
use std::sync::Mutex;
use tutti_base::lock;

/// How many exports are looked at when a known allocation is exported again, and when a new one is.
const CHECKS: (usize, usize) = (2, 64);
const REMEMBERED: usize = 8;

/// An allocation as another process can map it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Export {
    /// 0 if there is none.
    pub id: u64,
    /// Where it starts in its owner's process.
    pub start: Address,
    pub handle: IpcHandle,
}

/// The exports that a process has freed.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Freed {
    pub count: u64,
    latest: [u64; REMEMBERED],
}

impl Freed {
    fn add(&mut self, id: u64) {
        self.latest[self.count as usize % REMEMBERED] = id;
        self.count += 1;
    }

    /// The ids after the first `known`, unless there are too many to remember.
    pub fn since(&self, known: u64) -> Option<impl Iterator<Item = u64>> {
        let ids = (known..self.count).map(|index| self.latest[index as usize % REMEMBERED]);
        (self.count.saturating_sub(known) <= REMEMBERED as u64).then_some(ids)
    }
}

struct Exports {
    by_id: BTreeMap<u64, Export>,
    next_to_check: u64,
    freed: Freed,
}

static EXPORTS: Mutex<Exports> =
    Mutex::new(Exports { by_id: BTreeMap::new(), next_to_check: 0, freed: Freed { count: 0, latest: [0; _] } });

impl Exports {
    fn check(&mut self, driver: &Driver, count: usize) {
        for _ in 0..count.min(self.by_id.len()) {
            let Some((_, &export)) = self.by_id.range(self.next_to_check..).chain(&self.by_id).next() else { return };
            self.next_to_check = export.id + 1;
            if Allocation::at(driver, export.start).is_none_or(|now| now.id != export.id) {
                self.by_id.remove(&export.id);
                self.freed.add(export.id);
            }
        }
    }
}

/// Exports `allocation`, if it is of a kind that can be.
pub fn export(gpu: &Gpu, allocation: &Allocation) -> Option<Export> {
    let mut exports = lock(&EXPORTS);
    let known = exports.by_id.get(&allocation.id).copied();
    exports.check(gpu.driver, if known.is_none() && allocation.is_exportable { CHECKS.1 } else { CHECKS.0 });
    if known.is_some() || !allocation.is_exportable {
        return known;
    }
    let _current = gpu.enter().ok()?;
    let mut export = Export { id: allocation.id, start: allocation.range.start, handle: Zeroable::zeroed() };
    // SAFETY: the driver checks the address, and writes only the handle.
    let exported = unsafe { (gpu.driver.export)(&mut export.handle, export.start) }.is_success();
    exported.then(|| *exports.by_id.entry(export.id).or_insert(export))
}

pub fn freed() -> Freed {
    lock(&EXPORTS).freed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_learns_what_it_missed_or_that_it_missed_too_much() {
        let mut freed = Freed::default();
        (100..111).for_each(|id| freed.add(id));
        let since = |known| freed.since(known).map(Vec::from_iter);
        assert_eq!(since(3), Some((103..111).collect()));
        assert_eq!(since(2), None);
        assert_eq!(since(11), Some(Vec::new()));
        assert_eq!(since(12), Some(Vec::new()), "cards may arrive out of order");
    }
}
