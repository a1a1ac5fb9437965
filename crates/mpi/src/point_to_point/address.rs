//! Which messages a receive takes, and which it got.

use crate::Element;
use crate::data::whole_elements;

/// Any source, or any tag.
#[derive(Clone, Copy, Debug)]
pub struct Any;

/// Whom to receive from: a rank, [`Any`], or an `Option` of a rank, where `None` is nobody and returns at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source(pub(crate) tutti_world::Source);

impl From<usize> for Source {
    #[inline(always)]
    fn from(rank: usize) -> Self {
        Self(tutti_world::Source::Rank(rank))
    }
}

impl From<Option<usize>> for Source {
    #[inline(always)]
    fn from(rank: Option<usize>) -> Self {
        rank.map_or(Self(tutti_world::Source::Null), Self::from)
    }
}

impl From<Any> for Source {
    #[inline(always)]
    fn from(_: Any) -> Self {
        Self(tutti_world::Source::Any)
    }
}

/// The tag to receive: one that is not negative, or [`Any`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(pub(crate) Option<i32>);

impl From<i32> for Tag {
    #[inline(always)]
    fn from(tag: i32) -> Self {
        Self(Some(tag))
    }
}

impl From<Any> for Tag {
    #[inline(always)]
    fn from(_: Any) -> Self {
        Self(None)
    }
}

/// What a receive got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub(crate) tutti_engine::Status);

impl Status {
    /// The sender's rank, unless no message was received.
    #[inline]
    pub fn source(&self) -> Option<usize> {
        usize::try_from(self.0.source).ok()
    }

    /// The message's tag, or -1 if none was received.
    #[inline]
    pub fn tag(&self) -> i32 {
        self.0.tag
    }

    /// The message's length. That of an object is the length of its content.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.0.bytes
    }

    /// The number of elements in the message, if it is a whole number of them.
    pub fn count<T: Element>(&self) -> Option<usize> {
        whole_elements::<T>(self.bytes()).ok()
    }

    /// Whether the operation was cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled
    }
}
