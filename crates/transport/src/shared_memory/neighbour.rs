//! A process on this machine, as another one (or itself) sees it.

use super::channel::Channel;
use super::desk::{Desk, SLABS};
use super::heap::SharedAddress;
use super::pallets::Pallets;
use super::segment::{Mapping, Segment};
use crate::system_error;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock};
use tutti_base::{Result, ensure, error, memcheck};

/// The rings that a process accepts, which bounds what it polls. Further senders stay on its inboxes.
const MOST_RINGS: u32 = 48;
/// The most ranges that the kernel takes in one call.
const MOST_RANGES: usize = 1024;

/// A process that shares memory with this one.
pub struct Neighbour {
    segment: Arc<Segment>,
    index: usize,
    desk: &'static Desk,
    slabs: [OnceLock<Mapping>; SLABS],
    allows_single_copy: OnceLock<bool>,
    /// By lane.
    pallets: Box<[OnceLock<&'static Pallets>]>,
}

type CrossMemoryCall = unsafe extern "C" fn(i32, *const libc::iovec, u64, *const libc::iovec, u64, u64) -> isize;

/// Whose memory is scattered in a copy. The other's is one stretch.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Local,
    Remote,
}

impl Neighbour {
    pub(super) fn new(segment: Arc<Segment>, index: usize) -> Self {
        // SAFETY: the desk lies in the segment, which this struct keeps mapped, and is lent only along with it.
        let desk = unsafe { &*std::ptr::from_ref(segment.desk(index)) };
        let pallets = (0..segment.lanes).map(|_| OnceLock::new()).collect();
        Self { segment, index, desk, slabs: Default::default(), allows_single_copy: OnceLock::new(), pallets }
    }

    #[inline(always)]
    pub(super) fn desk(&self) -> &Desk {
        self.desk
    }

    pub(crate) fn inbox(&self, lane: usize) -> Channel {
        self.segment.inbox(self.index, lane)
    }

