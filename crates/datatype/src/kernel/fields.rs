//! Children of a few short regions each.
//!
//! Where the processor can, one masked shuffle moves several regions. Small structs at a stride have loops of their
//! own. Otherwise a batch of children moves one field at a time, so that each loop has one length and no branches.

use super::Isa;
use super::blocks::{Mover, Places, Run};
use super::record::Record;
#[cfg(target_arch = "x86_64")]
use super::shuffle::Shuffle;
use crate::layout::{Cursor, Form, Placed};
use smallvec::SmallVec;
use std::ops::Range;

const MOST_FIELDS: usize = 16;
/// Longer regions gain nothing from batches.
const LONGEST_MEAN_FIELD: usize = 128;
/// A batch's cache lines stay in the first-level cache from its first field to its last.
const BATCH: usize = 64;

#[derive(Debug)]
pub(crate) struct Fields {
    places: Places,
    size: usize,
    /// Each region's offset in a child, and its loop.
    fields: SmallVec<[(isize, Mover); 4]>,
    record: Option<Record>,
    #[cfg(target_arch = "x86_64")]
    shuffle: Option<Shuffle>,
}

impl Fields {
    /// None if the child has too much in it, or is one block that no shuffle helps.
    pub(super) fn new(form: &Form, places: Places, child: u32, isa: Isa) -> Option<Self> {
        let (size, count) = (form.node(child).size, form.node(child).regions);
        if count > MOST_FIELDS || size > count * LONGEST_MEAN_FIELD {
            return None;
        }
        let regions: SmallVec<[_; MOST_FIELDS]> =
            Cursor::new(form, Placed { offset: 0, node: child }, 0, size).collect();
        #[cfg(target_arch = "x86_64")]
        let shuffle = Shuffle::new(&regions, places, isa);
        #[cfg(not(target_arch = "x86_64"))]
        let shuffle = None::<()>;
        (count > 1 || shuffle.is_some()).then(|| Self {
            places,
            size,
            fields: regions
                .iter()
                .map(|&(offset, length)| (offset, Mover::new(length, places.is_table(), isa)))
                .collect(),
            record: if count > 1 && !places.is_table() { Record::new(&regions) } else { None },
            #[cfg(target_arch = "x86_64")]
            shuffle,
        })
    }

    #[inline]
    pub(super) fn fewest_children(&self) -> usize {
        if self.record.is_some() { 1 } else { self.fields.len().min(4) }
    }

    /// # Safety
    /// As for [`Kernel::run`](super::Kernel::run).
    pub(super) unsafe fn run<const PACK: bool>(
        &self,
        form: &Form,
        memory: *mut u8,
        children: Range<usize>,
        packed: *mut u8,
    ) {
        let mut run = self.places.run(form, memory, children, packed, self.size);
        #[cfg(target_arch = "x86_64")]
        if let Some(shuffle) = &self.shuffle {
            // SAFETY: it was made for these children, and the caller vouches for them.
            unsafe { shuffle.take::<PACK>(&mut run) };
        }
        if let Some(record) = &self.record {
            // SAFETY: it was made for these children, at a stride.
            return unsafe { record.run::<PACK>(&run) };
        }
        while run.count > 0 {
            let count = if self.fields.len() == 1 { run.count } else { run.count.min(BATCH) };
            let mut packed = run.packed;
            for (offset, mover) in &self.fields {
                // SAFETY: these are one region of each child in the batch.
                unsafe {
                    mover.run::<PACK>(&Run { memory: run.memory.wrapping_offset(*offset), packed, count, ..run })
                };
                packed = packed.wrapping_add(mover.length());
            }
            run.advance(count);
        }
    }
}
