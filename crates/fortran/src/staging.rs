//! Contiguous copies of array sections, and their life beyond a nonblocking or persistent call.
//!
//! While no request has a copy, the calls that start and complete requests pay one load for this.

use crate::Word;
use crate::routines::c;
use crate::routines::constants::{MPI_REQUEST_NULL, MPI_STATUS_IGNORE};
use crate::sections::Section;
use crate::views::{View, array, value};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// A copy of a section. If the call writes to it, it goes back when it is dropped.
pub struct Staged {
    section: Section,
    /// Aligned for any element.
    copy: Vec<u128>,
    is_written: bool,
    /// Whether the copy, and not the section, holds the latest data.
    is_lent: bool,
}

// SAFETY: the program vouches for the section until its request completes, on whichever thread.
unsafe impl Send for Staged {}

impl Staged {
    /// None if there is no memory.
    pub unsafe fn new(section: Section, is_written: bool) -> Option<Self> {
        let bytes = section.dimensions.iter().fold(section.element_bytes, |bytes, (extent, _)| bytes * extent);
        let mut copy = Vec::new();
        copy.try_reserve_exact(bytes.div_ceil(16)).ok()?;
        copy.resize(bytes.div_ceil(16), 0);
        let mut staged = Self { section, copy, is_written, is_lent: false };
        staged.lend();
        Some(staged)
    }

    pub fn address(&mut self) -> Word {
        self.copy.word()
    }

    fn lend(&mut self) {
        if !std::mem::replace(&mut self.is_lent, true) {
            self.transfer(false);
        }
    }

    fn give_back(&mut self) {
        if std::mem::take(&mut self.is_lent) && self.is_written {
            self.transfer(true);
        }
    }

    fn transfer(&mut self, to_section: bool) {
        let Section { base, element_bytes, ref dimensions } = self.section;
        // Columns that are whole move in one piece.
        let (run, outer) = match dimensions[0] {
            (extent, stride) if stride == element_bytes as isize => (extent * element_bytes, &dimensions[1..]),
            _ => (element_bytes, &dimensions[..]),
        };
        let mut copy = self.copy.as_mut_ptr().cast::<u8>();
        each_place(base, outer, &mut |place| {
            let (from, to) = if to_section { (copy, place) } else { (place, copy) };
            // SAFETY: the program vouches for the section, and the copy is as large.
            unsafe { to.copy_from_nonoverlapping(from, run) };
            copy = copy.wrapping_add(run);
        });
    }
}

fn each_place(first: *mut u8, dimensions: &[(usize, isize)], visit: &mut impl FnMut(*mut u8)) {
    let Some((&(extent, stride), inner)) = dimensions.split_last() else { return visit(first) };
    (0..extent as isize).for_each(|index| each_place(first.wrapping_offset(index * stride), inner, visit));
}

impl Drop for Staged {
    fn drop(&mut self) {
        self.give_back();
    }
}

/// The copies of each request that has any, by its handle.
static KEPT: Mutex<BTreeMap<u32, Vec<Staged>>> = Mutex::new(BTreeMap::new());
static KEPT_COUNT: AtomicUsize = AtomicUsize::new(0);

fn with_kept<R>(work: impl FnOnce(&mut BTreeMap<u32, Vec<Staged>>) -> R) -> R {
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let result = work(&mut kept);
    KEPT_COUNT.store(kept.len(), Relaxed);
    result
}

/// Ties `copies` to `request`.
#[cold]
pub fn keep(mut copies: Vec<Staged>, request: u32, is_persistent: bool) {
    copies.iter_mut().for_each(|copy| copy.is_lent = !is_persistent);
    // A request that was completed from C left its copies behind, and their sections may be gone.
    let stale = with_kept(|kept| kept.insert(request, copies));
    stale.into_iter().flatten().for_each(|mut copy| copy.is_lent = false);
}

/// The requests that a call may start or complete.
pub struct Requests {
    word: Word,
    /// Those that have copies, each with the place of its handle.
    watched: Vec<(*const u32, u32)>,
}

/// `count` requests by reference. If the call `starts` them, their copies are refreshed first.
#[inline]
pub unsafe fn requests(first: Word, count: Word, starts: bool) -> Requests {
    let watched = if KEPT_COUNT.load(Relaxed) == 0 { Vec::new() } else { watch(array(first, count), starts) };
    Requests { word: first, watched }
}

/// One request, which C takes by value.
#[inline]
pub unsafe fn request(reference: Word) -> Requests {
    let mut one = requests(reference, 1, false);
    one.word = value::<u32>(reference);
    one
}

#[cold]
fn watch(handles: &[u32], starts: bool) -> Vec<(*const u32, u32)> {
    with_kept(|kept| {
        let with_copies = handles.iter().filter_map(|handle| {
            kept.get_mut(handle)?.iter_mut().filter(|_| starts).for_each(Staged::lend);
            Some((std::ptr::from_ref(handle), *handle))
        });
        with_copies.collect()
    })
}

impl View for Requests {
    #[inline]
    fn word(&mut self) -> Word {
        self.word
    }
}

impl Drop for Requests {
    #[inline]
    fn drop(&mut self) {
        for &(place, handle) in &self.watched {
            // SAFETY: it is an argument of the call in progress.
            unsafe { settle(place, handle) };
        }
    }
}

/// Gives back the copies of a request that is now complete, and forgets those of one that is gone.
#[cold]
unsafe fn settle(place: *const u32, handle: u32) {
    if Word::from(*place) == MPI_REQUEST_NULL {
        return drop(with_kept(|kept| kept.remove(&handle)));
    }
    let mut is_complete = 0;
    c::PMPI_Request_get_status(handle.into(), &raw mut is_complete as Word, MPI_STATUS_IGNORE);
    if is_complete != 0 {
        with_kept(|kept| kept.get_mut(&handle).into_iter().flatten().for_each(Staged::give_back));
    }
}
