//! The cheapest clock, and how its ticks relate to the host's time.

use crate::records::Reading;
use rustix::time::{ClockId, clock_gettime};

/// The processor's time-stamp counter, whose rate only two [`Reading`]s tell.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn ticks() -> u64 {
    // SAFETY: every such processor has the instruction.
    unsafe { std::arch::x86_64::_rdtsc() }
}

/// The host's own clock.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn ticks() -> u64 {
    nanoseconds()
}

/// Like [`ticks`], which the processor may read ahead of a load that is slow to come, but never so early.
pub(crate) fn ticks_after_loads() -> u64 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction.
    unsafe {
        std::arch::x86_64::_mm_lfence();
    }
    ticks()
}

/// The host's monotonic clock.
pub fn nanoseconds() -> u64 {
    let now = clock_gettime(ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Reads another clock between two ticks, and keeps the narrowest of several `tries`.
pub(crate) fn compare(tries: usize, mut other: impl FnMut() -> Option<u64>) -> Option<Reading> {
    let attempt = |_| {
        let (before, nanoseconds, after) = (ticks(), other()?, ticks());
        Some((after.abs_diff(before), Reading { ticks: before.midpoint(after), nanoseconds }))
    };
    (0..tries).filter_map(attempt).min_by_key(|&(width, _)| width).map(|(_, reading)| reading)
}

/// Both of this host's clocks, now.
pub(crate) fn read() -> Reading {
    compare(4, || Some(nanoseconds())).unwrap_or_default()
}
