//! Memory between guard pages, and the check that a transfer touches only its own bytes.

use super::noise;
use crate::{Buffer, Datatype, Layout};
use std::sync::Arc;

/// A multiple of the page size on every machine.
pub const PAGE: usize = 64 << 10;

/// A private mapping in which nothing may be touched until it is opened.
pub struct Mapping {
    pub start: *mut u8,
    bytes: usize,
}

impl Mapping {
    pub fn new(bytes: usize) -> Self {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(start, libc::MAP_FAILED);
        Self { start: start.cast(), bytes }
    }

    pub fn open(&mut self, offset: usize, bytes: usize) -> &mut [u8] {
        assert!(offset + bytes <= self.bytes);
        // SAFETY: the stretch lies within this mapping, which is borrowed for as long as the slice.
        unsafe {
            assert_eq!(libc::mprotect(self.start.add(offset).cast(), bytes, libc::PROT_READ | libc::PROT_WRITE), 0);
            std::slice::from_raw_parts_mut(self.start.add(offset), bytes)
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the mapping any more.
        unsafe { libc::munmap(self.start.cast(), self.bytes) };
    }
}

/// Runs `work` on a copy of `content` that touches a guard page at its start or at its end.
fn fenced(content: &[u8], at_end: bool, work: impl FnOnce(&mut [u8])) {
    let room = content.len().next_multiple_of(PAGE);
    let mut mapping = Mapping::new(room + 2 * PAGE);
    let start = if at_end { room - content.len() } else { 0 };
    let memory = &mut mapping.open(PAGE, room)[start..][..content.len()];
    memory.copy_from_slice(content);
    work(memory);
}

/// Packs and unpacks `range` of the stream, whose bytes lie at `places`, with guard pages around what it may touch.
pub fn check_transfer(layout: &Arc<Layout>, places: &[isize], range: std::ops::Range<usize>) {
    let (count, offset, places) = (places.len() / layout.size().max(1), range.start, &places[range]);
    let (Some(&lowest), Some(&highest)) = (places.iter().min(), places.iter().max()) else { return };
    let index = |place: &isize| (place - lowest) as usize;
    let (before, incoming) = (noise(index(&highest) + 1, 1), noise(places.len(), 2));
    let (mut after, mut writes) = (before.clone(), vec![0; before.len()]);
    for (place, &byte) in places.iter().zip(&incoming) {
        after[index(place)] = byte;
        writes[index(place)] += 1;
    }
    for at_end in [false, true] {
        fenced(&before, at_end, |memory| {
            fenced(&incoming, at_end, |packed| {
                // SAFETY: only the range is moved, and all its bytes lie in `memory` and `packed`.
                unsafe {
                    let buffer =
                        Buffer::with_layout(memory.as_mut_ptr().wrapping_offset(-lowest), count, layout).unwrap();
                    buffer.pack(offset, packed.as_mut_ptr(), places.len());
                    assert!(
                        places.iter().map(|place| &before[index(place)]).eq(&*packed),
                        "pack from {offset}: {layout:?}"
                    );
                    packed.copy_from_slice(&incoming);
                    buffer.unpack(offset, packed.as_ptr(), places.len());
                }
                // A byte that the type names twice may end up with either value.
                let right = (0..memory.len()).all(|at| writes[at] > 1 || memory[at] == after[at]);
                assert!(right, "unpack from {offset}: {layout:?}");
            });
        });
    }
}

/// The layouts of `datatype` for every instruction set that this processor has.
pub fn layouts(datatype: &Datatype) -> impl Iterator<Item = Arc<Layout>> {
    crate::kernel::Isa::available().map(|isa| Arc::new(datatype.layout_for(isa)))
}
