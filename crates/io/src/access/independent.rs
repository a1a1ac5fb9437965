//! A rank's own system calls.
//!
//! A read may fetch the gaps between short regions and drop them. A write never touches a gap, since it could undo
//! what another rank writes there meanwhile.

use super::{Direction, Transfer};
use crate::hints::Choice;
use std::ops::Range;
use tutti_base::{Result, ensure};
use tutti_datatype::Buffer;

/// Scattered memory is packed, and other representations are converted, this many bytes at a time.
const STAGE: usize = 1 << 20;
/// Reading this many bytes costs about as much as one more system call.
const BYTES_PER_CALL: u64 = 4096;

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
        let (buffer, Range { start, end }) = (&self.data.buffer, self.stretch.stream.clone());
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

    fn write(&self, position: usize, memory: &[u8]) -> Result<usize> {
        self.view.tiling().regions(position..position + memory.len()).try_fold(0, |done, (place, length)| {
            self.backing.storage.write(place, &memory[done..][..length]).map(|()| done + length)
        })
    }

    /// Fills `memory` from `position` in the stream, up to the first byte that the file lacks, and says how far.
    fn read(&self, position: usize, memory: &mut [u8]) -> Result<usize> {
        let (tiling, end) = (self.view.tiling(), position + memory.len());
        let Range { start: lowest, end: highest } = self.stretch.span;
        if !self.stretch.ascends
            || self.hints.sieve == Choice::Disable
            || highest - lowest == self.stretch.stream.len() as u64
        {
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