    /// The pallets that this process shares with it on `lane`.
    pub fn pallets(&self, lane: usize) -> &'static Pallets {
        self.pallets[lane].get_or_init(|| Box::leak(Box::default()))
    }

    /// Whether it has room for one more ring, which the caller then holds.
    pub(crate) fn admit_ring(&self) -> bool {
        self.desk.rings.try_update(Relaxed, Relaxed, |rings| (rings < MOST_RINGS).then_some(rings + 1)).is_ok()
    }

    /// Whether it asks senders to keep their data until it is received.
    #[inline(always)]
    pub fn is_congested(&self) -> bool {
        self.desk.signs.0.congested.load(Relaxed) != 0
    }

    /// Whether it will match no more messages.
    pub fn is_closed(&self) -> bool {
        self.desk.signs.0.closed.load(Acquire) != 0
    }

    /// Adds a piece to this process's own heap.
    pub(super) fn add_slab(&self, slab: usize, length: usize) -> Result<()> {
        let offset = self.segment.claim(length)?;
        let mapping = self.segment.map(offset, length)?;
        self.slabs[slab].get_or_init(|| mapping);
        self.desk.slabs[slab][0].store(offset, Relaxed);
        self.desk.slabs[slab][1].store(length as u64, Release);
        Ok(())
    }

    /// Where `bytes` of its heap lie in this process. They stay mapped for as long as `self` lives.
    #[inline]
    pub fn resolve(&self, address: SharedAddress, bytes: usize) -> Result<*mut u8> {
        let (slab, offset) = address.split();
        let mapping = match self.slabs.get(slab).and_then(OnceLock::get) {
            Some(mapping) => mapping,
            None => self.map_slab(slab)?,
        };
        ensure!(offset.saturating_add(bytes) <= mapping.length, Intern, "{address:?} lies outside a peer's heap");
        Ok(mapping.start.wrapping_add(offset))
    }

    #[cold]
    fn map_slab(&self, slab: usize) -> Result<&Mapping> {
        let [offset, length] = self.desk.slabs.get(slab).ok_or_else(|| error!(Intern, "no heap has piece {slab}"))?;
        let length = length.load(Acquire) as usize;
        let mapping = self.segment.map(offset.load(Relaxed), length)?;
        Ok(self.slabs[slab].get_or_init(|| mapping))
    }

    /// The inverse of [`Neighbour::resolve`], for this process's own heap.
    #[inline]
    pub fn shared_address_of(&self, pointer: *const u8, bytes: usize) -> Option<SharedAddress> {
        self.slabs.iter().map_while(OnceLock::get).enumerate().find_map(|(slab, mapping)| {
            let offset = pointer.addr().wrapping_sub(mapping.start.addr());
            (offset < mapping.length && bytes <= mapping.length - offset).then(|| SharedAddress::new(slab, offset))
        })
    }

    /// Whether the kernel copies to and from its private memory. This is tried for real, once, on a known value,
    /// which also catches a process id from another namespace. It must have started.
    pub fn allows_single_copy(&self) -> bool {
        let [address, expected] = self.desk.probe.each_ref().map(|word| word.load(Acquire));
        let mut seen = 0_u64;
        // SAFETY: the local range is `seen`.
        let mut probe =
            || unsafe { self.read(address as usize, [((&raw mut seen).cast(), 8)]) }.is_ok() && seen == expected;
        address != 0 && *self.allows_single_copy.get_or_init(&mut probe)
    }

    /// Copies its private memory from `address` on into the `local` ranges.
    ///
    /// # Safety
    /// The local ranges may be written.
    pub unsafe fn read(&self, address: usize, local: impl IntoIterator<Item = (*mut u8, usize)>) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.copy(libc::process_vm_readv, address, local.into_iter(), Side::Local) }
    }

    /// Copies the `remote` ranges of its private memory, one after another, to `local`.
    ///
    /// # Safety
    /// `local` may be written for their total length.
    pub unsafe fn gather(&self, remote: impl Iterator<Item = (usize, usize)>, local: *mut u8) -> Result<()> {
        let remote = remote.map(|(address, length)| (address as *mut u8, length));
        // SAFETY: as the caller promises.
        unsafe { self.copy(libc::process_vm_readv, local as usize, remote, Side::Remote) }
    }

    /// Fills the `remote` ranges of its private memory, one after another, from `local`.
    ///
    /// # Safety
    /// `local` may be read for their total length, and the neighbour has offered the ranges to be written.
    pub unsafe fn scatter(&self, remote: impl Iterator<Item = (usize, usize)>, local: *const u8) -> Result<()> {
        let remote = remote.map(|(address, length)| (address as *mut u8, length));
        // SAFETY: as the caller promises.
        unsafe { self.copy(libc::process_vm_writev, local as usize, remote, Side::Remote) }
    }

    unsafe fn copy(
        &self,
        call: CrossMemoryCall,
        mut address: usize,
        scattered: impl Iterator<Item = (*mut u8, usize)>,
        side: Side,
    ) -> Result<()> {
        // The kernel moves under 2 GiB in a call.
        const LONGEST: usize = 1 << 20;
        let range = |start: *mut u8, iov_len| libc::iovec { iov_base: start.cast(), iov_len };
        let mut ranges = scattered.flat_map(|(start, length)| {
            (0..length).step_by(LONGEST).map(move |at| range(start.wrapping_add(at), LONGEST.min(length - at)))
        });
        let process = self.desk.process_id.load(Relaxed) as i32;
        loop {
            let batch: Vec<_> = ranges.by_ref().take(MOST_RANGES).collect();
            let whole = range(address as *mut u8, batch.iter().map(|range| range.iov_len).sum());
            if batch.is_empty() {
                return Ok(());
            }
            let (many, one) = (&batch[..], std::slice::from_ref(&whole));
            let (local, remote) = if side == Side::Local { (many, one) } else { (one, many) };
            // SAFETY: the caller vouches for the local ranges, and the kernel checks the remote ones.
            let moved = memcheck::unreported(|| unsafe {
                call(process, local.as_ptr(), local.len() as _, remote.as_ptr(), remote.len() as _, 0)
            });
            let cause = std::io::Error::last_os_error();
            if moved < 0 && cause.raw_os_error() != Some(libc::EFAULT) {
                return Err(system_error("copy between two processes", cause));
            }
            ensure!(moved as usize == whole.iov_len, Buffer, "a buffer is shorter than its count and datatype say");
            address += whole.iov_len;
        }
    }
}
