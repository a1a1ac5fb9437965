//! Showing a device buffer to another process on the same machine.

use super::exports::{self, Export, Freed};
use super::{Allocation, Block, Mapping};
use crate::driver::Address;
use crate::gpu::Gpu;
use crate::view::{Located, View};
use bytemuck::{Pod, Zeroable};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};
use tutti_base::{Result, settings};
use tutti_datatype::Buffer;
use tutti_datatype::device::Place;

/// A longer buffer that cannot be exported goes through the host, and leaves the device's memory to the program.
const LONGEST_STAND_IN: usize = 1 << 30;

/// Tells this process from others, even across namespaces of process ids.
static OWNER: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(std::process::id()));

/// All that [`Work::open`](crate::Work::open) needs to reach a device buffer, with its layout, from any process.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Card {
    uuid: [u8; 16],
    owner: u64,
    context_id: u64,
    view: View,
    data: Export,
    table: Export,
    freed: Freed,
}

impl Card {
    /// The card of a device buffer. It is good for as long as the buffer or a clone lives.
    pub fn of(buffer: &Buffer) -> Result<Self> {
        let Located { gpu, allocation, view, is_in_one_allocation } = Located::new(buffer)?;
        let export = |allocation: Option<Allocation>| exports::export(gpu, &allocation?);
        let both = || {
            let table = (view.table != 0).then(|| export(Allocation::at(gpu.driver, view.table)));
            export(Some(allocation)).zip(table.unwrap_or(Some(Export::zeroed())))
        };
        let exported = (is_in_one_allocation && settings::GPU_IPC.get()).then(both).flatten();
        let (data, table) = exported.unwrap_or((Export::zeroed(), Export::zeroed()));
        Ok(Self {
            uuid: gpu.uuid,
            owner: *OWNER,
            context_id: gpu.context_id,
            view,
            data,
            table,
            freed: exports::freed(),
        })
    }

    /// Whether other processes may be able to open it. Its own always can.
    pub fn is_exported(&self) -> bool {
        self.data.id != 0
    }

    /// Whether it is this process's.
    pub fn is_own(&self) -> bool {
        self.owner == *OWNER
    }

    /// Names the device that holds the buffer, alike in all processes.
    pub fn device(&self) -> [u8; 16] {
        self.uuid
    }

    /// The buffer as `gpu` sees it, for as long as the mappings that are added to `held` live.
    pub(crate) fn open(&self, gpu: &'static Gpu, held: &mut Vec<Arc<Mapping>>) -> Option<View> {
        if self.is_own() {
            return (self.context_id == gpu.context_id).then_some(self.view);
        }
        let mut translate = |address: Address, export: &Export| {
            let mapping =
                (export.id != 0 && gpu.may_import).then(|| gpu.imports.map(gpu, self.owner, &self.freed, export))??;
            let address = address.wrapping_sub(export.start).wrapping_add(mapping.start);
            held.push(mapping);
            Some(address)
        };
        let table = if self.view.table == 0 { 0 } else { translate(self.view.table, &self.table)? };
        Some(View { address: translate(self.view.address, &self.data)?, table, ..self.view })
    }
}

/// Device memory that can be exported, to take the place of a buffer that cannot.
pub struct StandIn {
    /// As long as the original, and contiguous. Its bytes are not set.
    pub buffer: Buffer,
    /// The card of `buffer`.
    pub card: Card,
    _block: Block,
}

impl StandIn {
    /// One on the device of `original`, unless there is no memory for it or no way to export.
    pub fn like(original: &Buffer) -> Option<Self> {
        if original.len() > LONGEST_STAND_IN || !settings::GPU_IPC.get() {
            return None;
        }
        let gpu = Located::new(original).ok()?.gpu;
        let block = gpu.scratch.take(gpu, original.len()).ok()?;
        // SAFETY: the block is long enough, and is kept beside the buffer.
        let buffer = unsafe { Buffer::on_device(Place::Contiguous(block.address as *mut u8), original.len()) };
        let card = Card::of(&buffer).ok().filter(Card::is_exported)?;
        Some(Self { buffer, card, _block: block })
    }
}
