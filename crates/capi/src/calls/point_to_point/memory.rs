//! `MPI_Alloc_mem`: memory that the machine's other ranks can map, so that messages from it take one copy.

use crate::calls::requests::engine;
use crate::prelude::*;
use std::collections::BTreeMap;
use std::sync::Mutex;
use tutti_engine::SharedBlock;

/// By the address that the user has.
static BLOCKS: Mutex<BTreeMap<usize, SharedBlock>> = Mutex::new(BTreeMap::new());

pub(crate) fn alloc_mem(size: usize, info: Option<&Info>, base: Out<*mut u8>) -> Result<()> {
    let alignment = info.map_or(Ok(1), Info::memory_alignment)?;
    let block = engine()?.allocate_shared_unzeroed(size.saturating_add(alignment - 1))?;
    let start = block.pointer().map_addr(|address| address.next_multiple_of(alignment));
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
