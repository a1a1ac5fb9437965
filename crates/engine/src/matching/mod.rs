//! Pairing messages with receives, in the order that MPI demands.
//!
//! Both queues look at their first few entries, where the match nearly always is. Entries that a search has to pass
//! beyond those move to an index, once, so that no order of arrival takes quadratic time.

mod posted;
#[cfg(test)]
mod tests;
mod unexpected;

pub(crate) use posted::Posted;
pub(crate) use unexpected::Unexpected;

use crate::{Context, Envelope, Pattern, Status};

/// How many entries are searched in place.
const NEARBY: usize = 8;

/// An envelope or a pattern, as it also goes on the wire: the context, then the source below the tag.
/// A wildcard is all ones, which no rank or tag is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(pub u64, pub u64);

/// Which of the source (1) and the tag (2) are wildcards.
type Shape = usize;
const SHAPES: usize = 4;

impl Key {
    #[inline(always)]
    fn new(context: Context, source: i32, tag: i32) -> Self {
        Self(context.to_bits(), u64::from(source as u32) | u64::from(tag as u32) << 32)
    }

    #[inline(always)]
    pub(crate) fn words(self) -> [u64; 2] {
        [self.0, self.1]
    }

    #[inline(always)]
    pub(crate) fn context(self) -> Context {
        Context::from_bits(self.0)
    }

    /// The status of `bytes` of the message with this envelope.
    #[inline(always)]
    pub(crate) fn status(self, bytes: usize) -> Status {
        Status { source: self.1 as i32, tag: (self.1 >> 32) as i32, bytes, cancelled: false }
    }

    #[inline(always)]
    fn shape(self) -> Shape {
        (self.1 >> 31 & 1 | self.1 >> 62 & 2) as Shape
    }

    #[inline(always)]
    pub(crate) fn has_any_source(self) -> bool {
        self.shape() & 1 != 0
    }

    /// The one pattern of that shape which takes this envelope.
    #[inline(always)]
    fn widened(self, shape: Shape) -> Self {
        Self(self.0, self.1 | [0, u32::MAX.into(), u64::MAX << 32, u64::MAX][shape])
    }

    /// Whether this pattern takes `envelope`.
    #[inline(always)]
    pub(crate) fn takes(self, envelope: Key) -> bool {
        self == envelope || self == envelope.widened(self.shape())
    }
}

impl From<Envelope> for Key {
    #[inline(always)]
    fn from(envelope: Envelope) -> Self {
        Self::new(envelope.context, envelope.source, envelope.tag)
    }
}

impl From<Pattern> for Key {
    #[inline(always)]
    fn from(pattern: Pattern) -> Self {
        Self::new(pattern.context, pattern.source.unwrap_or(-1), pattern.tag.unwrap_or(-1))
    }
}
