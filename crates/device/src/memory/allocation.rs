//! What the driver knows about an address.

use crate::driver::{Address, Driver, Handle};
use crate::gpu::Current;
use std::ops::Range;
use std::time::{Duration, Instant};

// The values of `CUpointer_attribute`.
const CONTEXT: u32 = 1;
const MEMORY_TYPE: u32 = 2;
const SYNC_MEMOPS: u32 = 6;
const BUFFER_ID: u32 = 7;
const IS_MANAGED: u32 = 8;
const DEVICE_ORDINAL: u32 = 9;
const IS_LEGACY_IPC_CAPABLE: u32 = 10;
const RANGE_START: u32 = 11;
const RANGE_SIZE: u32 = 12;

const DEVICE_MEMORY: u64 = 2;
const DEFAULT_STREAM: Handle = 1;
/// Longer than a copy takes to land, even behind another process's turn on the device.
const LANDING: Duration = Duration::from_millis(10);

/// An allocation of device or managed memory.
pub struct Allocation {
    /// No other allocation of this process ever has it, even at the same address.
    pub id: u64,
    pub range: Range<Address>,
    /// 0 if it belongs to none.
    pub context: Handle,
    pub device: i32,
    pub is_exportable: bool,
}

/// The attributes of `address`, unless the driver has not started.
fn attributes<const N: usize>(driver: &Driver, address: Address, names: [u32; N]) -> Option<[u64; N]> {
    // The driver writes one, four or eight bytes of each. It runs only on little-endian processors.
    let mut values = [0; N];
    let places = values.each_mut().map(std::ptr::from_mut);
    // SAFETY: there is a place for each name.
    unsafe { (driver.attributes)(N as u32, names.as_ptr(), places.as_ptr(), address) }.is_success().then_some(values)
}

impl Allocation {
    /// The one that holds `address`. Pinned host memory is host memory.
    pub fn at(driver: &Driver, address: Address) -> Option<Self> {
        let names = [
            MEMORY_TYPE,
            IS_MANAGED,
            BUFFER_ID,
            RANGE_START,
            RANGE_SIZE,
            CONTEXT,
            DEVICE_ORDINAL,
            IS_LEGACY_IPC_CAPABLE,
        ];
        let [kind, managed, id, start, size, context, device, exportable] = attributes(driver, address, names)?;
        (kind == DEVICE_MEMORY || managed != 0).then(|| Self {
            id,
            range: start..start + size,
            context: context as Handle,
            device: device as i32,
            is_exportable: exportable != 0,
        })
    }

    /// Makes `cudaMemcpy` and `cudaMemset` on it return only when their bytes have landed, as programs assume when they
    /// send next. One that came before this may still be on its way. The wait for that has a limit, since the default
    /// stream may instead hold a long kernel, or one that waits for this very message.
    pub fn make_copies_synchronous(&self, driver: &'static Driver) {
        if !self.is_exportable || attributes(driver, self.range.start, [SYNC_MEMOPS]) != Some([0]) {
            return;
        }
        let (Ok(_current), start) = (Current::new(driver, self.context), Instant::now()) else { return };
        // SAFETY: the driver checks the address and the stream.
        unsafe {
            if (driver.set_attribute)(&1, SYNC_MEMOPS, self.range.start).is_success() {
                while (driver.query_stream)(DEFAULT_STREAM).is_pending() && start.elapsed() < LANDING {}
            }
        }
    }

    pub fn covers(&self, span: &Range<Address>) -> bool {
        self.range.start <= span.start && span.start <= span.end && span.end <= self.range.end
    }
}
