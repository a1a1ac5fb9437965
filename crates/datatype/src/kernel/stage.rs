//! Scratch memory for packed bytes on their way.

use smallvec::SmallVec;

/// Uninitialised memory, aligned for any element, on the stack where it fits.
pub(crate) struct Stage(SmallVec<[u128; Stage::ON_STACK / 16]>);

impl Stage {
    /// The most bytes that need no allocation. They stay in the first-level cache.
    pub const ON_STACK: usize = 4096;

    #[inline]
    pub fn new(bytes: usize) -> Self {
        Self(SmallVec::with_capacity(bytes.div_ceil(16)))
    }

    pub fn address(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}
