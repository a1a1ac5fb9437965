//! A local file's cached pages, mapped into this process.
//!
//! That saves a system call for each region, the lock that writers of one file queue for, and a copy where gaps would
//! be read too. Mapping a page costs about as much as copying it, so long regions are mapped only on their second use.
//!
//! A fault that the kernel cannot serve would kill the process. So the file's length is checked for every access, and
//! pages are first asked for by a call that fails instead, after which the ordinary calls find the cause.

use super::Direction;
use super::coverage::Coverage;

use crate::storage::Storage;
use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap, munmap};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tutti_base::lock;

/// The file is cut into sections of this length, of which one is mapped at a time.
pub(super) const SECTION: u64 = 256 << 20;
/// How long a page is taken to stay as it was: far less than the kernel waits before it cleans one.
const MEMORY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Mapping(Mutex<Option<Recent>>);

/// What has lately been done in one section. The arrays go by direction, and their bits by page.
struct Recent {
    section: u64,
    memory: Option<Arc<Memory>>,
    since: Instant,
    used: [Coverage; 2],
    present: [Coverage; 2],
    is_dated: bool,
}

struct Memory(*mut u8);

// SAFETY: it owns the mapping, and hands out only raw pointers into it.
unsafe impl Send for Memory {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory {}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: `Recent::map` mapped this much, and every user holds a reference.
        _ = unsafe { munmap(self.0.cast(), SECTION as usize) };
    }
}

/// A part of the file in memory, which stays mapped while this lives.
pub(super) struct Pages {
    pub image: *mut [u8],
    _memory: Arc<Memory>,
}

// SAFETY: as for `Memory`.
unsafe impl Send for Pages {}

impl Mapping {
    /// The `span` of the file, ready for an access to `runs` within it; or `None` if system calls are the better way.
    /// Unless the access `is_costly` that way, they are until the same pages are used again.
    pub(super) fn pages(
        &self,
        storage: &Storage,
        direction: Direction,
        span: &Range<u64>,
        runs: impl Iterator<Item = Range<u64>>,
        is_costly: bool,
    ) -> Option<Pages> {
        let (section, page) = (span.start / SECTION, rustix::param::page_size());
        if section != (span.end - 1) / SECTION || !storage.can_be_mapped() {
            return None;
        }
        let mut recent = self.0.try_lock().ok()?;
        let recent = match recent.take_if(|it| it.section != section || it.since.elapsed() > MEMORY) {
            Some(old) => recent.insert(Recent::new(section, old.memory.filter(|_| old.section == section))),
            None => recent.get_or_insert_with(|| Recent::new(section, None)),
        };
        let offset = |place: u64| (place - section * SECTION) as usize;
        let (mut is_used_again, mut absent) = (true, Vec::new());
        for pages in runs.map(|run| offset(run.start) / page..offset(run.end).div_ceil(page)) {
            is_used_again &= recent.used[direction as usize].covers(&pages);
            if !recent.present[direction as usize].covers(&pages) {
                absent.push(pages);
            }
        }
        absent.iter().for_each(|pages| recent.used[direction as usize].cover(pages.clone()));
        if !(is_costly || is_used_again) || storage.size().ok()? < span.end {
            return None;
        }
        let memory = recent.map(storage)?;
        let advice = if direction == Direction::Read { Advice::LinuxPopulateRead } else { Advice::LinuxPopulateWrite };
        for pages in absent {
            // SAFETY: the pages lie in the section, and the advice changes none of their bytes.
            unsafe { madvise(memory.0.add(pages.start * page).cast(), pages.len() * page, advice) }.ok()?;
            recent.present[direction as usize].cover(pages);
        }
        // A store to a page that is dirty already leaves the file's time as it was.
        if direction == Direction::Write && !std::mem::replace(&mut recent.is_dated, true) {
            storage.touch();
        }
        let (start, length) = (memory.0.wrapping_add(offset(span.start)), (span.end - span.start) as usize);
        Some(Pages { image: std::ptr::slice_from_raw_parts_mut(start, length), _memory: memory })
    }

    /// Call it when the pages are cleaned or cut off.
    pub(crate) fn forget(&self) {
        lock(&self.0).take();
    }
}

impl Recent {
    fn new(section: u64, memory: Option<Arc<Memory>>) -> Self {
        let pages = SECTION as usize / rustix::param::page_size();
        let [used, present] = [(); 2].map(|()| [(); 2].map(|()| Coverage::of(pages)));
        Self { section, memory, since: Instant::now(), used, present, is_dated: false }
    }

    fn map(&mut self, storage: &Storage) -> Option<Arc<Memory>> {
        if self.memory.is_none() {
            let rights = if storage.is_writable() { ProtFlags::READ | ProtFlags::WRITE } else { ProtFlags::READ };
            let (anywhere, offset) = (std::ptr::null_mut(), self.section * SECTION);
            // SAFETY: a new mapping disturbs no other.
            let start = unsafe { mmap(anywhere, SECTION as usize, rights, MapFlags::SHARED, storage, offset) }.ok()?;
            self.memory = Some(Arc::new(Memory(start.cast())));
        }
        self.memory.clone()
    }
}
