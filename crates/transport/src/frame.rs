//! The unit that transports carry: a header whose meaning is the caller's, and a payload.

use std::marker::PhantomData;

/// The most bytes that share a cache line with their header.
pub const SHORT_PAYLOAD: usize = 40;

/// What every frame begins with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// From 1 to 63.
    pub kind: u8,
    /// Two words of the caller's.
    pub words: [u64; 2],
}

/// A frame whose payload is still arriving.
#[derive(Clone, Copy)]
pub struct Begun {
    /// Its header.
    pub header: Header,
    /// The peer that sends it.
    pub from: usize,
    /// Its further words.
    pub details: [u64; 4],
    /// The length of its whole payload.
    pub length: usize,
}

/// A frame that has arrived, lent for as long as it stays in the transport's memory.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// Its header.
    pub header: Header,
    /// The peer that sent it.
    pub from: usize,
    pub(crate) details: *const [u64; 4],
    pub(crate) payload: *const u8,
    pub(crate) length: usize,
    pub(crate) lent: PhantomData<&'a [u8]>,
}

impl<'a> Frame<'a> {
    /// The further words of a frame that was not posted as a short one.
    #[inline]
    pub fn details(&self) -> [u64; 4] {
        // SAFETY: the transport lends these words for 'a.
        unsafe { self.details.read_unaligned() }
    }

    /// The payload.
    #[inline]
    pub fn payload(&self) -> &'a [u8] {
        // SAFETY: the transport lends these bytes for 'a, and the sender is done with them.
        unsafe { std::slice::from_raw_parts(self.payload, self.length) }
    }
}
