//! The one sparse file that a job's processes on a machine share. It has no name, so nothing is left behind.
//!
//! It holds a header, a desk for each process, an inbox for each lane and process, and then the pieces of their
//! heaps in the order in which they were claimed.

use super::channel::{Apart, Channel};
use super::desk::Desk;
use crate::sync::{AtomicU32, AtomicU64};
use crate::system_error;
use rustix::fs::{self, FallocateFlags, MemfdFlags};
use rustix::mm::{self, Advice, MapFlags, ProtFlags};
use rustix::process::{Resource, getrlimit};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::Ordering::Relaxed;
use tutti_base::{Result, ensure, memcheck};

/// A multiple of every page size in use.
pub(super) const GRAIN: usize = 64 << 10;
const INBOX_BYTES: u32 = 256 << 10;

#[repr(C)]
struct Header {
    sleepers: Apart<AtomicU32>,
    heap_bytes: Apart<AtomicU64>,
    is_crowded: AtomicU32,
}

/// A mapped part of a segment.
pub(super) struct Mapping {
    pub start: *mut u8,
    pub length: usize,
}

// SAFETY: it only names memory; those who access it say why they may.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    fn new(file: &OwnedFd, offset: u64, length: usize) -> Result<Self> {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a new mapping at an address of the kernel's choosing disturbs nothing.
        let start = unsafe { mm::mmap(std::ptr::null_mut(), length, access, MapFlags::SHARED, file, offset) }
            .map_err(|cause| system_error("map shared memory", cause))?;
        // A forked child must not be able to write here, and a core dump would fill in every hole.
        for advice in [Advice::LinuxDontFork, Advice::LinuxDontDump] {
            // SAFETY: neither advice changes the contents.
            let _ = unsafe { mm::madvise(start, length, advice) };
        }
        memcheck::share(start.addr()..start.addr() + length);
        Ok(Self { start: start.cast(), length })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        memcheck::unshare(self.start.addr()..self.start.addr() + self.length);
        // SAFETY: the range is the one that `new` mapped, and its users hold the mapping's owner.
        let _ = unsafe { mm::munmap(self.start.cast(), self.length) };
    }
}

pub(super) struct Segment {
    file: OwnedFd,
    fixed: Mapping,
    processes: usize,
    pub(super) lanes: usize,
}

fn inboxes_start(processes: usize) -> usize {
    (size_of::<Header>() + processes * size_of::<Desk>()).next_multiple_of(GRAIN)
}

fn fixed_length(processes: usize, lanes: usize) -> usize {
    (inboxes_start(processes) + processes * lanes * Channel::footprint(INBOX_BYTES)).next_multiple_of(GRAIN)
}

/// The kernel would answer a longer one with a fatal signal.
fn check_file_length(length: u64) -> Result<()> {
    let limit = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
    ensure!(length <= limit, NoMem, "shared memory needs a sparse file of {length} bytes; raise ulimit -f");
    Ok(())
}

/// Makes the file at least this long. Unlike truncation, this cannot undo another process's growth.
fn grow(file: &OwnedFd, length: u64) -> Result<()> {
    check_file_length(length)?;
    rustix::io::retry_on_intr(|| fs::fallocate(file, FallocateFlags::empty(), length - 1, 1))
        .map_err(|cause| system_error("get shared memory", cause))
}

impl Segment {
    pub(super) fn create(processes: usize, lanes: usize) -> Result<Self> {
        let file =
            fs::memfd_create("tutti", MemfdFlags::CLOEXEC).map_err(|cause| system_error("make a memfd", cause))?;
        grow(&file, fixed_length(processes, lanes) as u64)?;
        Self::open(file, processes, lanes)
    }

    pub(super) fn open(file: OwnedFd, processes: usize, lanes: usize) -> Result<Self> {
        Ok(Self { fixed: Mapping::new(&file, 0, fixed_length(processes, lanes))?, file, processes, lanes })
    }

    pub(super) fn file(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }

    #[inline]
    fn header(&self) -> &Header {
        // SAFETY: the mapping starts with the header, for which any bytes are valid.
        unsafe { &*self.fixed.start.cast() }
    }

    /// How many of the processes may be asleep.
    #[inline]
    pub(super) fn sleepers(&self) -> &AtomicU32 {
        &self.header().sleepers.0
    }

    /// Not 0 if the machine has more of the job's processes than cores. It is set before the segment is shared.
    pub(super) fn is_crowded(&self) -> &AtomicU32 {
        &self.header().is_crowded
    }

    pub(super) fn desk(&self, index: usize) -> &Desk {
        assert!(index < self.processes);
        // SAFETY: the desks follow the header, and any bytes are valid for them.
        unsafe { &*self.fixed.start.add(size_of::<Header>()).cast::<Desk>().add(index) }
    }

    /// The inbox of a process on a lane, which must not outlive the segment.
    pub(super) fn inbox(&self, index: usize, lane: usize) -> Channel {
        let footprint = Channel::footprint(INBOX_BYTES);
        let offset = inboxes_start(self.processes) + (lane * self.processes + index) * footprint;
        assert!(index < self.processes && offset + footprint <= self.fixed.length);
        // SAFETY: the range was just checked, and only this inbox lies there.
        unsafe { Channel::at(self.fixed.start.add(offset), INBOX_BYTES) }
    }

    /// Adds `length` zeroed bytes, a multiple of [`GRAIN`], for the caller alone. Gives their offset.
    pub(super) fn claim(&self, length: usize) -> Result<u64> {
        let (claimed, start) = (&self.header().heap_bytes.0, self.fixed.length as u64);
        // A claim cannot be given back, so one beyond the limit would spoil all later ones.
        check_file_length(start + claimed.load(Relaxed) + length as u64)?;
        let offset = start + claimed.fetch_add(length as u64, Relaxed);
        grow(&self.file, offset + length as u64).map(|()| offset)
    }

    pub(super) fn map(&self, offset: u64, length: usize) -> Result<Mapping> {
        Mapping::new(&self.file, offset, length)
    }
}
