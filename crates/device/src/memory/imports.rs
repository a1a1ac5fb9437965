//! Other processes' allocations, mapped here. Mapping takes as long as ten copies, so mappings are kept.

use super::exports::{Export, Freed};
use crate::driver::Address;
use crate::gpu::Gpu;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};
use tutti_base::{lock, settings};

/// Lets a context map memory that lies on another device.
const ENABLE_PEER_ACCESS: u32 = 1;

/// An allocation that is unmapped when this is dropped.
pub struct Mapping {
    pub start: Address,
    gpu: &'static Gpu,
}

impl Mapping {
    fn new(gpu: &'static Gpu, export: &Export) -> Option<Arc<Self>> {
        let (_current, mut start) = (gpu.enter().ok()?, 0);
        // SAFETY: the driver checks the handle, and writes only the address.
        let code = unsafe { (gpu.driver.import)(&mut start, export.handle, ENABLE_PEER_ACCESS) };
        code.is_success().then(|| Arc::new(Self { start, gpu }))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if let Ok(_current) = self.gpu.enter() {
            // SAFETY: all work that uses a mapping holds it.
            _ = unsafe { (self.gpu.driver.close_import)(self.start) };
        }
    }
}

#[derive(Default)]
struct Owner {
    frees_heard: u64,
    /// By the allocation's id, which unlike its address is never reused. `None` where mapping failed.
    mappings: FxHashMap<u64, Option<Arc<Mapping>>>,
}

/// A context's mappings.
#[derive(Default)]
pub struct Imports(Mutex<FxHashMap<u64, Owner>>);

impl Imports {
    /// Maps an export of `owner`, unless its device is out of reach. First it unmaps what `owner` has `freed`.
    pub(super) fn map(&self, gpu: &'static Gpu, owner: u64, freed: &Freed, export: &Export) -> Option<Arc<Mapping>> {
        if !settings::GPU_KEEP_MAPPINGS.get() {
            return Mapping::new(gpu, export);
        }
        let mut owners = lock(&self.0);
        let Owner { frees_heard, mappings } = owners.entry(owner).or_default();
        match freed.since(*frees_heard) {
            Some(ids) => ids.for_each(|id| drop(mappings.remove(&id))),
            None => mappings.clear(),
        }
        *frees_heard = freed.count.max(*frees_heard);
        mappings.entry(export.id).or_insert_with(|| Mapping::new(gpu, export)).clone()
    }
}
