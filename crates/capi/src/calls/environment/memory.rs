//! `MPI_Alloc_mem`: memory that the machine's other ranks can map, so that messages from it take one copy.

use crate::calls::requests::engine;
use crate::prelude::*;
use std::collections::BTreeMap;
use std::sync::Mutex;
use tutti_engine::SharedBlock;

#[expect(dead_code, reason = "the memory is only kept")]
enum Block {
    Shared(SharedBlock),
    /// Under memcheck, which then knows its bounds and sees every store to it.
    Private(Vec<u8>),
}

/// By the address that the user has.
static BLOCKS: Mutex<BTreeMap<usize, Block>> = Mutex::new(BTreeMap::new());

pub(crate) fn alloc_mem(size: usize, info: Option<&Info>, base: Out<*mut u8>) -> Result<()> {
    let alignment = info.map_or(Ok(1), Info::memory_alignment)?;
    let (engine, bytes) = (engine()?, size.saturating_add(alignment - 1));
    memory::ensure_not_exhausted("another block")?;
    let (start, block) = if tutti_base::memcheck::is_running() {
        memory::vector(bytes.max(1), "the block").map(|mut block| (block.as_mut_ptr(), Block::Private(block)))?
    } else {
        engine.allocate_shared_unzeroed(bytes).map(|block| (block.pointer(), Block::Shared(block)))?
    };
    let start = start.map_addr(|address| address.next_multiple_of(alignment));
    lock(&BLOCKS).insert(start.addr(), block);
    base.set(start);
    Ok(())
}

pub(crate) fn free_mem(base: Address) -> Result<()> {
    let start = base.pointer();
    let is_known = start.is_null() || lock(&BLOCKS).remove(&start.addr()).is_some();
    ensure!(is_known, Base, "base: {start:?} did not come from MPI_Alloc_mem, or was freed already");
    Ok(())
}
