//! A rank's own access, by system calls or through a [mapping](super::mapping).
//!
//! A read may fetch the gaps between short regions and drop them. A write never touches a gap, since it could undo
//! what another rank writes there meanwhile.

use super::mapping::SECTION;
use super::{Backing, Direction, Transfer, is_awkward};
use crate::hints::Choice;
use crate::view::Stretch;
use std::ops::Range;
use tutti_base::{Result, ensure};
use tutti_datatype::Buffer;

/// Scattered memory is packed, and other representations are converted, this many bytes at a time.
const STAGE: usize = 1 << 20;
/// Reading this many bytes costs about as much as one more system call.
const BYTES_PER_CALL: u64 = 4096;
/// Fewer calls than this cost less than a mapping can.
const MANY_REGIONS: u64 = 32;
/// And so does copying fewer bytes than this.
const WORTH_MAPPING: u64 = 8 << 10;

impl Transfer {
    /// Does it, as one step for others who ask for that too if `atomic`, and returns the bytes of memory moved.
    pub fn run_alone(&self, atomic: bool) -> Result<usize> {
        let work = || if self.view.representation().converts(self.direction) { self.convert() } else { self.copy() };
        match (self.stretch.stream.is_empty(), atomic) {
            (true, _) => Ok(0),
            (false, true) => self.backing.storage.locked(self.stretch.span.clone(), self.direction, work),
            (false, false) => work(),
        }
    }

    fn copy(&self) -> Result<usize> {
        let (tiling, stream, span) = (self.view.tiling(), &self.stretch.stream, &self.stretch.span);
        if span.end - span.start < WORTH_MAPPING || !(self.hints.maps && self.stretch.ascends) {
            return self.copy_by_calls(stream.clone());
        }
        let mut at = stream.start;
        while at < stream.end {
            let edge = (tiling.place(at) / SECTION + 1) * SECTION;
            let piece = if edge < span.end { tiling.before(edge, at..stream.end) } else { at..stream.end };
            at += if self.copy_mapped(&piece)? { piece.len() } else { self.copy_by_calls(piece.clone())? };
            if at < piece.end {
                break;
            }
        }
        Ok(at - stream.start)
    }

    /// The user's memory for `piece` of the stream.
    fn memory_for(&self, piece: &Range<usize>) -> Buffer {
        self.data.buffer.slice(piece.start - self.stretch.stream.start, piece.len())
    }

    /// False if it has left the piece to system calls.
    fn copy_mapped(&self, piece: &Range<usize>) -> Result<bool> {
        let (tiling, memory, Backing { storage, mapping, .. }) =
            (self.view.tiling(), self.memory_for(piece), &*self.backing);
        let (span, is_read) = (tiling.span(piece), self.direction == Direction::Read);
        let (spanned, regions) =
            (span.end - span.start, tiling.region_count(piece.len(), span.end - span.start) as u64);
        // Preparing a page for writing takes as long as two calls.
        let is_dense = spanned <= regions * if is_read { BYTES_PER_CALL } else { BYTES_PER_CALL / 2 };
        if memory.is_on_device()
            || is_dense && (regions < MANY_REGIONS || is_read && self.hints.sieve == Choice::Disable)
        {
            return Ok(false);
        }
        if is_dense && !is_read && storage.can_be_mapped() && storage.size()? < span.end {
            // Unlike a resize, this cannot cut off what another rank has written meanwhile.
            self.copy_by_calls(piece.end - 1..piece.end)?;
        }
        let pages = if is_dense {
            mapping.pages(storage, self.direction, &span, std::iter::once(span.clone()), true)
        } else {
            let is_slow = is_read && memory.contiguous().is_some_and(|start| is_awkward(span.start, start));
            let runs = tiling.regions(piece.clone()).map(|(place, length)| place..place + length as u64);
            mapping.pages(storage, self.direction, &span, runs, is_slow && piece.len() as u64 / regions >= 64 << 10)
        };
        let Some(pages) = pages else { return Ok(false) };
        // SAFETY: the pages hold the span, and outlive the buffer.
        let laid = unsafe { tiling.within(pages.image, span.start, piece.clone()) };
        if is_read {
            memory.copy_from(&laid, piece.len())
        } else {
            laid.copy_from(&memory, piece.len())
        }
        Ok(true)
    }

