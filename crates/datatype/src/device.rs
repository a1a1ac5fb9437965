//! Buffers in a device's memory, which the host must never touch.
//!
//! This crate knows no device. Whoever does [`install`]s it, and a [`Buffer`] that is made over its memory then leaves
//! every access to it.

use crate::{Buffer, Layout, Reduction};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Arc, OnceLock};
use tutti_base::Result;

/// What moves and reduces the bytes of device buffers. Each method returns when its work is done.
pub trait Device: Sync {
    /// Whether `address` is in a device's memory.
    fn holds(&self, address: *const u8) -> bool;

    /// Copies all of `buffer`'s stream to host memory.
    ///
    /// # Safety
    /// `to` must be writable for the buffer's length.
    unsafe fn pack(&self, buffer: &Buffer, to: *mut u8) -> Result<()>;

    /// Overwrites all of `buffer`'s stream from host memory.
    ///
    /// # Safety
    /// `from` must be readable for the buffer's length.
    unsafe fn unpack(&self, buffer: &Buffer, from: *const u8) -> Result<()>;

    /// Copies between device buffers of one length. False if that must go through the host.
    fn copy(&self, from: &Buffer, to: &Buffer) -> Result<bool>;

    /// `inout = input ∘ inout`, on device buffers of one length. False if the host must compute that.
    fn reduce(&self, reduction: &Reduction, input: &Buffer, inout: &Buffer) -> Result<bool>;
}

/// Where the stream of a device buffer lies.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// As it is, from this address on.
    Contiguous(*mut u8),
    /// In an array of a layout.
    Scattered {
        /// The array's address.
        base: *mut u8,
        /// The layout of its items.
        layout: &'a Arc<Layout>,
        /// Where the buffer starts in the array's stream.
        skip: usize,
    },
    /// Behind an object of the [`Device`]'s own.
    Relayed {
        /// The object.
        relay: *mut u8,
        /// Where the buffer starts in its stream.
        skip: usize,
    },
}

/// Between a device and a host layout, bytes are staged this many at a time.
pub(crate) const STAGE: usize = 1 << 20;

static DEVICE: OnceLock<&'static dyn Device> = OnceLock::new();
static NEVER: AtomicUsize = AtomicUsize::new(0);
static ALERT: AtomicPtr<AtomicUsize> = AtomicPtr::new((&raw const NEVER).cast_mut());

/// From now on, `device` is asked about each new buffer, unless `alert` is zero. Only the first call counts.
pub fn install(device: &'static dyn Device, alert: &'static AtomicUsize) {
    if DEVICE.set(device).is_ok() {
        ALERT.store(std::ptr::from_ref(alert).cast_mut(), Release);
    }
}

/// False if every address is certain to be the host's.
#[inline(always)]
pub fn may_hold_memory() -> bool {
    // SAFETY: it always holds a static reference.
    unsafe { &*ALERT.load(Acquire) }.load(Relaxed) != 0
}

pub(crate) fn holds(address: *const u8) -> bool {
    DEVICE.get().is_some_and(|device| device.holds(address))
}

/// Callers cannot go on without their bytes, so a failure unwinds. The C layer raises it as the call's error.
/// It is printed too, since a progress thread has no call to raise it in.
pub(crate) fn with<T>(work: impl FnOnce(&dyn Device) -> Result<T>) -> T {
    work(*DEVICE.get().expect("device buffers come from a device")).unwrap_or_else(|error| {
        eprintln!("Tutti: {error}");
        std::panic::resume_unwind(Box::new(error))
    })
}
