//! Where objects live, and how a handle finds one with neither a lock nor a reference count.
//!
//! A handle has 31 bits: 4 tell the kind of object, 6 count the reuses of its slot, and 21 give the slot. Each slot
//! holds its own handle, so one comparison refuses a stale handle, a wild one, or one of another kind.

use crate::Word;
use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI64, AtomicPtr};
use tutti_base::{Result, ensure, lock, memory};

const INDEX_BITS: u32 = 21;
const TAG_SHIFT: u32 = 27;
/// The most objects of one kind that may live at once.
const CAPACITY: usize = 1 << INDEX_BITS;
const CHUNK: usize = 256;
/// Freed slots rest in a queue this long, so that a handle recurs only after some 16,000 objects were freed.
const RESTING: usize = 256;

/// The place of at most one value, known by a handle.
pub struct Slot<T> {
    /// The value's handle, or zero.
    key: AtomicI64,
    value: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: the value is written only while the key is zero, and shared only after the key publishes it.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

impl<T> Slot<T> {
    pub(super) const fn empty() -> Self {
        Self { key: AtomicI64::new(0), value: UnsafeCell::new(MaybeUninit::uninit()) }
    }

    #[inline]
    pub(super) fn get(&self, handle: Word) -> Option<&T> {
        // SAFETY: a key other than zero was stored after the value, which stays until `take`.
        (handle != 0 && self.key.load(Acquire) == handle).then(|| unsafe { (*self.value.get()).assume_init_ref() })
    }

    /// # Safety
    /// The slot must be empty, and no other thread may be filling it. `handle` must not be zero.
    pub(super) unsafe fn fill(&self, handle: Word, value: T) -> &T {
        // SAFETY: the caller has the slot to itself until the key is stored.
        let value = unsafe { (*self.value.get()).write(value) };
        self.key.store(handle, Release);
        value
    }

    /// # Safety
    /// No reference from `get` may be used afterwards.
    pub(super) unsafe fn take(&self, handle: Word) -> Option<T> {
        self.get(handle)?;
        self.key.compare_exchange(handle, 0, AcqRel, Relaxed).ok()?;
        // SAFETY: the exchange made this thread the value's only owner.
        Some(unsafe { (*self.value.get()).assume_init_read() })
    }
}

/// The live objects of one kind. It only grows, so that a slot never moves; an unused table costs no memory.
pub struct Table<T> {
    chunks: [AtomicPtr<[Slot<T>; CHUNK]>; CAPACITY / CHUNK],
    spare: Mutex<Spare>,
}

struct Spare {
    /// The slots that were ever used.
    used: usize,
    /// The last handles of the slots that are free again, oldest first. None until the first, so that a new table is
    /// all zeros and takes no room in the library's file.
    freed: Option<Box<Freed>>,
}

#[derive(Default)]
struct Freed(VecDeque<Word>);

impl<T: Send + Sync> Default for Table<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Send + Sync> Table<T> {
    /// An empty table, for a `static`: it never frees its memory.
    pub const fn new() -> Self {
        let chunks = [const { AtomicPtr::new(ptr::null_mut()) }; CAPACITY / CHUNK];
        Self { chunks, spare: Mutex::new(Spare { used: 0, freed: None }) }
    }

    #[inline]
    fn slot(&self, handle: Word) -> Option<&Slot<T>> {
        let index = handle as usize % CAPACITY;
        // SAFETY: a chunk is initialised before it is published, and never freed.
        unsafe { self.chunks[index / CHUNK].load(Acquire).as_ref() }.map(|chunk| &chunk[index % CHUNK])
    }

    /// The object that `handle` names, if it names one.
    #[inline]
    pub fn get(&self, handle: Word) -> Option<&T> {
        self.slot(handle)?.get(handle)
    }

    /// Adds the object that `make` builds from its handle. `tag`, from 1 to 13, tells this table's handles from others.
    pub fn insert(&self, tag: u8, make: impl FnOnce(Word) -> T) -> Result<&T> {
        let handle = self.reserve(tag)?;
        let slot = self.slot(handle).expect("a reserved slot has a chunk");
        // SAFETY: the slot is reserved for this thread, and the tag keeps the handle from zero.
        Ok(unsafe { slot.fill(handle, make(handle)) })
    }

