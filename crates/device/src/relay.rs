//! Streams between a device and the host, through two pinned chunks: the device works on one while the host has the other.

use crate::gpu::{Direction, Gpu};
use crate::memory::Block;
use crate::view::Located;
use crate::{View, Work};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;
use tutti_base::{Result, lock};
use tutti_datatype::device::Place;
use tutti_datatype::{Buffer, copy_bytes};

/// Long enough that starting a copy costs little beside it, and short enough to stay in the host's cache.
pub(crate) const CHUNK: usize = 1 << 20;

struct Chunk {
    /// First, so that it is over before the block is given back.
    work: Work,
    block: Block,
    /// What it holds of the stream.
    range: Range<usize>,
}

impl Chunk {
    fn at(&self, offset: usize) -> *mut u8 {
        (self.block.address as usize + offset - self.range.start) as *mut u8
    }

    fn host_view(&self) -> View {
        View::contiguous(self.block.address, self.range.len())
    }
}

/// A view that is either read or written, each byte once. It is fastest in order.
pub(crate) struct Stream {
    gpu: &'static Gpu,
    view: View,
    /// The oldest first.
    chunks: VecDeque<Chunk>,
    written: usize,
}

impl Stream {
    fn new(gpu: &'static Gpu, view: View) -> Self {
        Self { gpu, view, chunks: VecDeque::new(), written: 0 }
    }

    pub fn of(buffer: &Buffer) -> Result<Self> {
        Located::new(buffer).map(|located| Self::new(located.gpu, located.view))
    }

    fn len(&self) -> usize {
        self.view.bytes as usize
    }

    fn chunk(&self, direction: Direction, range: Range<usize>) -> Result<Chunk> {
        let block = self.gpu.pinned.take(self.gpu, CHUNK.min(self.len()))?;
        Ok(Chunk { work: Work::new(self.gpu, direction), block, range })
    }

    /// Copies `bytes` from `offset` on to `to`, and asks the device for what follows.
    ///
    /// # Safety
    /// `to` must be writable for `bytes`.
    pub unsafe fn read(&mut self, mut offset: usize, to: *mut u8, bytes: usize) -> Result<()> {
        let (start, end) = (offset, offset + bytes);
        while offset < end {
            while self.chunks.pop_front_if(|chunk| !chunk.range.contains(&offset)).is_some() {}
            let mut next = self.chunks.back().map_or(offset, |chunk| chunk.range.end);
            while self.chunks.len() < 2 && next < self.len() {
                let mut chunk = self.chunk(Direction::ToHost, next..self.len().min(next + CHUNK))?;
                chunk.work.copy(&self.view.slice(next, chunk.range.len()), &chunk.host_view())?;
                chunk.work.seal()?;
                next = chunk.range.end;
                self.chunks.push_back(chunk);
            }
            let chunk = &mut self.chunks[0];
            let length = chunk.range.end.min(end) - offset;
            chunk.work.wait()?;
            // SAFETY: the chunk holds these bytes, and the caller vouches for the target.
            unsafe { copy_bytes(chunk.at(offset), to.add(offset - start), length) };
            offset += length;
        }
        Ok(())
    }

    /// Takes the `bytes` at `from` for `offset` on. When the last are taken, it waits until all are on the device.
    ///
    /// # Safety
    /// `from` must be readable for `bytes`.
    pub unsafe fn write(&mut self, mut offset: usize, from: *const u8, bytes: usize) -> Result<()> {
        let (start, end) = (offset, offset + bytes);
        while offset < end {
            if !self.chunks.back().is_some_and(|chunk| chunk.range.end == offset && chunk.range.len() < CHUNK) {
                self.send_newest()?;
                self.retire_all_but(1)?;
                self.chunks.push_back(self.chunk(Direction::FromHost, offset..offset)?);
            }
            let chunk = self.chunks.back_mut().expect("one was just made");
            let length = (CHUNK - chunk.range.len()).min(end - offset);
            // SAFETY: the chunk has room for these bytes, and the caller vouches for the source.
            unsafe { copy_bytes(from.add(offset - start), chunk.at(offset), length) };
            offset += length;
            chunk.range.end = offset;
        }
        self.written += bytes;
        if self.written == self.len() {
            self.send_newest()?;
            self.retire_all_but(0)?;
        }
        Ok(())
    }

    fn send_newest(&mut self) -> Result<()> {
        let Some(chunk) = self.chunks.back_mut() else { return Ok(()) };
        chunk.work.copy(&chunk.host_view(), &self.view.slice(chunk.range.start, chunk.range.len()))?;
        chunk.work.seal()
    }

    fn retire_all_but(&mut self, count: usize) -> Result<()> {
        let excess = self.chunks.len().saturating_sub(count);
        self.chunks.drain(..excess).try_for_each(|mut chunk| chunk.work.wait())
    }
}

/// Fills `view` with `bytes`, and waits for that.
pub(crate) fn upload(gpu: &'static Gpu, view: View, bytes: &[u8]) -> Result<()> {
    // SAFETY: a slice is readable.
    unsafe { Stream::new(gpu, view).write(0, bytes.as_ptr(), bytes.len()) }
}

/// Lets a transport take a device buffer in small pieces, while the device sees few and large copies.
pub struct Relay {
    original: Buffer,
    stream: Mutex<Option<Stream>>,
}

impl Relay {
    /// It takes no memory until the first piece.
    pub fn new(original: Buffer) -> Box<Self> {
        Box::new(Self { original, stream: Mutex::new(None) })
    }

    /// The device buffer.
    pub fn original(&self) -> &Buffer {
        &self.original
    }

    /// A buffer for the original's stream. Each of its bytes may be packed once; or each must be unpacked once, and they
    /// reach the device with the last.
    ///
    /// # Safety
    /// The relay must stay in its box, and live, while that buffer is used.
    pub unsafe fn buffer(&self) -> Buffer {
        let place = Place::Relayed { relay: std::ptr::from_ref(self).cast_mut().cast(), skip: 0 };
        // SAFETY: as the caller promises.
        unsafe { Buffer::on_device(place, self.original.len()) }
    }

    pub(crate) fn with_stream(&self, work: impl FnOnce(&mut Stream) -> Result<()>) -> Result<()> {
        match &mut *lock(&self.stream) {
            Some(stream) => work(stream),
            none => work(none.insert(Stream::of(&self.original)?)),
        }
    }
}
