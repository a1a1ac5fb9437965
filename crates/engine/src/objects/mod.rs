//! Users' own objects, which describe themselves for each transfer.
//!
//! An object is one message with a [`head`]: the user's header, and all of a short content. A long content is the
//! message's body, which goes from memory to memory like any other. If either side has no memory to show, the
//! receiver asks for [`pieces`] and takes none of the body.
//!
//! Every callback runs in a future, and so under no lock.

mod head;
mod pieces;
mod receive;
mod send;

pub use head::LONGEST_HEADER;

use tutti_base::{Result, memory};
use tutti_datatype::Buffer;

/// The packed bytes of an object that is being sent.
pub enum Content {
    /// They lie here.
    Memory(Buffer),
    /// There are this many, and [`ObjectSource::pack`] makes them.
    Streamed(usize),
}

impl Content {
    fn len(&self) -> usize {
        match self {
            Self::Memory(buffer) => buffer.len(),
            Self::Streamed(bytes) => *bytes,
        }
    }
}

/// The sender's side of a data interface, bound to one object.
pub trait ObjectSource: Send {
    /// Appends the header, of at most [`LONGEST_HEADER`] bytes, and says where the content is.
    fn describe(&mut self, header: &mut Vec<u8>) -> Result<Content>;

    /// Fills `piece` with the streamed content from `offset` on.
    fn pack(&mut self, offset: usize, piece: &mut [u8]) -> Result<()>;
}

/// The receiver's side of a data interface, bound to one object.
pub trait ObjectSink: Send {
    /// Shapes the object for a content of `bytes`, and gives its memory, or none to have the content streamed.
    /// An ordinary message has an empty header.
    fn prepare(&mut self, header: &[u8], bytes: usize) -> Result<Option<Buffer>>;

    /// Takes the streamed content from `offset` on. Pieces come in order.
    fn unpack(&mut self, offset: usize, piece: &[u8]) -> Result<()>;

    /// Hears that all of the content is there.
    fn finish(&mut self) -> Result<()>;
}

/// A source that could not be had. Its receivers fail too, and do not wait.
impl ObjectSource for tutti_base::Error {
    fn describe(&mut self, _header: &mut Vec<u8>) -> Result<Content> {
        Err(self.clone())
    }

    fn pack(&mut self, _offset: usize, _piece: &mut [u8]) -> Result<()> {
        Err(self.clone())
    }
}

/// Memory of the library's, and a buffer over it.
struct Stage {
    bytes: Vec<u8>,
}

impl Stage {
    fn new(length: usize) -> Result<Self> {
        Ok(Self { bytes: memory::filled(length, "a copy of the object")? })
    }

    /// # Safety
    /// The stage must stay, otherwise unused, while the buffer is in use.
    unsafe fn buffer(&mut self) -> Buffer {
        // SAFETY: as the caller promises.
        unsafe { Buffer::from_raw(self.bytes.as_mut_ptr(), self.bytes.len()) }
    }
}
