//! Tutti's own memory. It is kept for reuse, because allocating is slow and freeing waits for the whole device.

use crate::driver::Address;
use crate::gpu::Gpu;
use std::sync::Mutex;
use tutti_base::{Result, lock};

const SMALLEST: usize = 4 << 10;
/// Pinned for every context, and reachable by kernels.
const PORTABLE_AND_MAPPED: u32 = 3;

pub struct Pool {
    is_pinned: bool,
    most_idle_bytes: usize,
    /// Addresses and sizes.
    idle: Mutex<Vec<(Address, usize)>>,
}

/// Memory that goes back to its pool when it is dropped. No work may still be using it then.
pub struct Block {
    pub address: Address,
    size: usize,
    pool: &'static Pool,
    gpu: &'static Gpu,
}

impl Pool {
    pub fn on_device() -> Self {
        Self { is_pinned: false, most_idle_bytes: 256 << 20, idle: Mutex::default() }
    }

    pub fn pinned() -> Self {
        Self { is_pinned: true, most_idle_bytes: 64 << 20, idle: Mutex::default() }
    }

    /// At least `bytes` from this pool of `gpu`.
    pub fn take(&'static self, gpu: &'static Gpu, bytes: usize) -> Result<Block> {
        let size = if bytes > self.most_idle_bytes { bytes } else { bytes.max(SMALLEST).next_power_of_two() };
        let mut idle = lock(&self.idle);
        let found = idle.iter().rposition(|block| block.1 == size).map(|position| idle.remove(position).0);
        drop(idle);
        let address = found.map_or_else(|| self.allocate(gpu, size), Ok)?;
        Ok(Block { address, size, pool: self, gpu })
    }

    fn allocate(&self, gpu: &Gpu, size: usize) -> Result<Address> {
        let (_current, mut address) = (gpu.enter()?, 0);
        // SAFETY: the driver writes only the address.
        let code = unsafe {
            match self.is_pinned {
                true => (gpu.driver.allocate_pinned)(&mut address, size, PORTABLE_AND_MAPPED),
                false => (gpu.driver.allocate)(&mut address, size),
            }
        };
        code.check("allocate staging memory").map(|()| address)
    }

    fn free(&self, gpu: &Gpu, address: Address) {
        if let Ok(_current) = gpu.enter() {
            // SAFETY: `allocate` gave it, and no block has it.
            _ = unsafe { if self.is_pinned { (gpu.driver.free_pinned)(address) } else { (gpu.driver.free)(address) } };
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let Self { address, size, pool, gpu } = *self;
        if size > pool.most_idle_bytes {
            return pool.free(gpu, address);
        }
        let mut idle = lock(&pool.idle);
        idle.push((address, size));
        let mut bytes: usize = idle.iter().map(|block| block.1).sum();
        while bytes > pool.most_idle_bytes {
            let (oldest, size) = idle.remove(0);
            pool.free(gpu, oldest);
            bytes -= size;
        }
    }
}
