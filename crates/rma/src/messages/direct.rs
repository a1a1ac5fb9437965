//! Puts and gets that the fabric carries out, with no request to the target's service.
//!
//! Only contiguous ones in a window of fixed host memory go this way. They are not ordered against messages, so a
//! [`Link`](super::Link) lets none start before its lock is granted, and has all end before it ends the epoch.

use crate::access::{Action, Place, Work};
use bytemuck::{Pod, Zeroable};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use tutti_base::Result;
use tutti_engine::{Ending, Engine, Fabric, Process, Registration, RemoteAddress, RemoteCopy};

/// What a rank tells the others of its registered memory. It is all zeros if there is none.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DirectCard {
    is_registered: u64,
    address: u64,
    key: u64,
}

impl DirectCard {
    /// Registers a rank's part of a window, if there is a fabric and it can.
    ///
    /// # Safety
    /// The memory must stay open to other ranks until the registration is dropped.
    pub(crate) unsafe fn expose(base: *mut u8, size: usize) -> Option<(Registration, Self)> {
        // SAFETY: as the caller promises.
        let registration = unsafe { Fabric::get().filter(|_| size > 0)?.register(base, size, true) }?;
        let RemoteAddress { address, key } = registration.address();
        Some((registration, Self { is_registered: 1, address, key }))
    }

    /// The way to the memory of its owner, in which process that starts at `base`.
    pub(crate) fn route(self, engine: &Engine, owner: Process, base: usize) -> Option<Box<Direct>> {
        let is_far = self.is_registered != 0 && !engine.shares_memory_with(owner);
        let fabric = Fabric::get().filter(|fabric| is_far && fabric.reaches(owner.index()))?;
        Some(Box::new(Direct { fabric, owner, base, start: RemoteAddress { address: self.address, key: self.key } }))
    }
}

/// A rank's part of a window, as the fabric reaches it.
#[derive(Clone, Copy)]
pub(crate) struct Direct {
    fabric: &'static Fabric,
    owner: Process,
    base: usize,
    start: RemoteAddress,
}

impl Direct {
    /// Starts `work` if it is a plain copy, and gives what is set when that has ended. The place must be in the window.
    pub(super) fn start(&self, work: &Work, place: Place<'_>) -> Result<Option<Arc<AtomicBool>>> {
        let origin = if work.reads() { &work.output } else { &work.input };
        let Some(local) = origin.contiguous().filter(|_| work.action == Action::Copy && place.layout.is_none()) else {
            return Ok(None);
        };
        let (remote, has_ended) = (self.start.plus(place.address - self.base), Arc::default());
        let copy = RemoteCopy { local, remote, bytes: place.bytes, is_write: !work.reads() };
        // SAFETY: the origin is as long as the place, and in use until the next synchronisation, which awaits the flag.
        unsafe { self.fabric.start_copy(self.owner.index(), copy, Ending::Flag(Arc::clone(&has_ended))) }?;
        Ok(Some(has_ended))
    }
}