    fn copy_by_calls(&self, piece: Range<usize>) -> Result<usize> {
        let (buffer, Range { start, end }) = (&self.memory_for(&piece), piece);
        if let Some(address) = buffer.contiguous() {
            // SAFETY: the buffer's maker vouches for its memory, and for its being writable in a read.
            return unsafe {
                match self.direction {
                    Direction::Read => self.read(start, std::slice::from_raw_parts_mut(address, end - start)),
                    Direction::Write => self.write(start, std::slice::from_raw_parts(address, end - start)),
                }
            };
        }
        let (mut scratch, step) = (self.backing.scratch(), buffer.preferred_fragment(STAGE, STAGE));
        for at in (0..end - start).step_by(step) {
            let stage = scratch.take(step.min(end - start - at))?;
            // SAFETY: the stage has room for this stretch of the buffer.
            let moved = unsafe {
                match self.direction {
                    Direction::Read => {
                        self.read(start + at, stage).inspect(|&read| buffer.unpack(at, stage.as_ptr(), read))?
                    }
                    Direction::Write => {
                        buffer.pack(at, stage.as_mut_ptr(), stage.len());
                        self.write(start + at, stage)?
                    }
                }
            };
            if moved < stage.len() {
                return Ok(at + moved);
            }
        }
        Ok(end - start)
    }

    fn convert(&self) -> Result<usize> {
        let (representation, data) = (self.view.representation(), &self.data);
        let (mut scratch, mut done, mut position) = (self.backing.scratch(), 0, self.stretch.stream.start);
        while done < data.buffer.len() {
            let (end, stored) = representation.fit(data, done, STAGE.min(self.stretch.stream.end - position))?;
            ensure!(
                end > done,
                Conversion,
                "an element takes over {STAGE} bytes in {:?}, or its extent changed",
                representation.name()
            );
            let stage = scratch.take(stored)?;
            if self.direction == Direction::Write {
                representation.convert(Direction::Write, data, done..end, stage)?;
                self.write(position, stage)?;
            } else {
                let read = self.read(position, stage)?;
                let (end, whole) = if read < stored { representation.fit(data, done, read)? } else { (end, stored) };
                if end > done {
                    representation.convert(Direction::Read, data, done..end, &mut stage[..whole])?;
                }
                if read < stored {
                    return Ok(end);
                }
            }
            (done, position) = (end, position + stored);
        }
        Ok(done)
    }

    /// Where `position` of the stream lies in the file, if the whole stretch is one region.
    fn place_in_one_region(&self, position: usize) -> Option<u64> {
        let Stretch { stream, span, ascends } = &self.stretch;
        (*ascends && span.end - span.start == stream.len() as u64)
            .then(|| span.start + (position - stream.start) as u64)
    }

    fn write(&self, position: usize, memory: &[u8]) -> Result<usize> {
        if let Some(place) = self.place_in_one_region(position) {
            return self.backing.storage.write(place, memory).map(|()| memory.len());
        }
        self.view.tiling().regions(position..position + memory.len()).try_fold(0, |done, (place, length)| {
            self.backing.storage.write(place, &memory[done..][..length]).map(|()| done + length)
        })
    }

    /// Fills `memory` from `position` in the stream, up to the first byte that the file lacks, and says how far.
    fn read(&self, position: usize, memory: &mut [u8]) -> Result<usize> {
        let (tiling, end) = (self.view.tiling(), position + memory.len());
        if let Some(place) = self.place_in_one_region(position) {
            return self.backing.storage.read(place, memory);
        }
        if !self.stretch.ascends || self.hints.sieve == Choice::Disable {
            return self.read_regions(position, memory);
        }
        let (mut scratch, mut at) = (self.backing.scratch(), position);
        while at < end {
            let piece = tiling.before(tiling.place(at).saturating_add(self.hints.sieve_buffer as u64), at..end);
            let (span, target) = (tiling.span(&piece), &mut memory[at - position..][..piece.len()]);
            let spanned = span.end - span.start;
            let regions = tiling.region_count(piece.len(), spanned) as u64;
            let worthwhile = spanned <= regions * BYTES_PER_CALL || self.hints.sieve == Choice::Enable;
            let read = if regions > 1 && worthwhile {
                let image = scratch.take(spanned as usize)?;
                let present =
                    tiling.before(span.start + self.backing.storage.read(span.start, image)? as u64, piece.clone());
                // SAFETY: both buffers end here, before the borrows do.
                unsafe {
                    Buffer::from_raw(target.as_mut_ptr(), present.len())
                        .copy_from(&tiling.within(image, span.start, piece.clone()), present.len())
                };
                present.len()
            } else {
                self.read_regions(at, target)?
            };
            at += read;
            if read < piece.len() {
                break;
            }
        }
        Ok(at - position)
    }

    fn read_regions(&self, position: usize, memory: &mut [u8]) -> Result<usize> {
        let mut done = 0;
        for (place, length) in self.view.tiling().regions(position..position + memory.len()) {
            let read = self.backing.storage.read(place, &mut memory[done..][..length])?;
            done += read;
            if read < length {
                break;
            }
        }
        Ok(done)
    }
}
