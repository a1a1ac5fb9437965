//! Copying one contiguous stretch.
//!
//! The C library's `memcpy` turns to `rep movsb` at a few KiB, which on some processors is ten times slower than a
//! vector loop when source and target are nearly 4 KiB-aligned to each other.

use super::{Isa, versions};
use std::mem::MaybeUninit;

/// From here on, a copy goes as several streams.
const STREAMED: usize = 24 << 10;

/// Bytes that may be padding.
type Bytes<const WIDTH: usize> = MaybeUninit<[u8; WIDTH]>;

/// Copies `bytes` bytes.
///
/// # Safety
/// `from` must be readable and `to` writable for `bytes` bytes, and the two must not overlap, unless they are equal.
#[inline(always)]
pub unsafe fn copy_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: each branch stays within `bytes`, for which the caller vouches.
    unsafe { if bytes <= 64 { copy_short(from, to, bytes) } else { copy_long_with(Isa::best(), from, to, bytes) } }
}

#[inline(never)]
unsafe fn copy_long_with(isa: Isa, from: *const u8, to: *mut u8, bytes: usize) {
    let kernel = versions!(isa, [] [] (from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            // The rest is never shorter than a line.
            let done = if bytes >= STREAMED { copy_streams(from, to, bytes - 64) } else { 0 };
            copy_long(from.add(done), to.add(done), bytes - done)
        }
    });
    // SAFETY: likewise.
    unsafe { kernel(from, to, bytes) }
}

/// Copies exactly `WIDTH` bytes, `at` bytes into both stretches.
#[inline(always)]
pub(super) unsafe fn copy_at<const WIDTH: usize>(from: *const u8, to: *mut u8, at: usize) {
    // SAFETY: the caller vouches for `at + WIDTH` bytes; byte arrays need no alignment.
    unsafe { to.add(at).cast::<Bytes<WIDTH>>().write(from.add(at).cast::<Bytes<WIDTH>>().read()) }
}

/// Copies `WIDTH` to `2 * WIDTH` bytes with two moves that may overlap.
#[inline(always)]
pub(super) unsafe fn copy_ends<const WIDTH: usize>(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: `bytes` is at least `WIDTH`, so both moves lie within it.
    unsafe {
        copy_at::<WIDTH>(from, to, 0);
        copy_at::<WIDTH>(from, to, bytes - WIDTH);
    }
}

/// Copies at most 64 bytes.
#[inline(always)]
pub(super) unsafe fn copy_short(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: each width is at most `bytes`.
    unsafe {
        if bytes > 16 {
            if bytes > 32 { copy_ends::<32>(from, to, bytes) } else { copy_ends::<16>(from, to, bytes) }
        } else if bytes >= 8 {
            copy_ends::<8>(from, to, bytes);
        } else if bytes >= 4 {
            copy_ends::<4>(from, to, bytes);
        } else if bytes > 0 {
            copy_at::<1>(from, to, bytes / 2);
            copy_ends::<1>(from, to, bytes);
        }
    }
}

/// Copies 64 bytes. Left to itself, the compiler stores the upper half first, which is slower.
#[inline(always)]
unsafe fn copy_line(from: *const u8, to: *mut u8, at: usize) {
    // SAFETY: the caller vouches for `at + 64` bytes.
    unsafe {
        copy_at::<32>(from, to, at);
        copy_at::<32>(from, to, at + 32);
    }
}

/// Copies the front of a long stretch as several streams, and gives the bytes that it took.
///
/// The processor's prefetcher runs only so far ahead of one stream, and starts afresh at each page. The streams start
/// evenly spread within a page, so that they do not compete for the same sets of the cache.
#[inline(always)]
unsafe fn copy_streams(from: *const u8, to: *mut u8, bytes: usize) -> usize {
    const STREAMS: usize = 4;
    let head = to.align_offset(64);
    let each = (bytes - head + 4096) / (STREAMS * 2048) * 2048 - 1024;
    // SAFETY: the head and the streams end before `bytes`.
    unsafe {
        copy_line(from, to, 0);
        for at in (head..head + each).step_by(64) {
            (0..STREAMS).for_each(|stream| copy_line(from, to, at + stream * each));
        }
    }
    head + STREAMS * each
}

/// Copies at least 64 bytes.
#[inline(always)]
pub(super) unsafe fn copy_long(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: every move ends at or before `bytes`.
    unsafe {
        if bytes <= 128 {
            copy_line(from, to, 0);
            return copy_line(from, to, bytes - 64);
        }
        copy_at::<32>(from, to, 0);
        // From here on each store lies within one cache line.
        let mut at = 32 - to.addr() % 32;
        while at + 128 < bytes {
            copy_line(from, to, at);
            copy_line(from, to, at + 64);
            at += 128;
        }
        if at + 64 < bytes {
            copy_line(from, to, at);
            at += 64;
        }
        if at + 32 < bytes {
            copy_at::<32>(from, to, at);
        }
        copy_at::<32>(from, to, bytes - 32);
    }
}
