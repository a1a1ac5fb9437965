//! Reading and writing a stretch of a view.

mod aggregation;
mod coverage;
mod independent;
mod mapping;
mod plan;

pub(crate) use plan::Participation;

use crate::hints::Hints;
use crate::lock;
use crate::storage::Storage;
use crate::view::{Stretch, View};
use mapping::Mapping;
use std::sync::{Arc, Mutex};
use tutti_base::{Result, memory};
use tutti_datatype::{Buffer, Datatype};

/// Which way data moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the file.
    Read,
    /// To the file.
    Write,
}

/// Where in the view an access starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// At this many etypes.
    At(i64),
    /// At this rank's own pointer, which moves on.
    Individual,
    /// At the pointer that all ranks share, which moves on. Collectively, the ranks take turns in order.
    Shared,
}

/// The memory of an access.
#[derive(Clone)]
pub struct Data {
    /// Whole items of the datatype.
    pub buffer: Buffer,
    /// Its datatype.
    pub datatype: Datatype,
    /// Whatever a [`Converter`](crate::Converter) needs to know of it: in C, the address and the datatype's handle.
    pub origin: [i64; 2],
}

/// One read or write.
#[derive(Clone)]
pub struct Access {
    /// Which way.
    pub direction: Direction,
    /// Where in the file.
    pub place: Place,
    /// Where in memory.
    pub data: Data,
}

/// What the accesses to one open file share.
pub(crate) struct Backing {
    pub storage: Storage,
    pub mapping: Mapping,
    /// Kept between calls, since fresh pages cost more than the copying does.
    pub spare: Mutex<Vec<Vec<u8>>>,
}

/// An access that has been checked and placed.
pub(crate) struct Transfer {
    pub backing: Arc<Backing>,
    pub view: Arc<View>,
    pub hints: Hints,
    pub direction: Direction,
    pub data: Data,
    pub stretch: Stretch,
}

/// Memory on loan from a file.
struct Scratch<'a> {
    memory: Vec<u8>,
    lender: &'a Backing,
}

impl Backing {
    /// No access needs more at once.
    const MOST_SPARE: usize = 2;

    fn scratch(&self) -> Scratch<'_> {
        Scratch { memory: lock(&self.spare).pop().unwrap_or_default(), lender: self }
    }
}

impl Scratch<'_> {
    /// `bytes` of it, with whatever they held before. They start a cache line, for the reason in [`is_awkward`].
    fn take(&mut self, bytes: usize) -> Result<&mut [u8]> {
        const LINE: usize = 64;
        if self.memory.len() < bytes + LINE {
            self.memory = memory::filled(bytes + LINE, "a buffer as long as the file's hints ask")?;
        }
        let start = self.memory.as_ptr().align_offset(LINE);
        Ok(&mut self.memory[start..][..bytes])
    }
}

/// Whether `memory` lies a few bytes further into its page than `place` of the file does, as a long block from `malloc`
/// and a round offset do. Some processors then make the kernel's copy five times slower.
fn is_awkward(place: u64, memory: *const u8) -> bool {
    (1..32).contains(&(memory.addr().wrapping_sub(place as usize) % 4096))
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        let mut spare = lock(&self.lender.spare);
        if spare.len() < Backing::MOST_SPARE && !self.memory.is_empty() {
            spare.push(std::mem::take(&mut self.memory));
        }
    }
}
