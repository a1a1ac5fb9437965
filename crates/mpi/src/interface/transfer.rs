//! An [`Interface`] as the engine's source and sink.

use super::content::Taker;
use super::{Content, Interface, Room};
use crate::data::zeroed;
use crate::unwinding::{contain, discard};
use crate::{Cursor, Element};
use std::mem::{take, transmute};
use tutti_base::{Result, ensure};
use tutti_datatype::Buffer;
use tutti_engine::{LONGEST_HEADER, ObjectSink, ObjectSource};

const CULPRIT: &str = "the data interface";

/// An interface whose header is bytes, so that the engine's futures are compiled once for all.
trait Object: Send + Sync {
    fn describe(&self, head: &mut Vec<u8>) -> Result<Content<'_>>;
    fn prepare(&mut self, header: &[u8], bytes: usize) -> Result<Room<'_>>;
    fn finish(&mut self) -> Result<()>;
}

impl<O: Interface> Object for O {
    fn describe(&self, head: &mut Vec<u8>) -> Result<Content<'_>> {
        const { assert!(O::Header::PACKED_SIZE <= LONGEST_HEADER, "a header may have at most 1024 bytes") };
        let ((header, content), start) = (Interface::describe(self)?, head.len());
        head.resize(start + O::Header::PACKED_SIZE, 0);
        Cursor::new(&[header]).pack(0, &mut head[start..]).map(|_| content)
    }

    fn prepare(&mut self, packed: &[u8], bytes: usize) -> Result<Room<'_>> {
        let (seen, wanted, name) = (packed.len(), O::Header::PACKED_SIZE, std::any::type_name::<O>());
        ensure!(
            seen == wanted,
            Type,
            "the header has {seen} bytes, but that of {name} has {wanted}; use the sender's type"
        );
        let mut header = [zeroed()];
        Cursor::new(&mut header).unpack(0, packed)?;
        Interface::prepare(self, header[0], bytes)
    }

    fn finish(&mut self) -> Result<()> {
        Interface::finish(self)
    }
}

/// One object in one operation. Its content and its room borrow the object, so each is dropped before the next use of it.
pub(super) struct Transfer {
    object: *mut dyn Object,
    content: Content<'static>,
    room: Room<'static>,
}

// SAFETY: the object is `Send` and `Sync`, and so are the parts and closures of its content and room.
unsafe impl Send for Transfer {}

impl Transfer {
    /// # Safety
    /// The object must stay, otherwise unchanged, until this is dropped. If it is used as a sink, the object must be
    /// writable through the pointer, and otherwise unused.
    pub(super) unsafe fn of<O: Interface>(object: *const O) -> Self {
        // SAFETY: only the lifetime changes, for which the caller vouches.
        let object = unsafe { transmute::<*mut (dyn Object + '_), *mut dyn Object>(object.cast_mut()) };
        Self { object, content: Content::default(), room: Room::default() }
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        discard((take(&mut self.content), take(&mut self.room)));
    }
}

impl ObjectSource for Transfer {
    fn describe(&mut self, head: &mut Vec<u8>) -> Result<tutti_engine::Content> {
        contain(CULPRIT, || {
            // SAFETY: the object outlives this transfer, and a sink has given its room up by now.
            self.content = unsafe { &*self.object }.describe(head)?;
            let memory = self.content.parts.buffer()?;
            let streamed = self.content.stream.as_ref().map(|&(bytes, _)| tutti_engine::Content::Streamed(bytes));
            Ok(streamed.unwrap_or(tutti_engine::Content::Memory(memory)))
        })
    }

    fn pack(&mut self, offset: usize, piece: &mut [u8]) -> Result<()> {
        let (_, pack) = self.content.stream.as_mut().expect("only a streamed content is packed");
        contain(CULPRIT, || pack(offset, piece))
    }
}

impl ObjectSink for Transfer {
    fn prepare(&mut self, header: &[u8], bytes: usize) -> Result<Option<Buffer>> {
        contain(CULPRIT, || {
            // SAFETY: the object outlives this transfer, which has it to itself and has not borrowed it yet.
            self.room = unsafe { &mut *self.object }.prepare(header, bytes)?;
            let memory = self.room.parts.buffer()?;
            Ok(Some(memory).filter(|_| !matches!(self.room.taker, Some(Taker::Stream(_)))))
        })
    }

    fn unpack(&mut self, offset: usize, piece: &[u8]) -> Result<()> {
        let Some(Taker::Stream(unpack)) = &mut self.room.taker else { unreachable!("only a stream is unpacked") };
        contain(CULPRIT, || unpack(offset, piece))
    }

    fn finish(&mut self) -> Result<()> {
        contain(CULPRIT, || {
            if let Some(Taker::Collect(bytes, collect)) = self.room.taker.take() {
                collect(bytes)?;
            }
            self.room = Room::default();
            // SAFETY: the room, which borrowed the object, is gone.
            unsafe { &mut *self.object }.finish()
        })
    }
}