    fn reserve(&self, tag: u8) -> Result<Word> {
        let tag = Word::from(tag) << TAG_SHIFT;
        let spare = &mut *lock(&self.spare);
        memory::ensure_not_exhausted("more objects")?;
        let reusable = spare.freed.as_mut().filter(|freed| freed.0.len() > RESTING || spare.used == CAPACITY);
        if let Some(last) = reusable.and_then(|freed| freed.0.pop_front()) {
            return Ok(tag | ((last + CAPACITY as Word) % (1 << TAG_SHIFT)));
        }
        let index = spare.used;
        ensure!(index < CAPACITY, NoMem, "{CAPACITY} objects of this kind exist, which is the limit; free some");
        if index.is_multiple_of(CHUNK) {
            // Each time that their number doubles, so may a few lists of them.
            let lists = if index.is_power_of_two() { 64 * index } else { 0 };
            memory::ensure_room(1, size_of::<[Slot<T>; CHUNK]>() + lists, "more objects")?;
            let chunk: Box<[_]> = (0..CHUNK).map(|_| Slot::<T>::empty()).collect();
            self.chunks[index / CHUNK].store(Box::into_raw(chunk).cast(), Release);
        }
        spare.used += 1;
        Ok(tag | index as Word)
    }

    /// Takes out the object that `handle` names, if it names one.
    ///
    /// # Safety
    /// No reference to that object may be used afterwards.
    pub unsafe fn remove(&self, handle: Word) -> Option<T> {
        let mut spare = lock(&self.spare);
        // SAFETY: the caller's; and `search` holds the lock.
        let value = unsafe { self.slot(handle)?.take(handle) }?;
        spare.freed.get_or_insert_default().0.push_back(handle);
        Some(value)
    }

    /// The first thing that `look` finds in a live object. No object can be freed meanwhile. It takes time
    /// in step with their greatest number, so it is for errors.
    pub fn search<Found>(&self, look: impl FnMut(&T) -> Option<Found>) -> Option<Found> {
        let spare = lock(&self.spare);
        let slots = (0..spare.used).filter_map(|index| self.slot(index as Word));
        slots.filter_map(|slot| slot.get(slot.key.load(Acquire))).find_map(look)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    fn add(table: &Table<Word>) -> Word {
        *table.insert(3, |handle| handle).unwrap()
    }

    fn remove(table: &Table<Word>, handle: Word) -> Option<Word> {
        // SAFETY: these tests keep no references.
        unsafe { table.remove(handle) }
    }

    fn live(table: &Table<Word>) -> Vec<Word> {
        let mut handles = Vec::new();
        table.search(|&handle| {
            handles.push(handle);
            None::<()>
        });
        handles
    }

    #[test]
    fn an_object_is_not_freed_while_a_search_looks_at_it() {
        static TABLE: Table<Word> = Table::new();
        let handle = add(&TABLE);
        let freeing = TABLE.search(|_| {
            let freeing = std::thread::spawn(move || remove(&TABLE, handle));
            std::thread::sleep(std::time::Duration::from_millis(20));
            assert!(TABLE.get(handle).is_some());
            Some(freeing)
        });
        assert_eq!(freeing.unwrap().join().unwrap(), Some(handle));
    }

    #[test]
    fn stale_and_wild_handles_name_nothing() {
        static TABLE: Table<Word> = Table::new();
        let (kept, freed) = (add(&TABLE), add(&TABLE));
        assert_eq!((remove(&TABLE, freed), remove(&TABLE, freed)), (Some(freed), None));
        for wrong in [freed, 0, 1, -1, kept + (1 << 32), kept ^ (1 << TAG_SHIFT), kept + CAPACITY as Word, kept + 999] {
            assert_eq!(TABLE.get(wrong), None, "{wrong:#x}");
        }
        assert_eq!(live(&TABLE), [kept]);
    }

    #[test]
    fn slots_are_reused_long_before_handles_are() {
        static TABLE: Table<Word> = Table::new();
        let handles: HashSet<_> = (0..16_000).filter_map(|_| remove(&TABLE, add(&TABLE))).collect();
        assert_eq!(handles.len(), 16_000);
        assert_eq!(lock(&TABLE.spare).used, RESTING + 1);
    }

    #[test]
    fn threads_share_a_table() {
        static TABLE: Table<Word> = Table::new();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let handles: Vec<_> = (0..50_000).map(|_| add(&TABLE)).collect();
                    assert!(handles.iter().all(|&handle| remove(&TABLE, handle) == Some(handle)));
                });
            }
        });
        assert_eq!(live(&TABLE), []);
    }

    #[test]
    fn a_full_table_refuses_until_a_slot_is_freed() {
        static TABLE: Table<Word> = Table::new();
        let last = (0..CAPACITY).fold(0, |_, _| add(&TABLE));
        assert!(TABLE.insert(3, |handle| handle).is_err());
        remove(&TABLE, last);
        assert_ne!(add(&TABLE), last);
    }
}
