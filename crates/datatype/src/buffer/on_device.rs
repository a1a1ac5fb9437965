//! The device variant of a [`Buffer`].
//!
//! It always has a layout, so that it leaves the paths for contiguous memory by branches that they have anyway.

use super::{Buffer, HeldLayout};
use crate::Datatype;
use crate::device::{self, Place};
use crate::kernel::Stage;
use std::mem::ManuallyDrop;
use tutti_base::{Result, ensure};

/// The top two bits of `skip`, which are zero on the host, tell the kinds of [`Place`] apart.
const KIND: usize = 3 << 62;
const RELAYED: usize = 1 << 62;
const SCATTERED: usize = 2 << 62;
const CONTIGUOUS: usize = 3 << 62;

impl Buffer {
    /// `bytes` of a stream on a device.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    pub unsafe fn on_device(place: Place<'_>, bytes: usize) -> Self {
        let (address, skip, layout) = match place {
            Place::Contiguous(address) => (address, CONTIGUOUS, None),
            Place::Scattered { base, layout, skip } => (base, SCATTERED | skip, Some(layout.clone())),
            Place::Relayed { relay, skip } => (relay, RELAYED | skip, None),
        };
        let layout = layout.unwrap_or_else(|| Datatype::BYTE.layout().clone());
        Self { address, bytes, skip, layout: Some(HeldLayout(ManuallyDrop::new(layout))) }
    }

    /// Whether its memory is a device's. It then is not [contiguous](Buffer::contiguous), and has no regions.
    #[inline(always)]
    pub fn is_on_device(&self) -> bool {
        self.skip & KIND != 0
    }

    /// Where its stream lies, if that is on a device.
    pub fn device_place(&self) -> Option<Place<'_>> {
        let skip = self.skip & !KIND;
        match self.skip & KIND {
            CONTIGUOUS => Some(Place::Contiguous(self.address.wrapping_add(skip))),
            SCATTERED => Some(Place::Scattered { base: self.address, layout: &self.layout.as_ref()?.0, skip }),
            RELAYED => Some(Place::Relayed { relay: self.address, skip }),
            _ => None,
        }
    }

    /// The address of the first packed byte, on the host or on a device.
    pub fn first_byte(&self) -> Option<*mut u8> {
        match self.device_place() {
            _ if self.is_empty() => None,
            None => self.regions(0).next().map(|(address, _)| address),
            Some(Place::Contiguous(address)) => Some(address),
            Some(Place::Scattered { base, layout, skip }) => {
                layout.regions(skip, 1).next().map(|(offset, _)| base.wrapping_offset(offset))
            }
            Some(Place::Relayed { .. }) => None,
        }
    }

    /// A new buffer, as the device variant if that is where its memory is.
    #[cold]
    pub(super) fn located(self) -> Result<Self> {
        let Some(is_on_device) = self.first_byte().map(|byte| device::holds(byte)) else { return Ok(self) };
        let place = match &self.layout {
            None => Place::Contiguous(self.address),
            Some(layout) => {
                ensure!(
                    self.slice(self.bytes - 1, 1).first_byte().is_some_and(|byte| device::holds(byte)) == is_on_device,
                    Buffer,
                    "the data lie partly on a GPU and partly outside it; check the count, or use one call for each part"
                );
                Place::Scattered { base: self.address, layout: &layout.0, skip: 0 }
            }
        };
        // SAFETY: it is the memory that the maker vouches for.
        Ok(if is_on_device { unsafe { Self::on_device(place, self.bytes) } } else { self })
    }

    /// This and the next take the buffer by value, so that their callers can keep it in registers.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn pack_from_device(self, offset: usize, to: *mut u8, bytes: usize) {
        if bytes > 0 {
            // SAFETY: the caller's promise is passed on.
            device::with(|device| unsafe { device.pack(&self.slice(offset, bytes), to) });
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) unsafe fn unpack_to_device(self, offset: usize, from: *const u8, bytes: usize) {
        if bytes > 0 {
            // SAFETY: the caller's promise is passed on.
            device::with(|device| unsafe { device.unpack(&self.slice(offset, bytes), from) });
        }
    }

    /// Copies the first `bytes` of `source`, where one of the two is on a device and neither is contiguous on the host.
    #[cold]
    pub(super) fn copy_with_device(&self, source: &Buffer, bytes: usize) {
        let (from, to) = (source.slice(0, bytes), self.slice(0, bytes));
        if bytes == 0 || from.is_on_device() && to.is_on_device() && device::with(|device| device.copy(&from, &to)) {
            return;
        }
        let mut stage = Stage::new(device::STAGE.min(bytes));
        for at in (0..bytes).step_by(device::STAGE) {
            let length = device::STAGE.min(bytes - at);
            // SAFETY: the piece lies in both streams, and the stage holds it.
            unsafe {
                from.pack(at, stage.address(), length);
                to.unpack(at, stage.address(), length);
            }
        }
    }
}
