//! How messages are addressed, asked for and reported.

use crate::Context;

/// What a message says about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Envelope {
    /// Its space of messages.
    pub context: Context,
    /// The sender's rank there, not negative.
    pub source: i32,
    /// Not negative.
    pub tag: i32,
}

/// The messages that a receive takes. `None` is a wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// Their space of messages.
    pub context: Context,
    /// Their sender's rank there.
    pub source: Option<i32>,
    /// Their tag.
    pub tag: Option<i32>,
}

impl From<Envelope> for Pattern {
    #[inline]
    fn from(Envelope { context, source, tag }: Envelope) -> Self {
        Self { context, source: Some(source), tag: Some(tag) }
    }
}

/// When a send may complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Once its buffer may be reused.
    Standard,
    /// Once a receive has also matched it.
    Synchronous,
}

/// What was received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// The sender's rank, [`Status::NONE`] or [`Status::NULL_SOURCE`].
    pub source: i32,
    /// The tag, or [`Status::NONE`].
    pub tag: i32,
    /// The length in packed bytes.
    pub bytes: usize,
    /// Whether the operation was cancelled.
    pub cancelled: bool,
}

impl Status {
    /// The source and the tag of an operation that received no message.
    pub const NONE: i32 = -1;
    /// The source of a receive from the null process.
    pub const NULL_SOURCE: i32 = -2;
    /// The status of an operation that received no message.
    pub const EMPTY: Self = Self { source: Self::NONE, tag: Self::NONE, bytes: 0, cancelled: false };
    /// The status of a receive from the null process.
    pub const NULL: Self = Self { source: Self::NULL_SOURCE, ..Self::EMPTY };
}
