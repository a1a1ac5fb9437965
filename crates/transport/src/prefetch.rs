//! Asking for cache lines ahead of their use.

/// A cache line that may soon be needed. Any address will do, since a prefetch cannot fault.
#[derive(Clone, Copy)]
pub struct Line(usize);

impl Line {
    /// The line that holds `place`.
    #[inline(always)]
    pub fn at<T>(place: *const T) -> Self {
        Self(place.addr())
    }

    /// Starts to fetch it.
    #[inline(always)]
    pub fn prefetch_to_read(self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: it changes nothing that a program can see.
        unsafe {
            std::arch::asm!("prefetcht0 [{}]", in(reg) self.0, options(nostack, readonly, preserves_flags));
        }
    }

    /// Starts to take it from other cores.
    #[inline(always)]
    pub fn prefetch_to_write(self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as above; processors without this instruction ignore it.
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) self.0, options(nostack, readonly, preserves_flags));
        }
    }
}
